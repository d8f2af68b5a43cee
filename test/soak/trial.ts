// What the trials of the limits share.
import assert from 'node:assert/strict';
import type { Limits } from '../../src/protocol/limits.js';
import type { Scope, TestHub } from '../support/hub.js';
import { moduleSource, writeFiles } from '../support/modules.js';
import type { Peer } from '../support/peer.js';
import { eventually } from '../support/wait.js';
import type { Reading } from './probe.js';

/** One that ends the hub resolves to its last reading. */
export type Trial = (hub: TestHub, limits: Limits, scope: Scope) => Promise<Reading | void>;

export const range = (length: number) => Array.from({ length }, (_, index) => index);
export const padded = (bytes: number) => ({ text: 'x'.repeat(bytes) });

export function assertRefusal(
  error: { code: string; message: string } | undefined,
  code: string,
  limit: string,
) {
  assert.equal(error?.code, code);
  assert.match(error.message, new RegExp(`limits\\.${limit}`));
}

/** A provider of the tool `sink`, which reads its calls and never answers. */
export async function openSink(hub: TestHub) {
  const provider = await hub.member([]);
  await provider.provide('sink', undefined, { timeoutMs: 600_000 });
  provider.socket.removeAllListeners('message');
}

/** Resolves to the first refusal, if there was one. */
export async function startCalls(caller: Peer, prefix: string, count: number, args: object = {}) {
  for (const n of range(count))
    caller.send('execute_tool', { executionId: `${prefix}-${n}`, name: 'sink', args });
  return (await caller.takeAll()).find(({ type }) => type === 'tool_execution_failed')?.data.error;
}

/** Resolves to a client that can call the module. */
export async function addModule(hub: TestHub, name: string, execute: string) {
  writeFiles(hub.home, { [`tools/${name}.js`]: moduleSource(name, execute) });
  const caller = await hub.member([]);
  await eventually(async () => (await caller.toolNames()).includes(name), 'the module to load');
  return caller;
}
