import { randomUUID } from 'node:crypto';
import pino from 'pino';
import { readConfig } from '../../config/config-file.js';
import type { Home } from '../../config/home.js';
import type { ServerEntry } from '../../config/servers/entry.js';
import { Hub } from '../../core/hub.js';
import { DEFAULT_LIMITS } from '../../core/limits.js';
import { McpServers } from '../../sources/mcp/servers.js';
import type { ServerReport, ToolSummary } from './report.js';
import { whenStarted } from './wait.js';

/** Starts a server in this process just as a hub would, to see whether it works, and stops it again. */
export async function tryOnce(entry: ServerEntry, home: Home): Promise<ServerReport> {
  const hub = new Hub({ ...DEFAULT_LIMITS, ...readConfig(home.config)?.limits }, () => undefined);
  const servers = new McpServers({ hub, home, logger: pino({ enabled: false }), instanceId: randomUUID() });
  const tools = async (): Promise<ToolSummary[]> =>
    hub.tools.list('member').map(({ name, definition, source }) => ({
      name,
      description: definition.description,
      source: source.label,
    }));
  try {
    servers.apply([entry]);
    const running = { list: async () => servers.list(), tools };
    const [report] = await whenStarted(running, [entry.name]);
    // Nothing will try again.
    return report!.state === 'retrying' ? { ...report!, state: 'failed', nextTryAt: undefined } : report!;
  } finally {
    await servers.stop();
  }
}
