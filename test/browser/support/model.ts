// An OpenAI-compatible model that says what a test tells it to, and records what it is asked. Where it is given no
// native tools, it writes its calls as text.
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

/** Text, one tool call, several at once, or calls after some story. */
export type Reply = string | ToolCall | ToolCall[] | { story: string; calls: ToolCall[] } | Refusal | Stall;
export interface Refusal {
  status: number;
  error: string;
}
/** Streams this much, and then nothing. */
export interface Stall {
  stallAfter: string;
}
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

  /** All that the model read in the last request. */
  get prompt(): string {
    return promptOf(this.lastRequest);
  }

  /** The names of the native tools in the last request. */
  get offeredTools(): string[] {
    return this.lastRequest.tools?.map((tool: any) => tool.function.name) ?? [];
  }

  /** The results in the last request, native or as text. */
  get toolResults(): string[] {
    const written = [...this.prompt.matchAll(/<tool_response>\n([^]*?)\n<\/tool_response>/g)].map(
      ([, text]) => text!,
    );
    const native = (this.lastRequest.messages ?? []).filter(({ role }: any) => role === 'tool');
    return [...native.map(({ content }: any) => content), ...written];
  }

  /** For a back end that a test answers itself. */
  async nextText(body: any): Promise<string> {
    return this.messageFor(await this.nextReply(body), false).content!;
  }

  async answer(request: IncomingMessage, response: ServerResponse) {
    const sendJson = (body: object) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (request.url === '/v1/models') return sendJson({ object: 'list', data: [{ id: MODEL_NAME }] });
    if (!/^\/v1\/(chat\/)?completions$/.test(request.url!)) return response.writeHead(404).end();

    const body: any = await json(request);
    const reply = await this.nextReply(body);
    if (typeof reply === 'object' && 'error' in reply) {
      return response.writeHead(reply.status).end(JSON.stringify({ error: { message: reply.error } }));
    }
    const isStalled = typeof reply === 'object' && 'stallAfter' in reply;
    const message = this.messageFor(isStalled ? reply.stallAfter : reply, 'tools' in body);
    const finish_reason = message.tool_calls ? 'tool_calls' : 'stop';
    const isChat = 'messages' in body;
    if (!body.stream) {
      const choice = isChat ? { message } : { text: message.content };
      return isStalled ? undefined : sendJson({ choices: [{ index: 0, ...choice, finish_reason }] });
    }

    const send = (choice: object) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const delta of deltasOf(message)) send(isChat ? { delta } : { text: delta.content });
    if (isStalled) return undefined;
    send({ delta: {}, finish_reason });
    return response.end('data: [DONE]\n\n');
  }

  private async nextReply(body: any): Promise<Reply> {
    this.requests.push(body);
    const turn = this.turns.shift() ?? 'OK.';
    return typeof turn === 'function' ? turn(body) : turn;
  }

  private messageFor(reply: any, isNative: boolean) {
    if (typeof reply === 'string') return { role: 'assistant', content: reply };
    const { story = null, calls = [reply].flat() } = reply;
    const tool_calls = calls.map(({ name, args = {} }: ToolCall) => ({
      id: `call_${++this.callCount}`,
      type: 'function',
      function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
    }));
    if (isNative) return { role: 'assistant', content: story as string | null, tool_calls };
    const written = tool_calls.map(
      ({ function: call }: any) =>
        `<tool_call>{"name": "${call.name}", "arguments": ${call.arguments}}</tool_call>`,
    );
    return { role: 'assistant', content: [story ?? [], written].flat().join('\n') };
  }
}

export const promptOf = ({ prompt, input, messages }: any): string =>
  prompt ??
  input ??
  messages.map(({ content }: any) => (Array.isArray(content) ? content[0].text : (content ?? ''))).join('\n');

/** Text and arguments come in small pieces, as from a real model. */
function deltasOf({ role, content, tool_calls = [] }: any): any[] {
  const pieces = (text: string) =>
    text.match(new RegExp(`[^]{1,${Math.max(5, text.length >> 4)}}`, 'gu')) ?? [];
  return [
    ...pieces(content ?? '').map((piece) => ({ role, content: piece })),
    ...tool_calls.flatMap(({ id, type, function: call }: any, index: number) => [
      { role, tool_calls: [{ index, id, type, function: { name: call.name, arguments: '' } }] },
      ...pieces(call.arguments).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
}

export async function startModel(scope: Scope): Promise<ScriptedModel> {
  const model = new ScriptedModel();
  const server = createServer((request, response) => void model.answer(request, response));
  model.url = `http://127.0.0.1:${await listen(scope, server)}/v1`;
  return model;
}
