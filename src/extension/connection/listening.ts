// What the extension listens for on every connection: numbers that parsing would round, and silence.
import type { HubClient } from '../../protocol/hub-client.js';

const ASK_EVERY_MS = 5000;
/** Closing cancels the running calls, so a short pause or a slow download must not lead to it. */
const GIVE_UP_MS = 90_000;

/** `JSON.stringify` writes what this returns as it is. A browser without it gives revivers no source either. */
const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

function exact(_key: string, value: unknown, { source = '' } = {}): unknown {
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? rawJSON!(source) : value;
}

/** Keeps the digits of integers past 2^53, such as ids, in arguments and results. Call it before other listeners. */
export function keepExactNumbers(client: HubClient): void {
  for (const type of ['tool_execution_started', 'tool_execution_completed'] as const) {
    client.on(type, (data, text) => {
      if (/\d{16}/.test(text)) Object.assign(data, (JSON.parse(text, exact) as { data: object }).data);
    });
  }
}

/**
 * A paused hub leaves its connections open, and a page cannot see pings. So this keeps asking for the status.
 * It counts ticks, not time, since a page that a phone has frozen could not hear an answer.
 */
export function watchSilence(
  client: HubClient,
  report: (verdict: 'connected' | 'silent' | 'gone') => void,
): void {
  let ticksUnanswered = 0;
  const answered = (): void => {
    if (ticksUnanswered > 1) report('connected');
    ticksUnanswered = 0;
  };
  const timer = setInterval(() => {
    if (ticksUnanswered++ === 0) client.request('get_status', {}).then(answered, () => {});
    else report(ticksUnanswered * ASK_EVERY_MS > GIVE_UP_MS ? 'gone' : 'silent');
  }, ASK_EVERY_MS);
  void client.closed.then(() => clearInterval(timer));
}
