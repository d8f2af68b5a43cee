import { batched } from '../../../base/async.js';
import type { Emitter } from '../../../base/emitter.js';
import { VERSION } from '../../../base/package.js';
import { CloseCode } from '../../../protocol/errors.js';
import { DEFAULT_BROADCASTS, type HubStatus, type Role } from '../../../protocol/messages.js';
import { offeredProtocols, type Admission, type Gate } from '../../access/gate.js';
import type { Pairing } from '../../access/pairing.js';
import type { CallHistory } from '../../core/call-history.js';
import type { Hub } from '../../core/hub.js';
import type { Logger } from '../../log/log.js';
import type { Upgrade, WebSocketHandler, WebSocketWire } from '../../net/engine.js';
import type { RequestHead } from '../../net/http.js';
import type { OutboxPool } from '../../net/outbox-pool.js';
import { createAudiences, subscribe } from './audience.js';
import { broadcastToolChange, callBroadcasts } from './broadcasts.js';
import { callHandlers } from './call-handlers.js';
import { Connection } from './connection.js';
import { Dispatcher } from './dispatcher.js';
import { encode } from './encode.js';
import { forMembers } from './handlers.js';
import { serverHandlers, type ServerParts } from './server-handlers.js';
import { toolHandlers } from './tool-handlers.js';

/** The hub's own settings, as members read and change them. */
export interface HubControls {
  readonly changed: Emitter;
  describe(): Pick<HubStatus, 'engine' | 'host' | 'port' | 'logLevel' | 'locked'>;
  change(wanted: { port?: number | undefined; logLevel?: string | undefined }): Promise<void>;
}

export interface WebSocketDoorParts extends ServerParts {
  readonly hub: Hub;
  readonly history: CallHistory;
  readonly gate: Gate;
  readonly pairing: Pairing;
  readonly controls: HubControls;
  readonly outboxes: OutboxPool;
  readonly logger: Logger;
}

/** Proxies close a connection that has been silent for a minute. */
const KEEP_ALIVE_MS = 25_000;
const GATHER_MS = 50;
const RECEIVING_TOO_MUCH =
  'Unfinished messages took too much memory. Send fewer large ones at once, or raise limits.maxTotalArgumentBytes.';

/** Admits WebSocket clients and keeps track of them. */
export class WebSocketDoor {
  private readonly connections = new Set<Connection>();
  private readonly audiences = createAudiences();
  private readonly dispatcher: Dispatcher;
  private callsRefused = 0;
  private readonly keepAlive = setInterval(() => {
    for (const { wire } of this.connections) wire.ping();
  }, KEEP_ALIVE_MS).unref();
  private readonly broadcastStatusSoon = batched(GATHER_MS, () =>
    this.audiences.status_changed.send('member', () => encode('status_changed', this.status())),
  );

  constructor(private readonly parts: WebSocketDoorParts) {
    const { hub, history, pairing, controls, servers, logger } = parts;
    hub.observe(callBroadcasts(this.audiences, this.countRefusal));
    hub.tools.changed.listen((change) => broadcastToolChange(this.audiences, change));
    controls.changed.listen(this.broadcastStatusSoon);
    const serverStates = (): string => encode('servers_changed', { servers: servers.list() });
    servers.changed.listen(
      batched(GATHER_MS, () => this.audiences.servers_changed.send('member', serverStates)),
    );
    this.dispatcher = new Dispatcher(hub, logger, {
      ...toolHandlers(hub),
      ...callHandlers(hub),
      ...serverHandlers(parts),
      subscribe: (connection, { events, requestId }) => {
        subscribe(this.audiences, connection, events);
        connection.send(encode('subscribed', { events }, requestId));
      },
      get_status: forMembers('status', () => this.status()),
      change_settings: forMembers('status', (wanted) => controls.change(wanted).then(() => this.status())),
      list_calls: forMembers('calls', () => ({ calls: history.list() })),
      create_pairing_code: forMembers('pairing_code', () => ({ code: pairing.issue() })),
    });
  }

  /** Even a refused client is upgraded, since a browser can read a close reason but not an HTTP status. */
  upgrade(head: RequestHead): Upgrade {
    const protocol = offeredProtocols(head).includes('mcp-hub') ? 'mcp-hub' : undefined;
    return { protocol, open: (wire) => this.open(wire, head) };
  }

  expel(role: Role, reason: string): void {
    for (const connection of this.connections)
      if (connection.role === role) connection.close(CloseCode.Refused, reason);
  }

  /** Resolves when every client has been given what was waiting for it, and a close frame. */
  async close(): Promise<void> {
    clearInterval(this.keepAlive);
    const closeOne = async (connection: Connection): Promise<void> => {
      await new Promise<void>((resolve) => connection.outbox.whenEmpty(resolve));
      connection.close(CloseCode.ShuttingDown, 'The hub has shut down.');
    };
    await Promise.all([...this.connections].map(closeOne));
  }

  private open(wire: WebSocketWire, head: RequestHead): WebSocketHandler | undefined {
    const { hub, gate, outboxes, logger } = this.parts;
    if (this.connections.size >= hub.limits.maxConnections) {
      wire.close(
        CloseCode.TryAgainLater,
        'The hub has too many clients. Close some, or raise limits.maxConnections.',
      );
      return undefined;
    }
    const admission: Admission =
      head.path === '/'
        ? gate.admit(head)
        : { refusal: 'Connect to the path "/": remove all that follows the port.' };
    if ('refusal' in admission) {
      logger.debug({ reason: admission.refusal }, 'client refused');
      wire.close(CloseCode.Refused, admission.refusal);
      return undefined;
    }

    const connection = new Connection(admission.role, wire, hub, outboxes, this.forget);
    this.connections.add(connection);
    subscribe(this.audiences, connection, DEFAULT_BROADCASTS);
    connection.send(encode('welcome', { version: VERSION, limits: hub.limits, ...admission }));
    logger.debug({ role: connection.role }, 'client connected');
    this.broadcastStatusSoon();
    return {
      role: connection.role,
      hasWork: () => connection.hasWork,
      received: (bytes, isBinary) => this.dispatcher.receive(connection, bytes, isBinary),
      ponged: () => connection.showedLife(),
      drained: () => connection.drained(),
      crowdedOut: () => connection.leave(RECEIVING_TOO_MUCH),
      closed: () => connection.leave(),
    };
  }

  private readonly forget = (connection: Connection, whyDropped?: string): void => {
    this.connections.delete(connection);
    subscribe(this.audiences, connection, []);
    const { role } = connection;
    if (whyDropped) this.parts.logger.warn({ role, reason: whyDropped }, 'A client was dropped.');
    else this.parts.logger.debug({ role }, 'client left');
    this.broadcastStatusSoon();
  };

  private readonly countRefusal = (): void => {
    this.callsRefused++;
    this.broadcastStatusSoon();
  };

  private status(): HubStatus {
    const { hub, controls, pairing } = this.parts;
    return {
      version: VERSION,
      uptimeMs: Math.round(process.uptime() * 1000),
      ...controls.describe(),
      clients: this.connections.size,
      tools: hub.tools.size,
      callsInFlight: hub.pending.size,
      callsRefused: this.callsRefused,
      pairings: pairing.usedCodes,
    };
  }
}
