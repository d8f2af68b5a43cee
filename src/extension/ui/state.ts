// All that the panel shows, as signals.
import { computed, signal, type ReadonlySignal } from '@preact/signals';
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { batched } from '../../base/async.js';
import { Emitter } from '../../base/emitter.js';
import type { ServerStatus, ToolInfo } from '../../protocol/messages.js';
import type { HubConnection } from '../connection/hub-connection.js';
import type { Spent } from '../reply/conversation.js';
import type { Mode } from '../sillytavern/reply/mode.js';
import type { ChatTools } from '../start.js';
import { ExecutionLog } from './execution-log.js';
import { fullName } from './tool-names.js';

/** Calls may come by the thousand. */
const CALLS_REFRESH_MS = 100;

/** A signal of what `read` gives. It is read anew after each of `changes`, once somebody looks. */
function signalOf<Value>(read: () => Value, ...changes: Emitter[]): ReadonlySignal<Value> {
  // A signal takes each new object for a change.
  const latest = signal({ read });
  for (const change of changes) change.listen(() => (latest.value = { read }));
  return computed(() => latest.value.read());
}

type Link = Pick<HubConnection, 'state' | 'address' | 'typedAddress' | 'client' | 'status' | 'problem'>;

export class PanelState {
  /** False while either of the drawers around the panel is closed. */
  readonly isShown = signal(false);
  readonly servers = signal<readonly ServerStatus[]>([]);
  /** What was typed under "New server". It is kept here to outlast a lost connection. */
  readonly serverJson = signal('');
  readonly link: ReadonlySignal<Link>;
  readonly mode: ReadonlySignal<Mode>;
  /** The object changes whenever a preference does. */
  readonly preferences: ReadonlySignal<{ preferences: ChatTools['preferences'] }>;
  /** Of the last request with tools. */
  readonly spent: ReadonlySignal<{ tokens: Promise<Spent> | undefined }>;
  readonly tools: ReadonlySignal<readonly ToolInfo[]>;
  /** The object changes whenever a switch or the open chat does. */
  readonly switches: ReadonlySignal<{ toolSets: ChatTools['toolSets'] }>;
  readonly approvals: ReadonlySignal<ReturnType<ChatTools['approvals']['list']>>;
  readonly executions: ReadonlySignal<ReturnType<ExecutionLog['list']>>;

  constructor(
    readonly connection: HubConnection,
    readonly chat: ChatTools,
  ) {
    const { modes, preferences, replies, toolSets, approvals } = chat;
    this.link = signalOf(() => {
      const { state, address, typedAddress, client, status, problem } = connection;
      return { state, address, typedAddress, client, status, problem };
    }, connection.changed);

    this.mode = this.whileShown(() => modes.current, modes.changed);
    this.preferences = this.whileShown(() => ({ preferences }), preferences.changed);
    this.spent = this.whileShown(() => ({ tokens: replies.lastSpent() }), replies.ended);
    this.tools = this.whileShown(() => [...connection.tools.values()], connection.toolsChanged);
    this.switches = this.whileShown(() => ({ toolSets }), toolSets.changed);
    this.approvals = this.whileShown(() => [...approvals.list()], approvals.changed);
    this.executions = this.followCalls();
    this.followServers();
  }

  /** For a tool of which only the hub's name is at hand. */
  readonly nameOf = (name: string): string => {
    const tool = this.connection.tools.get(name);
    return tool ? fullName(tool) : name;
  };

  /** Like `signalOf`, but it rests while the panel is closed, which so costs nothing. */
  private whileShown<Value>(read: () => Value, ...changes: Emitter[]): ReadonlySignal<Value> {
    const current = signalOf(read, ...changes);
    let last: Value | undefined;
    return computed(() => (last = this.isShown.value ? current.value : (last ?? current.peek())));
  }

  private followServers(): void {
    const { connection } = this;
    for (const type of ['servers', 'servers_changed'] as const) {
      connection.on(type, ({ servers }) => (this.servers.value = servers));
    }
  }

  private followCalls(): PanelState['executions'] {
    const { connection, nameOf } = this;
    const log = new ExecutionLog();
    const changed = new Emitter();
    const announceSoon = batched(CALLS_REFRESH_MS, () => changed.emit());
    const follow: HubConnection['on'] = (type, listener) =>
      connection.on(type, (data, text) => {
        listener(data, text);
        announceSoon();
      });
    follow('calls', ({ calls }) => log.merge(calls.map((call) => ({ ...call, name: nameOf(call.name) }))));
    follow('tool_execution_started', (call, text) =>
      log.start({ ...call, name: nameOf(call.name) }, text.length),
    );
    follow('tool_execution_status', (status) => log.progress(status));
    follow('tool_execution_completed', ({ executionId, result }, text) =>
      log.end(executionId, { status: 'success', result }, text.length),
    );
    follow('tool_execution_failed', ({ executionId, error }, text) =>
      log.fail(executionId, error, text.length),
    );

    let lastAddress = connection.address;
    connection.changed.listen(() => {
      const { state, status, address } = connection;
      if (!status) {
        if (state === 'unpaired' || address !== lastAddress) log.clear();
        else log.loseRunning();
        changed.emit();
      }
      lastAddress = address;
    });

    // Only the hub's record has the calls that it refused, and those from before this connection.
    const client = computed(() => (this.isShown.value ? this.link.value.client : undefined));
    const callsRefused = computed(() => this.link.value.status?.callsRefused);
    const fetchRecord = (): void => void client.value?.request('list_calls', {}).catch(() => {});
    client.subscribe(fetchRecord);
    callsRefused.subscribe(fetchRecord);
    return this.whileShown(() => log.list(), changed);
  }
}

export const PanelContext = createContext<PanelState | undefined>(undefined);

export const usePanel = (): PanelState => useContext(PanelContext)!;
