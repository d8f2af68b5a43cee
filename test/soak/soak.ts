import { setTimeout as delay } from 'node:timers/promises';
import type { Scope } from '../support/hub.js';
import { isRunning } from '../support/processes.js';
import { eventually } from '../support/wait.js';
import { askMcp, DOORS } from './clients.js';
import { faultsOf } from './faults.js';
import { Ledger } from './ledger.js';
import { MiB, probe } from './probe.js';
import { LIMITS, SOURCES, Stage } from './stage.js';
import { Traffic, type Random } from './traffic.js';

export interface SoakOptions {
  calls: number;
  /** Fixes the sequence of choices. How they interleave is up to the machine. */
  seed: number;
  /** No call is started after this long. */
  maxSeconds: number;
  /** The hub comes to rest and is checked after each. The first warms it up. */
  rounds: number;
  engine?: string | undefined;
}

/** Room for compiled code and caches. A leak of 10 bytes a call passes it in a million calls. */
const MAX_GROWTH_MIB = 6;
/** Compiled code aside. A leak of 8 bytes a call passes it in the full run. */
const MAX_CALM_GROWTH_MIB = 1.5;
const BETWEEN_FAULTS_MS = 50;
/** Longer than the hub's own timeout, which should have ended any call by then. */
const LAST_CALL_MS = 90_000;

function seeded(seed: number): Random {
  let state = seed >>> 0;
  return (below) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

class Soak {
  private readonly traffic: Traffic;
  private readonly faultRandom: Random;
  private readonly deadline: number;

  constructor(
    private readonly stage: Stage,
    private readonly ledger: Ledger,
    private readonly options: SoakOptions,
  ) {
    this.traffic = new Traffic(stage, ledger, seeded(options.seed));
    this.faultRandom = seeded(options.seed + 1);
    this.deadline = Date.now() + options.maxSeconds * 1000;
  }

  async run() {
    const { stage, options } = this;
    let timers: number | undefined;
    for (let round = 1; round <= options.rounds && !this.mustStop; round++) {
      try {
        await this.connect();
        timers ??= (await probe(stage.hub)).timers;
        await this.load((options.calls * round) / options.rounds);
      } finally {
        this.traffic.dropAll();
        for (const socket of stage.stalled.splice(0)) socket.terminate();
      }
      await this.checkRest(timers);
    }
    if (!this.mustStop) await this.checkCalm().finally(() => this.traffic.dropAll());
    await this.checkEnd();
  }

  private get mustStop() {
    return Date.now() > this.deadline || this.ledger.problems.length > 0;
  }

  private async connect() {
    await Promise.all(DOORS.map((door) => this.traffic.reconnect(door)));
    for (const source of SOURCES) await this.traffic.harming(source, () => {});
  }

  /** Every fault happens at least once, in a seeded order, with calls in flight. */
  private async load(quota: number) {
    const { ledger, traffic } = this;
    const faults = Object.entries(faultsOf(this.stage, traffic));
    const due = [...faults];
    let isOver = false;
    const flowing = traffic.flow(quota, () => isOver);
    try {
      while (!this.mustStop && (due.length > 0 || ledger.calls < quota)) {
        await delay(BETWEEN_FAULTS_MS);
        const [name, cause] =
          due.splice(this.faultRandom(due.length), 1)[0] ?? faults[this.faultRandom(faults.length)]!;
        await cause();
        ledger.recordFault(name);
      }
    } finally {
      isOver = true;
    }
    await this.awaitLastCalls(flowing);
  }

  private async awaitLastCalls(flowing: Promise<void>) {
    const stuck = delay(LAST_CALL_MS, 'stuck', { ref: false });
    if (await Promise.race([flowing, stuck])) this.ledger.complain('Some calls never ended.');
  }

  /** Faults end every connection, and so hide what piles up on one that lasts. These calls meet none. */
  private async checkCalm() {
    const { stage, ledger, options } = this;
    await this.connect();
    const before = await probe(stage.hub);
    const quota = ledger.calls + options.calls / 5;
    const isOver = () => this.mustStop || ledger.calls >= quota;
    const flowing = this.traffic.flow(quota, isOver);
    await eventually(isOver, 'the calm calls', Infinity);
    await this.awaitLastCalls(flowing);
    if (ledger.calls < quota) ledger.complain('Stopped before the calm calls were through.');
    const growth = ((await probe(stage.hub)).dataBytes - before.dataBytes) / MiB;
    ledger.calmGrowthMiB = Number(growth.toFixed(1));
    if (growth > MAX_CALM_GROWTH_MIB)
      ledger.complain(`Without faults, memory grew by ${growth.toFixed(1)} MiB.`);
  }

  private async checkRest(timersAtStart: number) {
    const { stage, ledger } = this;
    const { hub } = stage;
    const member = await hub.member([]);
    await eventually(async () => {
      const { callsInFlight, clients } = (await member.request('get_status')).data;
      return callsInFlight === 0 && clients === 2;
    }, 'no call to be left, and no client but the provider and this one');
    await hub.dropClients();
    await eventually(() => !stage.pids('module').some(isRunning), 'no module process to be left');
    await eventually(() => stage.pids('stdio').filter(isRunning).length === 1, 'exactly one stdio server');
    const reading = await eventually(async () => {
      const now = await probe(hub);
      return now.timers <= timersAtStart ? now : delay(250, undefined);
    }, `no more than the ${timersAtStart} timers of the start`);
    ledger.heldMiB.push(Number((reading.heldBytes / MiB).toFixed(1)));
    ledger.dataMiB.push(Number((reading.dataBytes / MiB).toFixed(1)));
    ledger.peakRssMiB = Math.round(reading.peakRssBytes / MiB);
  }

  private async checkEnd() {
    const { stage, ledger, options } = this;
    const { hub } = stage;
    // Asking sooner would count as use, and keep the session.
    await delay(LIMITS.mcpSessionIdleMs);
    for (const id of this.traffic.sessionIds) {
      const headers = { authorization: `Bearer ${hub.token}`, 'mcp-session-id': id };
      const response = await askMcp(hub, headers, { jsonrpc: '2.0', id: 1, method: 'ping' });
      if (response.resume().statusCode !== 404) ledger.complain(`The dropped session ${id} is still open.`);
    }
    const growth = ledger.heldMiB.at(-1)! - ledger.heldMiB[0]!;
    if (growth > MAX_GROWTH_MIB) ledger.complain(`Memory at rest grew by ${growth.toFixed(1)} MiB.`);
    if (ledger.calls < options.calls)
      ledger.complain(`Stopped after ${ledger.calls} of ${options.calls} calls.`);
    for (const door of DOORS) {
      const unreached = SOURCES.filter((source) => !ledger.results[door]?.[source]);
      if (unreached.length > 0)
        ledger.complain(`No result came through ${door} from ${unreached.join(', ')}.`);
    }

    const status = await hub.stop();
    if (status !== 0 && process.platform !== 'win32') ledger.complain(`The hub exited with ${status}.`);
    await eventually(() => !stage.pids('stdio').some(isRunning), 'the stdio server to end with the hub');
  }
}

export async function soak(scope: Scope, options: SoakOptions): Promise<Ledger> {
  const ledger = new Ledger();
  const stage = new Stage(scope);
  await stage.start(options.engine);
  await new Soak(stage, ledger, options).run().catch((error: unknown) => ledger.complain(String(error)));
  const printed = stage.hub.stderr.replace(/^probe .*\n/gm, '');
  if (printed) ledger.complain(`The hub printed: ${printed.slice(0, 2000)}`);
  return ledger;
}
