import t from 'tap';
import { fits } from '../../../support/fits.js';
import { Peer } from '../../../support/peer.js';
import { hubWithServers } from '../../../support/servers/hub-with-servers.js';
import { MockProgram } from '../../../support/servers/programs.js';

const inputSchema = { type: 'object' };
const { hub, member, reaches, configure } = await hubWithServers(t, {});

await t.test("a server's tool comes with its own name, and says if it only reads", async (t) => {
  const tools = [
    { name: '读取 "图"', inputSchema, annotations: { readOnlyHint: true } },
    { name: 'erase', title: 'Erase it', inputSchema, annotations: { readOnlyHint: false } },
  ];
  await configure({ 知识: new MockProgram(t, { tools }).entry() });
  await reaches('知识', 'ready');
  await member.provide('own');
  const listed = (await member.request('list_tools')).data.tools;
  const fieldsOf = (wanted: string) =>
    listed
      .filter(({ source }: any) => source === wanted)
      .map(({ title, readOnly }: any) => [title, readOnly]);
  t.strictSame(fieldsOf('server:知识'), [
    ['读取 "图"', true],
    ['erase', undefined],
  ]);
  t.strictSame(fieldsOf('provider'), [[undefined, undefined]]);
});

await t.test('the status announces a refused call and a used pairing code', async (t) => {
  const watcher = await hub.member(['status_changed']);
  await member.call('no_such_tool');
  await watcher.next(({ data }) => data.callsRefused === 1);
  const { code } = (await member.request('create_pairing_code')).data;
  const device = new Peer(`ws://127.0.0.1:${hub.port}`, ['mcp-hub', `pair.${code}`]);
  fits(t, (await watcher.next(({ data }) => data.pairings === 1)).data, { callsRefused: 1 });
  device.socket.close();
});
