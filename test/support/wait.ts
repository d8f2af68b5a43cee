import { setTimeout as delay } from 'node:timers/promises';

/** Generous, since it only matters when a test fails or the machine is busy. */
const PATIENCE_MS = 30_000;

/** Polls until `probe` gives something truthy, and returns that. */
export async function eventually<Value>(
  probe: () => Value | Promise<Value>,
  what = probe.toString(),
  timeoutMs = PATIENCE_MS,
): Promise<NonNullable<Value>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for: ${what}`);
    await delay(10);
  }
}
