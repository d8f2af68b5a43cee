import fc from 'fast-check';
import t from 'tap';
import { addServers } from '../../../src/home/servers/edits.js';
import { parsePastedServers } from '../../../src/home/servers/pasted.js';
import { HubError } from '../../../src/protocol/errors.js';
import { fits } from '../../support/fits.js';
import { configHome } from '../../support/server-entries.js';

const memory = { command: 'npx', args: ['-y', 'pkg'], env: { KEY: '${UNSET} \u00a0' } };
const bare = `"memory": ${JSON.stringify(memory, null, 2)}`;
const whole = `{\n  "mcpServers": {\n${bare}\n}\n}`;

await t.test('however it was copied, it gives the same entry, unexpanded', async (t) => {
  const forms = {
    'a whole file': whole,
    'a bare entry': bare,
    'a bare entry with its comma': `// mine\n${bare},\n// end`,
    'entries in braces': `{${bare}}`,
    'a block without braces': `"mcpServers": {${bare}}`,
    'a code fence': `\`\`\`json\n${whole}\n\`\`\``,
    'a fence on one line': `\`\`\`${JSON.stringify({ memory })}\`\`\``,
    'a fence among prose': `Run:\n\`\`\`sh\nnpm i\n\`\`\`\nThen "add" this:\n  ~~~jsonc\n${bare}\n  ~~~\nDone.`,
    'a byte-order mark and CRLF': `\ufeff${whole.replaceAll('\n', '\r\n')}`,
    'a byte-order mark before a bare entry': `\ufeff${bare}`,
    'a byte-order mark before a fence': `\ufeff\`\`\`json\n${whole}\n\`\`\``,
    'no-break spaces': whole.replace(/^ +/gm, '\u00a0\u00a0'),
    "an editor's settings": `{"editor.fontSize": 14, "port": "theirs", "mcp": {"inputs": [], "servers": {${bare}}}}`,
  };
  for (const [form, text] of Object.entries(forms))
    t.strictSame(
      parsePastedServers(text),
      { entries: new Map([['memory', memory]]), notes: [], skipped: 0 },
      form,
    );
});

await t.test('approvals are dropped, and what was switched off stays off', async (t) => {
  const { entries, notes } = parsePastedServers(
    JSON.stringify({
      mcpServers: { a: { command: 'x', autoApprove: ['rm'], alwaysAllow: [], trust: true, timeout: 60 } },
      disabledServers: ['a'],
      disabledTools: { a: ['rm'] },
    }),
  );
  t.strictSame(entries.get('a'), { command: 'x', timeout: 60, excludeTools: ['rm'], disabled: true });
  fits(t, notes, [/^a: "autoApprove"/, /^a: "trust"/, /^a: "timeout"/]);
});

await t.test('a faulty entry is skipped, unless there is no other', async (t) => {
  const bad = '"bad": {"url": "ftp://example.com/?key=MARKER"}';
  const { entries, notes, skipped } = parsePastedServers(`${bare},\n${bad}`);
  t.same([[...entries.keys()], skipped], [['memory'], 1]);
  fits(t, notes, [/^Skipped: .*line 11, column 1: server "bad": The URL/]);
  t.notMatch(notes[0], 'MARKER');
  t.throws(() => parsePastedServers(bad), { code: 'INVALID_URI', message: /line 1, column 1/ });
});

await t.test('a server that is not read is not passed over in silence', async (t) => {
  fits(t, parsePastedServers(`"mcpServers": {${bare}}, "stray": {"command": "x"}`).notes, [/^stray: /]);
  t.throws(() => parsePastedServers(`"projects": {"/a": ${whole}}`), /under "projects" were not read/);
  t.throws(
    () => parsePastedServers(`"mcpServers": {${bare}}, "mcp": {"allowed": ["other"]}`),
    /must stay off/,
  );
});

await t.test('errors name the line as the user sees it', async (t) => {
  const faults: [string, RegExp][] = [
    ['Intro\n```json\n"a": {\n"command": "x"\n"args": []}\n```', /line 5, column 1: a comma is missing/],
    ['"a": {"command": "C:\\Program"}', /line 1, column 18: a backslash/],
    ['{“a”: {}}', /straight double quotes/],
    ['{"command": "npx"}', /has no name/],
    ['npx -y @modelcontextprotocol/server-memory', /copy the block that holds "mcpServers"/],
    ['https://example.com/some/server', /copy the block that holds "mcpServers"/],
    ['', /holds no server/],
    ['{"mcpServers": {}}', /holds no server/],
    ['['.repeat(100_000), /nested more than/],
    ['[}'.repeat(100_000), /line 1, column 2/],
    [' '.repeat(5 * 1024 * 1024), /over 4 MiB/],
  ];
  for (const [text, message] of faults)
    t.throws(() => parsePastedServers(text), { code: 'INVALID_CONFIG', message });
});

await t.test('fuzz: any text is refused with a reason, or saved and read back whole', async (t) => {
  const config = configHome(t);
  const key = fc.constantFrom(
    ...'command args env url headers type disabled oauth cwd mcpServers servers mcp disabledTools autoApprove __proto__ 1 a.b'.split(
      ' ',
    ),
  );
  const scalar = fc.oneof(
    fc.constantFrom('npx', 'sse', 'http://127.0.0.1:9/', '${A}', '${', ''),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const value = fc.oneof(
    scalar,
    fc.array(scalar, { maxLength: 2 }),
    fc.dictionary(key, scalar, { maxKeys: 2 }),
  );
  const entry = fc
    .tuple(
      fc.constantFrom({ command: 'npx' }, { url: 'http://127.0.0.1:9/' }, {}),
      fc.dictionary(key, value, { maxKeys: 2 }),
    )
    .map(([base, rest]) => ({ ...base, ...rest }));
  const servers = fc.dictionary(fc.oneof(key, fc.string({ unit: 'binary' })), entry, { maxKeys: 4 });
  const file = fc
    .oneof(
      servers,
      servers.map((mcpServers) => ({ mcpServers })),
    )
    .map((json) => JSON.stringify(json, null, 1));
  const damage = fc.tuple(
    fc.nat(),
    fc.nat(3),
    fc.constantFrom('', '"', '{', '}', ']', ',', '//', '/*', '\\', '\n```\n', '\0', '\r'),
  );
  const outcomes = { saved: 0, refused: 0 };

  fc.assert(
    fc.property(file, fc.array(damage, { maxLength: 1 }), (clean, damages) => {
      let text = clean;
      for (const [at, cut, put] of damages)
        text = text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut);
      let pasted;
      try {
        pasted = parsePastedServers(text);
      } catch (error) {
        outcomes.refused += 1;
        return error instanceof HubError && /line \d+|holds no server/.test(error.message);
      }
      outcomes.saved += 1;
      config.write({});
      addServers(config.home, pasted.entries);
      const names = config.entries().map(({ name }) => name);
      const again = parsePastedServers(config.text()).entries;
      return (
        JSON.stringify([names, [...again]]) ===
        JSON.stringify([[...pasted.entries.keys()], [...pasted.entries]])
      );
    }),
    { seed: 3, numRuns: Number(process.env.FUZZ_RUNS ?? 1000) },
  );
  t.ok(outcomes.saved > 100 && outcomes.refused > 100, 'both outcomes were tried');
});
