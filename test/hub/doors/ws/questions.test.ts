import { setTimeout as delay } from 'node:timers/promises';
import t from 'tap';
import WebSocket from 'ws';
import { HubClient } from '../../../../src/protocol/hub-client.js';
import { fits } from '../../../support/fits.js';
import { startHub } from '../../../support/hub.js';
import { eventually } from '../../../support/wait.js';

const hub = await startHub(t, { config: { logLevel: 'debug' } });
const [provider, caller, watcher] = [await hub.guest([]), await hub.guest([]), await hub.member()];
await provider.provide('choose');

const FORM = {
  message: 'PRIVATE question',
  requestedSchema: { type: 'object', properties: { door: { type: 'string' }, lamp: { default: true } } },
};

async function begin(executionId: string, fields: object = { canAsk: ['elicitation'] }) {
  caller.send('execute_tool', { executionId, name: 'choose', ...fields });
  await provider.next('execute_tool');
  return (inputId: string, params: object = FORM, method = 'elicitation/create') =>
    provider.send('input_request', { executionId, inputId, method, params });
}

await t.test('a question and a log line reach the caller alone, and only it can answer', async (t) => {
  const ask = await begin('a', { canAsk: ['elicitation'], logLevel: 'info' });
  for (const level of ['debug', 'warning'])
    provider.send('tool_execution_log', { executionId: 'a', level, data: 'PRIVATE line' });
  t.same((await caller.next('tool_execution_log')).data, {
    executionId: 'a',
    level: 'warning',
    data: 'PRIVATE line',
  });
  ask('mine');
  const { inputId, params } = (await caller.next('input_request')).data;
  t.same(params, FORM);
  watcher.send('input_response', { executionId: 'a', inputId, result: { action: 'decline' } });
  await watcher.request('get_status');
  const result = '{"action":"accept","content":{"door":"PRIVATE","id":12345678901234567891}}';
  caller.socket.send(
    `{"type":"input_response","data":{"executionId":"a","inputId":"${inputId}","result":${result}}}`,
  );
  const { data, text } = await provider.next('input_response');
  fits(t, data, { executionId: 'a', inputId: 'mine', result: { content: { door: 'PRIVATE', lamp: true } } });
  t.match(text, /12345678901234567891/);
  provider.send('tool_execution_completed', { executionId: 'a' });
  await caller.next('tool_execution_completed');
  t.notMatch(JSON.stringify(await watcher.takeAll()) + hub.stdout + hub.stderr, /PRIVATE/);
});

await t.test('a question that cannot be put is refused at once', async (t) => {
  const refusal = async () => (await provider.next('input_response')).data;
  (await begin('b', {}))('1');
  fits(t, await refusal(), { result: { action: 'cancel' }, error: { message: /cannot be asked/ } });
  const ask = await begin('c');
  ask('2', { messages: [] }, 'sampling/createMessage');
  t.match((await refusal()).error.message, /sampling.*cannot be asked/);
  ask('3', { mode: 'url', message: 'Open', url: 'javascript:alert(1)' });
  t.match((await refusal()).error.message, /http\(s\)/);
  ask('4', { ...FORM, message: 'x'.repeat(2 ** 20) });
  t.equal((await refusal()).error.code, 'MESSAGE_TOO_LARGE');
  for (let count = 0; count <= 16; count++) ask(`many${count}`);
  fits(t, await refusal(), { inputId: 'many16', error: { code: 'OVERLOADED' } });

  caller.send('cancel_execution', { executionId: 'c' });
  const closed = (await caller.takeAll()).filter(({ type }) => type === 'input_cancelled');
  t.equal(closed.length, 16, 'a cancel closes the open ones');
  await provider.takeAll();
});

await t.test('the wait for progress stops for a question, and starts again after it', async (t) => {
  const ask = await begin('d', { canAsk: ['elicitation'], timeoutMs: 1000 });
  ask('1');
  await caller.next('input_request');
  provider.send('tool_execution_status', { executionId: 'd', message: 'still here' });
  await delay(1300);
  t.notOk((await caller.takeAll()).some(({ type }) => type === 'tool_execution_failed'));
  provider.send('input_cancelled', { executionId: 'd', inputId: '1' });
  await caller.next('input_cancelled');
  t.equal((await caller.next('tool_execution_failed')).data.error.code, 'TIMEOUT');
  await provider.takeAll();
});

await t.test("the hub's own client answers, and hears when a question is closed", async (t) => {
  const client = new HubClient(new WebSocket(hub.url));
  await client.welcome;
  const signals: AbortSignal[] = [];
  const call = client.callWithJson('choose', '{}', {
    onInput: (_request, signal) =>
      signals.push(signal) === 1 ? Promise.resolve({ action: 'decline' }) : new Promise(() => {}),
  });
  const { executionId } = (await provider.next('execute_tool')).data;
  for (const inputId of ['1', '2'])
    provider.send('input_request', { executionId, inputId, method: 'elicitation/create', params: FORM });
  t.same((await provider.next('input_response')).data.result, { action: 'decline' });
  await eventually(() => signals.length === 2);
  client.close();
  await t.rejects(call);
  t.same(
    signals.map(({ aborted }) => aborted),
    [false, true],
  );
  t.equal(
    (await provider.next('input_response')).data.error.code,
    'CANCELLED',
    'a caller that leaves closes it',
  );
});
