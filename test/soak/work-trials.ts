// The limits on what one message, check or module may use up.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { TestHub } from '../support/hub.js';
import { BareClient } from '../support/mcp.js';
import { MiB } from './probe.js';
import { addModule, assertRefusal, padded, range, type Trial } from './trial.js';

const MAX_VALUES = 500_000;

/** Calls a tool whose check doubles at each of 60 levels. Resolves to whether the checker's process lived on. */
async function explodeCheck(hub: TestHub, combinator: string, leaf: object, args: object, description = '') {
  const level = (index: number) => ({ $ref: `#/$defs/${index}` });
  const levels = range(60).map((index) => [index, { [combinator]: [level(index + 1), level(index + 1)] }]);
  const $defs = { ...Object.fromEntries(levels), 60: leaf };
  const [provider, caller] = [await hub.member([]), await hub.member([])];
  await provider.provide('costly', () => 'ran', { schema: { description, $defs, ...level(0) } });
  await provider.provide('tree', () => 'ran', { schema: { properties: { child: { $ref: '#' } } } });
  const checker = async () => {
    assert.equal((await caller.call('tree')).result, 'ran');
    return readFileSync(`/proc/${hub.process.pid}/task/${hub.process.pid}/children`, 'utf8');
  };
  const before = await checker();
  const { error } = await caller.call('costly', args);
  assert.equal(error?.code, 'INVALID_ARGUMENTS');
  assert.match(error.message, /too much time or memory/);
  return (await checker()) === before;
}

/** No setting makes these two shorter than several seconds. They need Linux. */
export const CHECKER_TRIALS: Record<string, Trial> = {
  async 'the time for checking arguments'(hub) {
    assert.ok(await explodeCheck(hub, 'allOf', { type: 'object' }, {}), 'The checker died instead.');
  },

  // Each failed branch keeps its errors, and large arguments and a large schema buy the time to fill the heap with them.
  async 'the memory for checking arguments'(hub, limits) {
    const args = padded(limits.maxMessageBytes - 1000);
    const description = 'x'.repeat(limits.maxSchemaBytes - 10_000);
    assert.ok(
      !(await explodeCheck(hub, 'anyOf', { type: 'null' }, args, description)),
      'The time ran out instead.',
    );
  },
};

export const WORK_TRIALS: Record<string, Trial> = {
  async 'the values outside the arguments'(hub, limits, scope) {
    const [caller, client] = [await hub.member([]), new BareClient(scope, hub)];
    const members = (count: number) => Array(count).fill('"a":0').join();
    const fitting = members(MAX_VALUES - 10);
    const past = [members(MAX_VALUES), members(Math.floor(limits.maxMessageBytes / 6) - 100)];
    caller.socket.send(`{"type":"list_tools","data":{${fitting}}}`);
    assert.equal((await caller.next(() => true)).type, 'tools');
    for (const fields of past) {
      caller.socket.send(`{"type":"list_tools","data":{${fields}}}`);
      assert.match((await caller.next('error')).error!.message, /over 500000 values/);
      const { text } = await client.post(`{"jsonrpc":"2.0","id":1,"method":"ping","params":{${fields}}}`);
      assert.match(text, /over 500000 values/);
    }
  },

  async maxModuleMemoryBytes(hub, limits) {
    const fill = `async ({ kind, pieces }) => {
      const held = [];
      while (held.length < pieces) held.push(kind === 'heap' ? Array(${MiB / 8}).fill(0.5) : Buffer.alloc(${MiB}, 1));
      if (pieces > 1) await new Promise((resolve) => setTimeout(resolve, 20000));
      return held.length;
    }`;
    const caller = await addModule(hub, 'fill', fill);
    for (const kind of ['heap', 'buffers']) {
      const { error } = await caller.call('fill', { kind, pieces: limits.maxModuleMemoryBytes / MiB });
      assertRefusal(error, 'TOOL_EXECUTION_FAILED', 'maxModuleMemoryBytes');
      assert.equal((await caller.call('fill', { kind, pieces: 1 })).result, 1);
    }
  },
};
