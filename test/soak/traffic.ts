import { setTimeout as delay } from 'node:timers/promises';
import { eventually } from '../support/wait.js';
import { connect, DOORS, type Client, type Door } from './clients.js';
import type { Ledger } from './ledger.js';
import { SOURCES, TOOLS, type Source, type Stage } from './stage.js';
import type { Job } from './work.js';

export type Random = (below: number) => number;

const CALLS_IN_FLIGHT: Record<Door, number> = {
  websocket: 64,
  'mcp-2025': 8,
  'mcp-2026': 8,
  'stdio-bridge': 8,
};
const PADDINGS = ['龍"\\\n🎲'.repeat(200), 'x'.repeat(300_000)];
/** Between calls that are made only to keep a fault company. */
const TRICKLE_MS = 100;

/** Calls through every door to every source, and knows which of them are being harmed. */
export class Traffic {
  readonly sessionIds: string[] = [];
  private readonly clients = new Map<Door, Client>();
  private readonly dropped = new WeakSet<Client>();
  /** Rises when harm to a source begins and when it is over, so it is odd meanwhile. */
  private readonly harm: Record<Source, number> = { provider: 0, module: 0, stdio: 0, http: 0 };

  constructor(
    private readonly stage: Stage,
    private readonly ledger: Ledger,
    private readonly random: Random,
  ) {}

  /** Opens a client for the door, and drops the one before it in mid-call. */
  async reconnect(door: Door) {
    const client = await connect(door, this.stage.hub, this.ledger.complain);
    if (client.sessionId) this.sessionIds.push(client.sessionId);
    this.drop(door);
    this.clients.set(door, client);
  }

  dropAll() {
    for (const door of DOORS) this.drop(door);
  }

  /** Calls at full speed up to `quota`, and at a trickle from there until `isOver`. */
  async flow(quota: number, isOver: () => boolean) {
    const lane = async (door: Door) => {
      while (!isOver()) {
        await this.call(door, this.pickSource(), this.pickPlan());
        if (this.ledger.calls >= quota) await delay(TRICKLE_MS);
      }
    };
    await Promise.all(
      DOORS.flatMap((door) => Array.from({ length: CALLS_IN_FLIGHT[door] }, () => lane(door))),
    );
  }

  /** Errors from the source are truthful from now until it has answered again. */
  async harming(source: Source, harm: () => unknown) {
    this.harm[source]++;
    await harm();
    const answers = async () => 'value' in (await this.call('websocket', source, 'answer'));
    await eventually(answers, `the ${source} source to come back`);
    this.harm[source]++;
  }

  async call(door: Door, source: Source, plan: Job['plan'], mischief?: Job['mischief']) {
    const size = this.random(1000);
    const padding = size === 0 ? PADDINGS[1]! : size < 50 ? PADDINGS[0]! : '';
    const job = { key: `call-${++this.ledger.calls}`, plan, padding, mischief };
    const client = this.clients.get(door)!;
    const harmBefore = this.harm[source];
    const ending = await client.call(TOOLS[source], job);
    const wasSourceHarmed = harmBefore % 2 === 1 || harmBefore !== this.harm[source];
    this.ledger.record(
      { door, source, job, wasSourceHarmed, wasClientDropped: this.dropped.has(client) },
      ending,
    );
    return ending;
  }

  private drop(door: Door) {
    const client = this.clients.get(door);
    if (!client) return;
    this.dropped.add(client);
    client.drop();
  }

  /** A source that is down refuses at once, and would soak up most of the calls. */
  private pickSource(): Source {
    const source = SOURCES[this.random(SOURCES.length)]!;
    return this.harm[source] % 2 === 0 || this.random(20) === 0 ? source : this.pickSource();
  }

  private pickPlan(): Job['plan'] {
    const share = this.random(100);
    return share < 1 ? 'hang' : share < 3 ? 'slow' : share < 6 ? 'fail' : share < 9 ? 'ask' : 'answer';
  }
}
