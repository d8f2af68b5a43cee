import { randomUUID } from 'node:crypto';
import { constants } from 'node:os';
import pino from 'pino';
import { readConfig } from '../../home/config-file.js';
import type { Home } from '../../home/home.js';
import type { ServerEntry } from '../../home/servers/entry.js';
import { Hub } from '../../hub/core/hub.js';
import { McpServers } from '../../hub/sources/mcp/servers.js';
import { DEFAULT_LIMITS } from '../../protocol/limits.js';
import type { ServerReport, ToolSummary } from '../server/report.js';
import { whenStarted } from '../server/wait.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Starts a server in this process just as a hub would, to see whether it works, and stops it again. */
export async function tryOnce(entry: ServerEntry, home: Home): Promise<ServerReport> {
  const hub = new Hub({ ...DEFAULT_LIMITS, ...readConfig(home.config)?.limits }, () => undefined);
  const servers = new McpServers(
    { hub, home, logger: pino({ enabled: false }), instanceId: randomUUID() },
    { remembersLists: false },
  );
  const tools = async (): Promise<ToolSummary[]> =>
    hub.tools.list('member').map(({ name, definition, source }) => ({
      name,
      description: definition.description,
      source: source.label,
    }));
  // Exiting at once could lose a sign-in that is being refreshed.
  const stopAndExit = (signal: NodeJS.Signals): void =>
    void servers.stop().then(() => process.exit(128 + constants.signals[signal]));
  for (const signal of STOP_SIGNALS) process.on(signal, stopAndExit);
  try {
    servers.apply([entry]);
    const running = { list: async () => servers.list(), tools };
    const [report] = await whenStarted(running, [entry.name], { exitsOnSignal: false });
    // Nothing will try again.
    return report!.state === 'retrying' ? { ...report!, state: 'failed', nextTryAt: undefined } : report!;
  } finally {
    await servers.stop();
    for (const signal of STOP_SIGNALS) process.off(signal, stopAndExit);
  }
}
