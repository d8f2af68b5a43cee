import { Emitter } from '../../base/emitter.js';
import { CloseCode } from '../../protocol/errors.js';
import { ClientError, HubClient, pairingProtocols, tokenProtocols } from '../../protocol/hub-client.js';
import {
  BROADCAST_TYPES,
  type HubMessages,
  type HubStatus,
  type ServerStatus,
  type ToolInfo,
} from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import {
  addressAfterMove,
  DEFAULT_ADDRESS,
  findRelay,
  isBlockedByHttps,
  parseAddress,
  whyNoAnswer,
  type Relay,
} from './address.js';
import { Catalog } from './catalog.js';
import { keepExactNumbers, watchSilence } from './listening.js';
import { readSaved, save, saveToken, STORAGE_KEY } from './saved.js';

/**
 * `silent`: the connection is open, but the hub has stopped answering.
 * `insecure`: the page is https, and the browser will not open the hub's ws:// address.
 */
export type ConnectionState = 'connecting' | 'connected' | 'silent' | 'unpaired' | 'offline' | 'insecure';

const FIRST_RETRY_MS = 500;
const SLOWEST_RETRY_MS = 5000;

const isRefusal = (error: unknown): boolean => error instanceof ClientError && error.code === 'REFUSED';

/** Finds the hub, pairs with it, and stays connected to it as a member. */
export class HubConnection {
  state: ConnectionState = 'connecting';
  address = DEFAULT_ADDRESS;
  /** These two are set only while the connection is open. */
  client: HubClient | undefined;
  status: HubStatus | undefined;
  /** As the hub last told of them. */
  servers: readonly ServerStatus[] = [];
  /** When `state`, `address` or `status` has changed. */
  readonly changed: Emitter = new Emitter();
  /** Once for each connection made. */
  readonly connected = new Emitter<HubClient>();

  private readonly catalog = new Catalog();
  readonly tools: ReadonlyMap<string, ToolInfo> = this.catalog.tools;
  readonly toolsChanged = this.catalog.changed;

  private readonly attachments: ((client: HubClient) => void)[] = [];
  private relay: Relay | undefined;
  private isSillyTavernAway = false;
  /** The connection in use or being opened. What an earlier one reports is ignored. */
  private current: HubClient | undefined;
  private token: string | undefined;
  private attempt = 0;
  private retryMs = FIRST_RETRY_MS;
  private retryTimer: ReturnType<typeof setTimeout> | undefined;

  start(): void {
    // Another tab has paired, unpaired or chosen another hub. A mere port change needs no new connection.
    addEventListener('storage', ({ key }) => {
      if (key !== STORAGE_KEY) return;
      const { address = this.address, tokens } = readSaved();
      if (!this.client || tokens[address] !== this.token) void this.connect();
    });
    // Phones freeze the timers of a page in the background.
    document.addEventListener('visibilitychange', () => {
      if (!document.hidden && this.state === 'offline') void this.connect();
    });
    void this.connect();
  }

  /** Empty while the extension finds the hub by itself. */
  get typedAddress(): string {
    return readSaved().address ?? '';
  }

  /** What keeps the extension from the hub, and the remedy. */
  get problem(): string | undefined {
    switch (this.state) {
      case 'connected':
        return undefined;
      case 'connecting':
        return t('Connecting to the hub…');
      case 'unpaired':
        return t('This browser is not paired: pair it under Extensions > MCP Hub.');
      case 'silent':
        return t(
          'The hub has stopped answering. If it is paused or its computer is asleep, wake it; if not, restart it.',
        );
      default:
        return this.whyUnreachable();
    }
  }

  get isPairedButOffline(): boolean {
    return this.state === 'offline' && readSaved().tokens[this.address] !== undefined;
  }

  requireClient(): HubClient {
    if (!this.client) throw new Error(this.problem);
    return this.client;
  }

  /** Like `HubClient.on`, for every connection that is made from now on. */
  on<Type extends keyof HubMessages>(
    type: Type,
    listener: (data: HubMessages[Type], text: string) => void,
  ): void {
    this.attachments.push((client) => client.on(type, listener));
  }

  /** With an empty text, the extension finds the hub by itself. Throws if the text is no address. */
  setAddress(typed: string): void {
    const address = typed.trim() ? parseAddress(typed) : undefined;
    if ((address ?? '') === this.typedAddress) return;
    save({ address });
    this.drop('connecting');
    void this.connect();
  }

  async pair(code: string): Promise<void> {
    if (!/[a-z0-9]/i.test(code)) throw new Error(t('Type the code that the hub’s window shows.'));
    const { address, token } = await this.askOnce(pairingProtocols(code));
    if (!token) throw new Error(t('That code is wrong, used or too old. Press “Print a new code”.'));
    saveToken(address, token);
    await this.connect();
  }

  /** Has the hub print a pairing code on its console. */
  async requestCode(): Promise<void> {
    await this.askOnce(pairingProtocols());
  }

  /** Forgets the token in this browser. */
  unpair(): void {
    saveToken(this.address, undefined);
    this.drop('unpaired');
  }

  private whyUnreachable(): string {
    if (this.isSillyTavernAway)
      return t('SillyTavern does not answer. Check that it is running and that this device is online.');
    if (!this.relay) return whyNoAnswer(this.address, location);
    return (
      this.relay.problem ??
      t(
        'The hub cannot be reached through SillyTavern. Look in SillyTavern’s window. If it is behind a proxy, let that pass WebSockets.',
      )
    );
  }

  /** A connection made only for the hub's first answer. A refusal is an answer without a token. */
  private async askOnce(protocols: string[]): Promise<{ address: string; token?: string | undefined }> {
    let address = this.address;
    try {
      address = await this.locate();
      const client = new HubClient(new WebSocket(address, protocols));
      const { token } = await client.welcome;
      client.close();
      return { address, token };
    } catch (error) {
      if (isRefusal(error)) return { address };
      throw new Error(this.whyUnreachable());
    }
  }

  private async locate(): Promise<string> {
    const relay = this.typedAddress
      ? undefined
      : await findRelay().catch((error: unknown) => {
          this.isSillyTavernAway = !this.typedAddress;
          throw error;
        });
    this.isSillyTavernAway = false;
    // Read after the wait, in which the user may have typed one.
    const { address } = readSaved();
    this.relay = address ? undefined : relay;
    return address ?? relay?.address ?? DEFAULT_ADDRESS;
  }

  private async connect(): Promise<void> {
    const attempt = ++this.attempt;
    const address = await this.locate().catch(() => undefined);
    if (attempt !== this.attempt) return;
    // Without SillyTavern's answer, the default address would be a guess.
    if (!address) return this.lose(false);
    this.address = address;
    if (isBlockedByHttps(address, location.protocol)) return this.drop('insecure');
    this.drop(this.client ? 'connecting' : this.state);

    const token = (this.token = readSaved().tokens[address]);
    let client: HubClient | undefined;
    try {
      client = this.current = new HubClient(
        new WebSocket(address, token ? tokenProtocols(token) : ['mcp-hub']),
      );
      if ((await client.welcome).role === 'member') await this.join(client);
      else if (client === this.current) this.drop('unpaired');
    } catch (error) {
      if (client === this.current) this.lose(isRefusal(error));
    }
  }

  private async join(client: HubClient): Promise<void> {
    keepExactNumbers(client);
    this.catalog.follow(client);
    client.on('status', (status) => this.takeStatus(status));
    client.on('status_changed', (status) => this.takeStatus(status));
    for (const type of ['servers', 'servers_changed'] as const)
      client.on(type, ({ servers }) => (this.servers = servers));
    for (const attach of this.attachments) attach(client);
    await Promise.all([
      client.request('subscribe', { events: BROADCAST_TYPES }),
      client.request('list_tools', {}),
      client.request('get_status', {}),
      // A hub that refuses this still has tools.
      client.request('list_servers', {}).catch(() => {}),
    ]);
    if (client !== this.current) return;
    this.client = client;
    this.state = 'connected';
    this.retryMs = FIRST_RETRY_MS;
    this.connected.emit(client);
    this.changed.emit();
    void client.closed.then(({ code }) => client === this.current && this.lose(code === CloseCode.Refused));
    watchSilence(client, (verdict) => {
      if (client !== this.current) return;
      if (verdict === 'gone') return this.lose(false);
      this.state = verdict;
      this.changed.emit();
    });
  }

  /** The open connection outlives a port change, so only the address for the next one changes. */
  private takeStatus(status: HubStatus): void {
    const oldPort = this.status?.port ?? status.port;
    const moved = oldPort !== status.port && addressAfterMove(this.address, oldPort, status.port);
    if (moved) {
      const { tokens } = readSaved();
      save({
        address: moved,
        // Some other program may take the old port.
        tokens: { ...tokens, [this.address]: undefined, [moved]: tokens[this.address] ?? tokens[moved] },
      });
      this.address = moved;
    }
    this.status = status;
    this.changed.emit();
  }

  private lose(wasRefused: boolean): void {
    if (wasRefused) return this.drop('unpaired');
    this.drop('offline');
    this.retryTimer = setTimeout(() => void this.connect(), this.retryMs);
    this.retryMs = Math.min(this.retryMs * 2, SLOWEST_RETRY_MS);
  }

  private drop(state: ConnectionState): void {
    clearTimeout(this.retryTimer);
    this.current?.close();
    this.current = this.client = this.status = undefined;
    this.state = state;
    this.catalog.replace([]);
    this.changed.emit();
  }
}
