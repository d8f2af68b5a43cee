import { clip } from '../base/text/clip.js';
import { escapeToOneLine } from '../base/text/escape-controls.js';
import type { HubClient } from '../protocol/hub-client.js';
import { DEFAULT_BROADCASTS, type HubMessages } from '../protocol/messages.js';
import { CommandError } from './command-error.js';
import { withHub } from './connect.js';
import type { ClientOptions } from './options.js';
import { print } from './output.js';

const MAX_DETAIL_LENGTH = 200;

const ofCall = ({ executionId }: { executionId: string }, text: string): string =>
  `[${executionId.slice(0, 8)}] ${text}`;

/** Undefined for a status that only repeats the message before it. */
const DESCRIPTIONS = {
  tool_registered: ({ name, source }) => `tool added or changed: ${name} (${source})`,
  tool_unregistered: ({ name }) => `tool removed: ${name}`,
  tool_execution_started: (call) => ofCall(call, `started ${call.name} ${JSON.stringify(call.args)}`),
  tool_execution_status: (call) => (call.status === 'running' ? ofCall(call, call.message) : undefined),
  tool_execution_completed: (call) => ofCall(call, `completed ${JSON.stringify(call.result)}`),
  tool_execution_failed: (call) => ofCall(call, `failed ${call.error.code}: ${call.error.message}`),
} satisfies {
  [Type in (typeof DEFAULT_BROADCASTS)[number]]: (data: HubMessages[Type]) => string | undefined;
};

function printEvent(description: string | undefined): void {
  if (description === undefined) return;
  print(`${new Date().toTimeString().slice(0, 8)} ${escapeToOneLine(clip(description, MAX_DETAIL_LENGTH))}`);
}

async function follow(client: HubClient, asJson: boolean): Promise<void> {
  for (const type of DEFAULT_BROADCASTS) {
    client.on(type, (data, text) =>
      asJson ? print(text.replace(/[\r\n]/g, '')) : printEvent(DESCRIPTIONS[type](data as never)),
    );
  }
  await client.request('subscribe', { events: DEFAULT_BROADCASTS });
  console.error('Watching the hub. Ctrl+C stops.');
  const stopped = new Promise<undefined>((resolve) => process.once('SIGINT', () => resolve(undefined)));
  const closure = await Promise.race([client.closed, stopped]);
  if (!closure) return;
  throw new CommandError(
    `${closure.reason || 'The connection to the hub was lost.'} Run "mcp-hub watch" again once it is back.`,
  );
}

export function watch(options: ClientOptions): Promise<void> {
  return withHub(options, (client) => follow(client, options.json ?? false));
}
