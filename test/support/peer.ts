import { randomUUID } from 'node:crypto';
import WebSocket from 'ws';
import { eventually } from './wait.js';

export interface Message {
  type: string;
  data: any;
  error?: { code: string; message: string };
  /** The frame as it arrived. */
  text: string;
}

/** The messages about calls, each as its status or else its type without `tool_execution_`. */
export function steps(messages: Message[]): string[] {
  const aboutCalls = messages.filter(({ data }) => data.executionId !== undefined);
  return aboutCalls.map(({ type, data }) =>
    data.status ? `status ${data.status}` : type.replace('tool_execution_', ''),
  );
}

/** A bare WebSocket client that shares no code with the product. */
export class Peer {
  /** Messages that no `next` has taken yet. */
  readonly inbox: Message[] = [];
  readonly socket: WebSocket;
  readonly closed: Promise<{ code: number; reason: string }>;
  private readonly handlers = new Map<string, (args: any, executionId: string) => unknown>();
  private answer: ((question: any) => unknown) | undefined;

  constructor(url: string, protocols: string[] = [], options: WebSocket.ClientOptions = {}) {
    this.socket = new WebSocket(url, protocols, { maxPayload: 0, ...options });
    this.socket.on('error', () => {});
    this.socket.on('message', (bytes: Buffer) => this.receive(bytes.toString()));
    this.closed = new Promise((resolve) =>
      this.socket.on('close', (code, reason) => resolve({ code, reason: reason.toString() })),
    );
  }

  send(type: string, data: object = {}) {
    this.socket.send(JSON.stringify({ type, data }));
  }

  /** Takes the first message of a type, or the first that `wanted` accepts, out of the inbox. */
  async next(wanted: string | ((message: Message) => boolean)): Promise<Message> {
    const matches = typeof wanted === 'string' ? (message: Message) => message.type === wanted : wanted;
    const message = await eventually(() => this.inbox.find(matches), `the message ${wanted.toString()}`);
    this.inbox.splice(this.inbox.indexOf(message), 1);
    return message;
  }

  /** Resolves to the reply, or to the `error` message. */
  request(type: string, data: object = {}): Promise<Message> {
    const requestId = randomUUID();
    this.send(type, { ...data, requestId });
    return this.next((message) => message.data?.requestId === requestId);
  }

  /** Resolves to the `data` of the ending: `{result}` or `{error}`. */
  async call(name: string, args?: unknown, fields: object = {}) {
    const reply = await this.request('execute_tool', { executionId: randomUUID(), name, args, ...fields });
    return { ...reply.data, error: reply.error ?? reply.data.error };
  }

  /** Registers a tool. Without `execute`, its requests stay in the inbox. */
  provide(name: string, execute?: (args: any, executionId: string) => unknown, fields: object = {}) {
    if (execute) this.handlers.set(name, execute);
    return this.request('register_tool', { name, schema: {}, ...fields });
  }

  /** Answers each question from now on. Without this, they stay in the inbox. */
  answerWith(answer: ((question: any) => unknown) | undefined) {
    this.answer = answer;
  }

  async toolNames(): Promise<string[]> {
    return (await this.request('list_tools')).data.tools.map((tool: { name: string }) => tool.name);
  }

  /** Empties the inbox after a round trip, so that it holds all that the hub has sent so far. */
  async takeAll(): Promise<Message[]> {
    await this.request('list_tools');
    return this.inbox.splice(0);
  }

  private receive(text: string) {
    const message: Message = { ...JSON.parse(text), text };
    if (message.type === 'input_request' && this.answer) {
      const { executionId, inputId } = message.data;
      return this.send('input_response', { executionId, inputId, result: this.answer(message.data) });
    }
    const execute = message.type === 'execute_tool' && this.handlers.get(message.data.name);
    if (!execute) return void this.inbox.push(message);
    const { executionId, args } = message.data;
    void Promise.resolve(execute(args, executionId)).then((result) =>
      this.send('tool_execution_completed', { executionId, result }),
    );
  }
}
