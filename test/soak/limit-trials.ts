// Each trial pushes a hub with a 512 MiB heap cap past one limit.
import assert from 'node:assert/strict';
import type { Limits } from '../../src/protocol/limits.js';
import { startHub, type Scope } from '../support/hub.js';
import { MCP_TRIALS } from './mcp-trials.js';
import { MEMORY_TRIALS } from './memory-trials.js';
import { CAPPED, discardLog, MiB, probe } from './probe.js';
import { SIZE_TRIALS } from './size-trials.js';
import { SHORTENED_MS, TIME_TRIALS } from './time-trials.js';
import { CHECKER_TRIALS, WORK_TRIALS } from './work-trials.js';

/** The largest budget of 256 MiB, a few messages in transit, and garbage not yet collected. */
const MAX_RSS_MIB = 1024;

export const LIMIT_TRIALS = {
  ...SIZE_TRIALS,
  ...MEMORY_TRIALS,
  ...MCP_TRIALS,
  ...WORK_TRIALS,
  ...CHECKER_TRIALS,
  ...TIME_TRIALS,
};

/** Throws if the hub does not refuse clearly, or does not go on serving. Resolves to its peak RSS in MiB. */
export async function runTrial(scope: Scope, title: string, limits: Partial<Limits>, engine?: string) {
  const shortened = title in TIME_TRIALS ? { [title]: SHORTENED_MS } : {};
  const hub = await startHub(scope, { engine, env: CAPPED, config: { limits: { ...limits, ...shortened } } });
  discardLog(hub);
  const greeted = hub.dial();
  const inForce = (await greeted.next('welcome')).data.limits;
  await hub.dropClients();
  const trial = LIMIT_TRIALS[title]!(hub, inForce, scope);
  const died = hub.exited.then((status) => {
    assert.equal(status, 0, `The hub died: ${hub.stderr.slice(0, 1000)}`);
    return trial;
  });
  const lastReading = await Promise.race([trial, died]);
  if (!lastReading) assert.equal((await fetch(`${hub.httpUrl}/healthz`)).status, 200);
  const peakMiB = Math.round((lastReading ?? (await probe(hub))).peakRssBytes / MiB);
  assert.ok(peakMiB < MAX_RSS_MIB, `The hub's RSS reached ${peakMiB} MiB.`);
  return peakMiB;
}
