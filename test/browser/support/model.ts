// An OpenAI-compatible model that says what a test tells it to, and records what it is asked.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Scope } from '../../support/hub.js';
import { listen } from './listen.js';

export const MODEL_NAME = 'scripted';

export interface ToolCall {
  name: string;
  /** A string is sent as it is; anything else as JSON. Default: `{}`. */
  args?: unknown;
}

/** Text, one tool call, or several at once. */
export type Reply = string | ToolCall | ToolCall[];
export type Turn = Reply | ((request: any) => Reply | Promise<Reply>);

export class ScriptedModel {
  url = '';
  /** The bodies of the completion requests since the last `script`. */
  requests: any[] = [];
  private turns: Turn[] = [];
  private callCount = 0;

  /** One turn answers one request. After the last, the model says "OK.". */
  script(...turns: Turn[]) {
    this.turns = turns;
    this.requests = [];
  }

  get lastRequest() {
    return this.requests.at(-1);
  }

  /** The names of the tools in the last request. */
  get offeredTools(): string[] {
    return this.lastRequest.tools?.map((tool: any) => tool.function.name) ?? [];
  }

  /** The contents of the tool messages in the last request. */
  get toolResults(): string[] {
    return this.lastRequest.messages
      .filter(({ role }: any) => role === 'tool')
      .map(({ content }: any) => content);
  }

  async answer(request: IncomingMessage, response: ServerResponse) {
    const sendJson = (body: object) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (request.url === '/v1/models') return sendJson({ object: 'list', data: [{ id: MODEL_NAME }] });
    if (request.url !== '/v1/chat/completions') return response.writeHead(404).end();

    const body: any = await json(request);
    this.requests.push(body);
    const turn = this.turns.shift() ?? 'OK.';
    const message = this.messageFor(typeof turn === 'function' ? await turn(body) : turn);
    const finish_reason = message.tool_calls ? 'tool_calls' : 'stop';
    if (!body.stream) return sendJson({ choices: [{ index: 0, message, finish_reason }] });

    const choices = [...deltasOf(message).map((delta) => ({ delta })), { delta: {}, finish_reason }];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const choice of choices) {
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
    }
    return response.end('data: [DONE]\n\n');
  }

  private messageFor(reply: Reply) {
    if (typeof reply === 'string') return { role: 'assistant', content: reply };
    const tool_calls = [reply].flat().map(({ name, args = {} }) => ({
      id: `call_${++this.callCount}`,
      type: 'function',
      function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
    }));
    return { role: 'assistant', content: null, tool_calls };
  }
}

/** Text and arguments come in two pieces, as they come in many from a real model. */
function deltasOf({ role, content, tool_calls }: any): object[] {
  const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
  if (!tool_calls) return halves(content).map((piece) => ({ role, content: piece }));
  return tool_calls.flatMap(({ id, type, function: call }: any, index: number) => [
    { role, tool_calls: [{ index, id, type, function: { name: call.name, arguments: '' } }] },
    ...halves(call.arguments).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
  ]);
}

export async function startModel(scope: Scope): Promise<ScriptedModel> {
  const model = new ScriptedModel();
  const server = createServer((request, response) => void model.answer(request, response));
  model.url = `http://127.0.0.1:${await listen(scope, server)}/v1`;
  return model;
}
