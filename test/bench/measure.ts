import { setTimeout as delay } from 'node:timers/promises';
import type { Run } from './table.js';
import { cpuMs, rssWithHelpersMiB } from './usage.js';

export interface Load {
  /** The processes whose cost is measured. */
  pids: number[];
  inFlight: number;
  /** Makes one call, and rejects unless its reply is right. `lane` is below `inFlight`. */
  call(lane: number): Promise<void>;
  /** Waits for what is still owed for the calls so far, such as broadcasts. */
  drain?(): Promise<void>;
}

export type Figures = Record<'cpuMs' | 'perSecond' | 'p50Ms' | 'p99Ms' | 'rssMiB', number>;

/** Long enough for a buffered log to be written, which is part of a call's cost. */
const SETTLE_MS = 120;

function percentile(values: number[], share: number) {
  return Float64Array.from(values).sort()[Math.floor(values.length * share)]!;
}

async function round(load: Load, seconds: number): Promise<Figures> {
  const latencies: number[] = [];
  const cpuBefore = cpuMs(load.pids);
  const start = performance.now();
  const lane = async (_: unknown, index: number) => {
    for (let sent = performance.now(); sent < start + seconds * 1000;) {
      await load.call(index);
      const now = performance.now();
      latencies.push(now - sent);
      sent = now;
    }
  };
  await Promise.all(Array.from({ length: load.inFlight }, lane));
  await load.drain?.();
  const elapsedMs = performance.now() - start;
  await delay(SETTLE_MS);
  return {
    cpuMs: (cpuMs(load.pids) - cpuBefore) / latencies.length,
    perSecond: (latencies.length / elapsedMs) * 1000,
    p50Ms: percentile(latencies, 0.5),
    p99Ms: percentile(latencies, 0.99),
    rssMiB: rssWithHelpersMiB(load.pids),
  };
}

/** Each figure's median for each trial. The trials take turns, and each round starts with the next one. */
export async function interleaved<Sample extends Record<string, number>>(
  { rounds }: Run,
  trials: (() => Promise<Sample>)[],
  warmUps = 1,
): Promise<Sample[]> {
  const samples = trials.map((): Sample[] => []);
  for (let turn = 0; turn < warmUps + rounds; turn++) {
    for (const offset of trials.keys()) {
      const index = (turn + offset) % trials.length;
      const sample = await trials[index]!();
      if (turn >= warmUps) samples[index]!.push(sample);
    }
  }
  return samples.map((list) => {
    const median = (key: string) =>
      percentile(
        list.map((sample) => sample[key]!),
        0.5,
      );
    return Object.fromEntries(Object.keys(list[0]!).map((key) => [key, median(key)])) as Sample;
  });
}

export function underLoad(run: Run, loads: Load[], warmUps?: number) {
  const trials = loads.map((load) => () => round(load, run.seconds));
  return interleaved(run, trials, warmUps);
}

export async function elapsedMs(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
