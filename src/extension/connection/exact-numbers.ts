import type { HubClient } from '../../protocol/hub-client.js';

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
