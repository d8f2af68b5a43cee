import { Deadline } from '../../../base/deadline.js';
import type { Text } from '../../../base/json/raw-json.js';
import { CloseCode } from '../../../protocol/errors.js';
import type { Progress, Role } from '../../../protocol/messages.js';
import type { Call, Caller, Outcome } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import type { WebSocketWire } from '../../net/engine.js';
import type { OutboxPool } from '../../net/outbox-pool.js';
import { Outbox, type Reader } from '../../net/outbox.js';
import { encode, encodeOwnEnding, encodeProgress } from './encode.js';
import { OwnIds } from './own-ids.js';
import { Provider, type ProviderLink } from './provider.js';
import { Interview } from './questions.js';

const PROBE_TIMEOUT_MS = 4000;

/** One admitted WebSocket client, as a caller and as a provider. */
export class Connection implements Caller, ProviderLink, Reader {
  callsInFlight = 0;
  newestCall: Call | undefined = undefined;
  isOpen = true;
  readonly outbox: Outbox;
  readonly provider: Provider;
  readonly interview: Interview = new Interview((text) => this.send(text));
  /** Its running requests for prompts and resources. They are cancelled if it leaves. */
  readonly requests: Set<AbortController> = new Set();
  /** Set by its first call. */
  ownIds: OwnIds | undefined = undefined;
  private probeTimer: Deadline | undefined;
  private skippedBroadcasts = 0;

  constructor(
    readonly role: Role,
    readonly wire: WebSocketWire,
    private readonly hub: Hub,
    outboxes: OutboxPool,
    private readonly onGone: (connection: Connection, whyDropped?: string) => void,
  ) {
    this.outbox = new Outbox(outboxes, wire, this);
    this.provider = new Provider(hub, this);
  }

  get isBusy(): boolean {
    return this.callsInFlight > 0 || this.provider.isRunningCalls;
  }

  get hasWork(): boolean {
    return this.isBusy || this.hub.tools.hasAnyOf(this.provider);
  }

  send(text: Text): void {
    this.outbox.send(text);
  }

  /** News of others must not cost a client its calls or tools. One that only watches has nothing else to lose. */
  broadcast(text: Text): void {
    const { unsentBytes } = this.outbox;
    const isFarBehind = unsentBytes > 0 && unsentBytes + text.length > this.hub.limits.maxUnsentBytes / 4;
    if (isFarBehind && this.outbox.isBlocked && this.hasWork) this.skippedBroadcasts++;
    else this.outbox.send(text);
  }

  drained(): void {
    this.outbox.drained();
    if (this.skippedBroadcasts === 0) return;
    this.send(encode('broadcasts_skipped', { count: this.skippedBroadcasts }));
    this.skippedBroadcasts = 0;
  }

  /** Whether the client could take this call of another's for one of its own, by its id. */
  couldMistake(call: Call): boolean {
    return this.ownIds !== undefined && call.caller !== this && this.ownIds.mayInclude(call.executionId);
  }

  progressed(call: Call, progress: Progress): void {
    this.send(encodeProgress(call.executionId, progress));
  }

  ended(call: Call, outcome: Outcome): void {
    this.ownIds?.noteEnded(call.executionId);
    this.send(encodeOwnEnding(call, outcome));
  }

  /** Drops the client within seconds unless it shows a sign of life. */
  probe(): void {
    if (this.probeTimer) return;
    this.wire.ping();
    const reason = 'Another client asked for the name of its tool, and this one did not answer a ping.';
    this.probeTimer = new Deadline(() => this.fellBehind(reason), PROBE_TIMEOUT_MS);
  }

  showedLife(): void {
    if (!this.probeTimer) return;
    this.probeTimer.clear();
    this.probeTimer = undefined;
  }

  fellBehind(reason: string): void {
    this.leave(reason);
    this.wire.close(CloseCode.TooSlow, reason);
  }

  close(code: number, reason: string): void {
    this.leave();
    this.wire.close(code, reason);
  }

  leave(whyDropped?: string): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.probeTimer?.clear();
    this.outbox.close();
    this.onGone(this, whyDropped);
    this.provider.leave();
    this.hub.cancelAllOf(this);
    for (const request of this.requests) request.abort();
  }
}
