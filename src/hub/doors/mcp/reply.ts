import { Emitter } from '../../../base/emitter.js';
import { RawJson, type Text } from '../../../base/json/raw-json.js';
import { encodeError, type RequestId, type RpcError } from '../../../mcp/rpc.js';
import type { BodyWire, HttpExchange, HttpHeaders } from '../../net/http.js';
import type { OutboxPool } from '../../net/outbox-pool.js';
import { Outbox } from '../../net/outbox.js';

/** A body up to this size goes straight to the web server. */
const SHORT_BODY_SIZE = 8 * 1024;
const STREAM_HEADERS: HttpHeaders = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};
const EVENT_START = 'event: message\ndata: ';
const EVENT_END = '\n\n';
const COMMENT = ': waiting\n\n';

/** The answer to one HTTP request: plain JSON, unless something has to be said before it is ready. */
export class Reply {
  /** Emitted once, when the answer has left or the connection is lost. */
  readonly closed: Emitter = new Emitter();
  id: RequestId | undefined = undefined;
  /** Stops the work on the request, if the reply ends before that work has answered. */
  onCancel: (() => void) | undefined = undefined;
  /** Whether there is nothing more to say. */
  hasEnded = false;
  private wasWaitingAtLastBeat = false;
  private body: { readonly outbox: Outbox; readonly wire: BodyWire } | undefined = undefined;

  constructor(
    readonly exchange: HttpExchange,
    private headers: HttpHeaders,
    private readonly outboxes: OutboxPool,
    private readonly onDropped: (reason: string) => void,
  ) {
    exchange.onClose = () => {
      this.abandon();
      this.body?.outbox.close();
      this.closed.emit();
    };
  }

  get canStream(): boolean {
    return /text\/event-stream|\*\/\*/i.test(this.exchange.head.headers.accept ?? '*/*');
  }

  addHeader(name: string, value: string): void {
    this.headers = { ...this.headers, [name]: value };
  }

  result(result: RawJson): void {
    this.finish(200, `{"jsonrpc":"2.0","id":${JSON.stringify(this.id)},"result":`, result, '}');
  }

  error(error: RpcError): void {
    this.finish(error.status ?? 200, '', new RawJson(encodeError(this.id, error)), '');
  }

  /** An answer with no body. */
  acknowledge(status: number): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.exchange.respond(status, this.headers, '');
  }

  notify(notification: string): void {
    this.stream(EVENT_START + notification + EVENT_END);
  }

  /** Starts the event stream, or shows a proxy or client that waits on it that it is alive. */
  showLife(): void {
    this.stream(COMMENT);
  }

  /** Called at intervals. A request that has waited through a whole one becomes a stream. */
  beat(): void {
    if (this.body || (this.wasWaitingAtLastBeat && this.id !== undefined && this.canStream)) this.showLife();
    this.wasWaitingAtLastBeat = true;
  }

  /** Ends without an answer, as MCP wants after a cancellation. */
  cancel(): void {
    if (this.hasEnded) return;
    this.showLife();
    this.abandon();
    this.endBody();
  }

  /** Stops the work on the request, and tells the client why. */
  interrupt(error: RpcError): void {
    if (this.hasEnded) return;
    const { onCancel } = this;
    if (this.body && this.id === undefined) return this.cancel();
    // A status such as 401 or 404 would invite the client to send again what may have run.
    this.error(this.id === undefined ? error : { ...error, status: 200 });
    onCancel?.();
  }

  private abandon(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.onCancel?.();
  }

  private stream(text: Text): void {
    if (this.hasEnded) return;
    if (!this.body) this.openBody(200, { ...this.headers, ...STREAM_HEADERS }, undefined);
    this.body!.outbox.send(text);
  }

  private finish(status: number, before: string, value: RawJson, after: string): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    // It holds the call and its arguments, which must not wait for a slow reader.
    this.onCancel = undefined;
    if (this.body) {
      this.body.outbox.send(value.onOneLine().between(EVENT_START + before, after + EVENT_END));
      return this.endBody();
    }
    if (before.length + value.size <= SHORT_BODY_SIZE) {
      return this.exchange.respond(status, this.headers, value.between(before, after));
    }
    // In pieces, so that a large value is not copied, and all readers of the tool list share its bytes.
    const pieces = [before, value.source, after].filter((piece) => piece.length > 0);
    const length = pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0);
    const outbox = this.openBody(status, this.headers, length);
    for (const piece of pieces) outbox.send(piece);
    this.endBody();
  }

  private openBody(status: number, headers: HttpHeaders, length: number | undefined): Outbox {
    const wire = this.exchange.open(status, headers, length, () => outbox.drained());
    const fellBehind = (reason: string): void => {
      this.onDropped(reason);
      this.exchange.cut();
    };
    const outbox: Outbox = new Outbox(this.outboxes, wire, { role: 'member', fellBehind });
    this.body = { outbox, wire };
    return outbox;
  }

  private endBody(): void {
    const { outbox, wire } = this.body!;
    outbox.whenEmpty(() => wire.end());
  }
}
