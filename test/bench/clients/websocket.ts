import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import WebSocket from 'ws';
import type { Scope } from '../../support/hub.js';
import { AUTHORIZATION, type Program } from '../programs/launch.js';
import { gatherWrites } from './gathered.js';
import { Replies } from './replies.js';

/** A caller, and the provider of an echo for any tool that it registers. */
export class WebSocketClient {
  broadcastCount = 0;
  gathersWrites = true;
  readonly socket: WebSocket;
  private stream!: Socket;
  private readonly replies = new Replies();
  /** Ids are as long as the UUIDs that real clients use, and cheaper to make. */
  private readonly idPrefix = randomUUID().slice(0, 30);
  private nextId = 0;

  private constructor(port: number) {
    const options = { headers: AUTHORIZATION, perMessageDeflate: false, skipUTF8Validation: true };
    this.socket = new WebSocket(`ws://127.0.0.1:${port}`, options);
    this.socket.on('upgrade', (response) => (this.stream = response.socket));
    this.socket.on('message', (bytes: Buffer) => this.receive(JSON.parse(bytes.toString())));
    this.socket.on('error', (error) => this.replies.fail(error));
    this.socket.on('close', (code) => this.replies.fail(new Error(`The connection closed with ${code}.`)));
  }

  static async connect(scope: Scope, { port }: Program, events: string[] = []) {
    const client = new WebSocketClient(port);
    scope.teardown(() => client.socket.terminate());
    await once(client.socket, 'open');
    await client.request('subscribe', { events });
    return client;
  }

  async request(type: string, data: object = {}) {
    const requestId = `request-${this.nextId++}`;
    this.send(JSON.stringify({ type, data: { ...data, requestId } }));
    const reply = await this.replies.expect(requestId);
    if (reply.error) throw new Error(`${type} failed: ${reply.error.message}`);
    return reply.data;
  }

  /** Resolves to the result, or to the error. */
  call(name: string, argsJson: string) {
    const id = this.idPrefix + this.nextId++;
    this.send(`{"type":"execute_tool","data":{"executionId":"${id}","name":"${name}","args":${argsJson}}}`);
    return this.replies.expect(id);
  }

  private send(text: string) {
    if (this.gathersWrites) gatherWrites(this.stream);
    this.socket.send(text);
  }

  private receive(message: any) {
    const { type, data, error } = message;
    if (type === 'execute_tool') {
      const answer = { executionId: data.executionId, result: data.args };
      this.send(JSON.stringify({ type: 'tool_execution_completed', data: answer }));
    } else if (type === 'tool_execution_completed') this.replies.deliver(data.executionId, data.result);
    else if (type === 'tool_execution_failed') this.replies.deliver(data.executionId, data.error);
    else if (data.requestId) this.replies.deliver(data.requestId, message);
    else if (error) this.replies.fail(new Error(error.message));
    else if (type !== 'welcome') this.broadcastCount++;
  }
}
