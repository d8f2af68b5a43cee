// A bare client of `mcp-hub stdio`, which asks again the moment that it has an answer.
import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import { Command, type Scope } from '../../support/hub.js';
import { INITIALIZE, STATELESS_META } from '../../support/mcp.js';

export const ERAS = ['sessions', 'stateless'];

export async function startBridge(scope: Scope, home: string, { era = 'sessions', url = '', env = {} } = {}) {
  const command = new Command(['stdio', '--home', home, ...(url ? ['--url', url] : [])], { env });
  scope.teardown(() => command.stop('SIGKILL'));
  const answers = new EventEmitter();
  createInterface(command.process.stdout!).on('line', (line) => {
    const message = JSON.parse(line);
    answers.emit(`id ${message.id}`, message);
  });
  const send = (message: object) =>
    command.process.stdin!.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const answerTo = async (id: string | number) => (await once(answers, `id ${id}`))[0];
  let lastId = 0;
  const ask = (method: string, params: object) => {
    send({ id: ++lastId, method, params });
    return answerTo(lastId);
  };
  /** Resolves to the text of the result or the error. */
  const call = async (name: string, args: object = {}): Promise<string> => {
    const _meta = era === 'stateless' ? STATELESS_META : undefined;
    const { result, error } = await ask('tools/call', { name, arguments: args, _meta });
    return error ? error.message : result.content[0].text;
  };
  if (era === 'sessions') await ask('initialize', INITIALIZE);
  return { process: command.process, send, answerTo, call };
}
