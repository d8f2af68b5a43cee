import fc from 'fast-check';
import t from 'tap';
import { Secrets } from '../../../../src/hub/sources/mcp/secrets.js';
import { OutputTail } from '../../../../src/hub/sources/mcp/stdio/output-tail.js';
import { containing, fits } from '../../../support/fits.js';
import { hubWithServers } from '../../../support/servers/hub-with-servers.js';
import { MockHttp } from '../../../support/servers/mock-http.js';
import { MOCK_STDIO, MockProgram } from '../../../support/servers/programs.js';

await t.test('a configured value that a server repeats is in no log line, status or error', async (t) => {
  const fields = { args: [MOCK_STDIO, '--token=MARKER-arg'], env: { API_KEY: 'MARKER "env"' } };
  const repeating = await new MockHttp(t).up();
  repeating.intercept = ({ url, headers }, response) =>
    response.writeHead(500).end(`${url} ${String(headers['x-key'])}`);
  const down = await new MockHttp(t).up();
  down.down();
  const remote = ({ url }: MockHttp) => ({
    url: `${url}?key=MARKER%2Bquery`,
    headers: { 'X-Key': 'MARKER-header' },
  });
  const { hub, member, reaches } = await hubWithServers(
    t,
    {
      dying: new MockProgram(t, { dieSaying: JSON.stringify(fields.env) }).entry(fields),
      running: new MockProgram(t).entry(fields),
      absent: { command: 'no-such-program --key MARKER-line' },
      asInShell: { command: 'API_KEY=MARKER-shell node server.js' },
      asInPowerShell: { command: '$env:API_KEY="MARKER-power";', args: ['node', 'server.js'] },
      urlAsCommand: { command: `${down.url}/MARKER-in-the-path` },
      repeating: remote(repeating),
      down: remote(down),
      downSse: { ...remote(down), type: 'sse' },
    },
    {},
    { env: { MCP_HUB_LOG_LEVEL: 'debug' } },
  );
  const shown = [
    await member.call('running__fail', { message: 'Bad key MARKER-arg' }),
    await member.call('running__rpc_error', { message: 'Bad key MARKER+%22env%22' }),
    await member.call('running__crash', { saying: 'bye' }),
    await reaches('dying', 'retrying'),
    await reaches('repeating', 'retrying'),
  ];
  for (const reply of shown) fits(t, JSON.stringify(reply), containing('[hidden]'));
  shown.push(
    await reaches('absent', 'failed'),
    await reaches('down', 'retrying'),
    await reaches('downSse', 'retrying'),
  );
  const remedies = { asInShell: /Move that to .+env/, asInPowerShell: /Move that/, urlAsCommand: /is a URL/ };
  for (const [name, remedy] of Object.entries(remedies)) {
    shown.push(await reaches(name, 'failed'));
    fits(t, JSON.stringify(shown.at(-1)), remedy);
  }
  await hub.stop();
  t.notMatch(JSON.stringify(shown) + hub.stdout + hub.stderr, 'MARKER');
});

await t.test('overlapping, multi-line and very long secrets leave no piece', async (t) => {
  t.equal(new Secrets(['abcdef', 'defghi']).hide('<abcdefghi>'), '<[hidden]>');
  t.equal(
    new Secrets(['first line\nsecond line']).hide('> first line\n> second line'),
    '> [hidden]\n> [hidden]',
  );
  t.equal(new Secrets(['k'.repeat(100_000)]).hide(`a ${'k'.repeat(100_000)}`), 'a [hidden]');
});

await t.test('cutting the output short exposes no part of a secret', async (t) => {
  const secret = 'Z'.repeat(600);
  const pieces = fc.array(
    fc.oneof(
      fc.constant(secret),
      fc.constant('\n'),
      fc.nat(300).map((n) => 'é'.repeat(n)),
    ),
    { maxLength: 120, size: 'max' },
  );
  const property = fc.property(pieces, fc.integer({ min: 100, max: 20_000 }), (parts, chunkSize) => {
    const tail = new OutputTail(new Secrets([secret]));
    const bytes = Buffer.from(parts.join(''));
    for (let at = 0; at < bytes.length; at += chunkSize) {
      tail.add(bytes.subarray(at, at + chunkSize));
      if (tail.lastLines('running').includes('Z')) return false;
    }
    return !tail.lastLines('ended').includes('Z');
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 3, numRuns: 40 }));
});
