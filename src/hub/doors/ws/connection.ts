import type { Text } from '../../../base/json/raw-json.js';
import { CloseCode } from '../../../protocol/errors.js';
import type { Progress, Role } from '../../../protocol/messages.js';
import type { Call, Caller, Outcome } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import type { WebSocketWire } from '../../net/engine.js';
import type { OutboxPool } from '../../net/outbox-pool.js';
import { Outbox } from '../../net/outbox.js';
import { encodeEnding, encodeProgress } from './encode.js';
import { Provider } from './provider.js';

const PROBE_TIMEOUT_MS = 4000;

/** One admitted WebSocket client, as a caller and as a provider. */
export class Connection implements Caller {
  callsInFlight = 0;
  newestCall: Call | undefined = undefined;
  isOpen = true;
  readonly outbox: Outbox;
  readonly provider: Provider;
  private probeTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly role: Role,
    readonly wire: WebSocketWire,
    private readonly hub: Hub,
    outboxes: OutboxPool,
    private readonly onGone: (connection: Connection) => void,
  ) {
    this.outbox = new Outbox(outboxes, wire, (reason) => this.close(CloseCode.TooSlow, reason));
    this.provider = new Provider(hub, this);
  }

  send(text: Text): void {
    this.outbox.send(text);
  }

  progressed(call: Call, progress: Progress): void {
    this.send(encodeProgress(call, progress));
  }

  ended(call: Call, outcome: Outcome): void {
    this.send(encodeEnding(call, outcome, call.request.requestId));
  }

  /** Drops the client within seconds unless it shows a sign of life. */
  probe(): void {
    if (this.probeTimer) return;
    this.wire.ping();
    const drop = (): void => this.close(CloseCode.TooSlow, 'This client did not answer a ping.');
    this.probeTimer = setTimeout(drop, PROBE_TIMEOUT_MS);
  }

  showedLife(): void {
    if (!this.probeTimer) return;
    clearTimeout(this.probeTimer);
    this.probeTimer = undefined;
  }

  close(code: number, reason: string): void {
    this.leave();
    this.wire.close(code, reason);
  }

  leave(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearTimeout(this.probeTimer);
    this.outbox.close();
    this.onGone(this);
    this.provider.leave();
    this.hub.cancelAllOf(this);
  }
}
