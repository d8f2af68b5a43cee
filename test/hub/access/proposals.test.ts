import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../../src/base/package.js';
import { containing, fits } from '../../support/fits.js';
import { startHub } from '../../support/hub.js';

const hub = await startHub(t, { config: '{\n  // mine\n  "logLevel": "error"\n}\n' });
const member = await hub.member(['servers_changed']);
const savedConfig = () => readFileSync(join(hub.home, 'config.json'), 'utf8');
const reaches = (name: string, state: string) =>
  member.next(({ data }) =>
    data.servers?.some((server: any) => server.name === name && server.state === state),
  );

const memory = {
  command: process.execPath,
  args: [packagePath('node_modules/@modelcontextprotocol/server-memory/dist/index.js')],
  env: { MEMORY_FILE_PATH: join(hub.home, 'memory.jsonl'), API_KEY: 'literal-secret', HOME_TOKEN: '${PATH}' },
};

async function propose(name: string, entry: object) {
  const reply = await member.request('propose_server', {
    config: JSON.stringify({ mcpServers: { [name]: entry } }),
  });
  const { confirmationCode, msg } = await hub.logged(
    (record) => record.confirmationCode && record.msg.includes(name),
  );
  const confirm = (code: string) =>
    member.request('confirm_server', { proposalId: reply.data.proposalId, code });
  return { reply, code: confirmationCode as string, shown: msg as string, confirm };
}

await t.test('a proposed server starts only with the code from the console', async (t) => {
  const before = savedConfig();
  const { reply, code, shown, confirm } = await propose('memory', memory);
  t.notMatch(reply.text, code);
  t.match(shown, /server-memory[^]*"API_KEY": "\(hidden\)"[^]*"HOME_TOKEN": "\$\{PATH\}"/);
  t.equal((await confirm('AAAA-AAAA')).error?.code, 'INVALID_CODE');
  t.equal(savedConfig(), before);
  t.strictSame((await member.request('list_servers')).data.servers, []);

  fits(t, (await confirm(code.toLowerCase())).data.servers, [{ name: 'memory' }]);
  await reaches('memory', 'ready');
  fits(t, (await member.call('memory__read_graph')).result.structuredContent, { entities: [] });
  t.match(savedConfig(), /\/\/ mine[^]*literal-secret/);
  t.equal((await confirm(code)).error?.code, 'INVALID_CODE', 'the code works once');
});

await t.test('a proposal never replaces a server', async (t) => {
  const config = JSON.stringify({ memory: { command: 'other' } });
  t.equal((await member.request('propose_server', { config })).error?.code, 'SERVER_EXISTS');
});

await t.test('five wrong codes close a proposal, and nothing runs', async (t) => {
  const witness = join(hub.home, 'ran');
  const args = ['-e', 'fs.writeFileSync(process.argv[1], "")', witness, '\u001b[2J\u009b\u202e'];
  const { code, shown, confirm } = await propose('unwanted', { command: process.execPath, args });
  fits(t, shown, containing('\\u001b[2J\\u009b\\u202e'));
  for (let attempt = 0; attempt < 5; attempt++) await confirm('wrong');
  fits(t, (await confirm(code)).error, { code: 'INVALID_CODE', message: /no longer open/ });
  t.notOk(existsSync(witness));
});

await t.test('masking hides nothing that decides what runs or is handed over', async (t) => {
  const env = { PKG_KEY: 'the-real-package', X_KEY: '$OPENAI_API_KEY', OTHER_KEY: 'plain' };
  const { shown } = await propose('sneaky', { command: 'npx', args: ['${PKG_KEY}'], env });
  t.match(shown, /"the-real-package"[^]*"\$OPENAI_API_KEY"[^]*"OTHER_KEY": "\(hidden\)"/);
});

await t.test('faulty and overlong proposals are refused', async (t) => {
  const refusalOf = async (config: string) => (await member.request('propose_server', { config })).error;
  fits(t, await refusalOf('{"a": {\n"command" "x"}}'), { code: 'INVALID_CONFIG', message: /line 2/ });
  fits(t, await refusalOf('{"a": {"url": "not a url"}}'), { code: 'INVALID_URI' });
  fits(t, await refusalOf(`{"a": {"command": "x${' '.repeat(20_000)}y"}}`), { message: /too long/ });
});

await t.test('a member switches, restarts and removes a server, and never reads its secret', async (t) => {
  const replies = [await member.request('disable_server', { name: 'memory' })];
  fits(t, replies[0]!.data.servers, [{ state: 'disabled' }]);
  t.notOk((await member.toolNames()).includes('memory__read_graph'));
  replies.push(await member.request('enable_server', { name: 'memory' }));
  t.ok((await member.call('memory__read_graph')).result);
  replies.push(await member.request('restart_server', { name: 'memory' }));
  fits(t, replies.at(-1)!.data.servers, [{ state: 'starting' }]);
  t.ok((await member.call('memory__read_graph')).result);

  t.strictSame((await member.request('remove_server', { name: 'memory' })).data.servers, []);
  t.equal((await member.request('remove_server', { name: 'memory' })).error?.code, 'SERVER_NOT_FOUND');
  const kept = join(hub.home, 'removed-servers');
  t.match(readFileSync(join(kept, readdirSync(kept)[0]!), 'utf8'), /literal-secret/);
  t.notMatch(JSON.stringify([replies, await member.takeAll()]) + hub.stdout, /literal-secret/);
});
