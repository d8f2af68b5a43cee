import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import t from 'tap';
import { readConfig } from '../../../src/home/config-file.js';
import { removeServer } from '../../../src/home/servers/edits.js';
import { parsePastedServers } from '../../../src/home/servers/pasted.js';
import { fitsPattern, patternsAfter } from '../../../src/home/servers/wildcards.js';
import { readListing } from '../../../src/hub/sources/mcp/tool-listing.js';
import { fits } from '../../support/fits.js';
import { configHome } from '../../support/server-entries.js';

const { home, read } = configHome(t);
const ALL = ['read', 'write', 'write_all'];
const store = { command: 'x' };
const withEntry = (keys: object) => ({ mcpServers: { store: { ...store, ...keys } } });
const withTop = (keys: object) => ({ ...keys, mcpServers: { store } });

function offered(config: object | string) {
  const [{ setup, disabled }] = read(config);
  if (disabled || setup.problem) return [];
  const { offers } = readListing(
    ALL.map((name) => ({ name })),
    setup,
  );
  return Array.from(offers.values(), ({ listed }) => listed.name);
}
const imported = (text: string) => ({ mcpServers: Object.fromEntries(parsePastedServers(text).entries) });

await t.test(
  "other clients' restrictions hold in config.json, pasted, and removed and restored",
  async (t) => {
    const deny = (action: string) => ({ action, resource: '*', effect: 'deny' });
    const cases: [object, string[]][] = [
      [withEntry({ tools: ['read'] }), ['read']],
      [withEntry({ tools: ['*'] }), ALL],
      [withEntry({ tools: [] }), []],
      [withEntry({ tools: '' }), []],
      [withEntry({ tools: ['*'], includeTools: ['read'] }), ['read']],
      [withEntry({ allowed_tools: ['read', 'write'], enabledTools: ['w*'] }), ['write']],
      [withEntry({ excludeTools: ['Write*'] }), ['read']],
      [withEntry({ excludeTools: ['store__w*'] }), ['read']],
      [withEntry({ includeTools: ['s*'] }), []],
      [withTop({ tools: { 's*': false } }), []],
      [withTop({ tools: { write: false, 'other_*': false } }), ALL],
      [withTop({ tools: { '*_write': false } }), ['read', 'write_all']],
      [withTop({ tools: { 'st?re_write*': false }, permission: { '*': 'ask' } }), ['read']],
      [withTop({ tools: { '*': false, store_read: true } }), ['read']],
      [
        withTop({ permission: { '*': 'deny', 'store_*': 'ask', store_write: 'deny' } }),
        ['read', 'write_all'],
      ],
      [withTop({ permission: 'deny' }), []],
      [withTop({ permissions: [deny('store_w*'), deny('shell')] }), ['read']],
      [
        withTop({ permissions: { allow: ['Bash'], deny: ['Read(.env)', 'mcp__store__write'] } }),
        ['read', 'write_all'],
      ],
      [withTop({ permissions: { deny: ['mcp__store'] } }), []],
      [withTop({ permissions: { deny: ['mcp__*'] } }), []],
      [withTop({ disabledMcpjsonServers: ['store'] }), []],
      [withTop({ excludeTools: ['write', 'store__read'] }), ['write_all']],
      [
        withTop({ tools: { core: ['glob'], sandbox: 'docker', exclude: ['mcp_store_write'] } }),
        ['read', 'write_all'],
      ],
      [{ tools: { '*': false, 'store_w*': true }, ...withEntry({ includeTools: 'read, write' }) }, ['write']],
    ];
    for (const [file, tools] of cases) {
      const text = JSON.stringify(file);
      const direct = offered(text);
      t.equal(readConfig(home.config)!.ignoredKeys, undefined);
      const removed = readFileSync(removeServer(home, 'store')[0]!, 'utf8');
      t.strictSame(
        [direct, offered(imported(text)), offered(imported(removed))],
        [tools, tools, tools],
        text,
      );
    }
  },
);

await t.test(
  'an unknown key of an entry that might restrict it keeps the server from starting',
  async (t) => {
    const doubtful = [
      { blockedTools: ['write'] },
      { toolFilter: { allow: ['read'] } },
      { toolsets: ['read'] },
      { allowList: [] },
      { readOnly: true },
      { isEnabledHere: false },
      { settings: { permissions: { write: false } } },
    ];
    for (const keys of doubtful) {
      fits(t, read(withEntry(keys)), [{ setup: { problem: /might switch tools off/ } }]);
      t.throws(() => imported(JSON.stringify(withEntry(keys))), /might switch tools off/);
    }
    fits(t, read(withEntry({ tools: { write: false } })), [{ setup: { problem: /must be a list/ } }]);
    const harmless = {
      blockedTools: [],
      readOnly: false,
      tool_timeout_sec: 9,
      disabledAutoApproveTools: ['a'],
      icon: 'x',
    };
    t.strictSame(offered(withEntry(harmless)), ALL);
  },
);

await t.test('one at the top level does too, and a paste is added disabled', async (t) => {
  const doubtful = [
    { agent: { profiles: { ask: { enable_all_context_servers: false } } } },
    { agent: { plan: { tools: { 'store*': false } } } },
    { options: { disabled_tools: ['write'] } },
    { tools: ['@store/read'] },
    { allowMCPServers: ['other'] },
    { 'chat.mcp.access': 'none' },
    { mcp: { denyList: ['store'] } },
    { permissions: { deny: 'mcp__store' } },
    { disabled: ['store'] },
  ];
  for (const keys of doubtful) {
    const text = JSON.stringify(withTop({ inputs: [], ...keys }));
    fits(t, read(text), [{ setup: { problem: /might switch tools off/ } }], text);
    fits(t, parsePastedServers(text).notes, [/might switch tools off.*added disabled/], text);
    t.strictSame(offered(imported(text)), []);
  }
  const harmless = {
    'files.exclude': { '**/.git': true },
    'editor.minimap.enabled': false,
    'chat.tools.autoApprove': false,
    'chat.mcp.enabled': true,
    isUsingBuiltInNodeForMcp: false,
    toolUsage: { Bash: { usageCount: 3 } },
    projects: { '/a': { allowedTools: [] } },
    allowedOrigins: ['https://example.com'],
    agent: { mine: { tools: { 'store*': true } } },
  };
  t.strictSame(offered(withTop(harmless)), ALL);
});

await t.test('a pattern means the same with its prefix taken off', async (t) => {
  const word = (letters: string) =>
    fc.string({ unit: fc.constantFrom(...letters.split('')), minLength: 1, maxLength: 6 });
  const agrees = fc.property(word('a_'), word('a_'), word('a_*'), (prefix, name, pattern) => {
    const expected = new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(prefix + name);
    const byRest = patternsAfter(prefix, pattern).some((rest) => fitsPattern(name, rest));
    return fitsPattern(prefix + name, pattern) === expected && byRest === expected;
  });
  t.doesNotThrow(() => fc.assert(agrees, { seed: 12, numRuns: 5000 }));
});
