// The only place where doors, sources and the core are wired together.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { LiveConfig } from '../home/live-config.js';
import { HomeLock } from '../home/running-hub.js';
import { serverEntries } from '../home/servers/read-entries.js';
import { Gate } from './access/gate.js';
import { Pairing } from './access/pairing.js';
import { Proposals } from './access/proposals.js';
import { Token } from './access/token.js';
import { Controls } from './controls.js';
import { CallHistory } from './core/call-history.js';
import { Hub } from './core/hub.js';
import { answerHealth, answerNotFound } from './doors/health.js';
import { McpDoor } from './doors/mcp/door.js';
import { WebSocketDoor } from './doors/ws/door.js';
import { followHome } from './follow-home.js';
import { Listening } from './listening.js';
import { callLog } from './log/call-log.js';
import type { Log } from './log/log.js';
import { chooseEngine } from './net/choose-engine.js';
import type { Routes } from './net/engine.js';
import { OutboxPool } from './net/outbox-pool.js';
import { ArgumentChecker } from './schema/argument-checker.js';
import { McpServers } from './sources/mcp/servers.js';
import { ToolModules } from './sources/modules/tool-modules.js';

export interface Daemon {
  stop(): Promise<void>;
}

/** How long a slow reader may hold up the exit. */
const FAREWELL_MS = 1000;
/** How long a slow module may hold up the first list of tools. */
const FIRST_LIST_WAIT_MS = 3000;

export async function startDaemon(config: LiveConfig, log: Log): Promise<Daemon> {
  const { home } = config;
  const { logger } = log;
  const listening = new Listening(await HomeLock.take(home), log);
  const limits = { ...config.settings.limits };
  const checker = new ArgumentChecker();
  const hub = new Hub(limits, (tool, call) => checker.check(tool, call));
  hub.observe(checker);
  hub.observe(callLog(logger));

  const instanceId = randomUUID();
  const servers = new McpServers({ hub, home, logger, instanceId });
  const { resourcesAndPrompts } = servers;
  const applyServers = (): void => servers.apply(serverEntries(config.file, home));
  config.changed.listen(applyServers);

  const token = new Token(home);
  const proposals = new Proposals(log.announce);
  const pairing = new Pairing(home, token, log);
  const gate = new Gate(token, pairing, () => config.settings.guests);
  const controls = new Controls(config, limits, listening, log);
  const outboxes = new OutboxPool(limits);

  const history = new CallHistory(hub);
  const webSockets = new WebSocketDoor({
    hub,
    history,
    gate,
    pairing,
    proposals,
    controls,
    config,
    servers,
    applyServers,
    resourcesAndPrompts,
    outboxes,
    logger,
  });
  token.rotated.listen(() => webSockets.expel('member', 'The token has been replaced. Pair again.'));
  config.changed.listen(() => {
    if (!config.settings.guests)
      webSockets.expel('guest', 'Guests are switched off. Connect with the token.');
  });

  const allowedOrigins = (): readonly string[] => config.settings.allowedOrigins;
  const mcp = new McpDoor({
    hub,
    servers,
    resourcesAndPrompts,
    token,
    allowedOrigins,
    outboxes,
    logger,
    instanceId,
  });

  const routes: Routes = {
    upgrade: (head) => webSockets.upgrade(head),
    request(exchange) {
      const { path } = exchange.head;
      if (path === '/mcp' || path === '/mcp/') mcp.handle(exchange);
      else if (path === '/healthz') answerHealth(exchange, engine.name);
      else answerNotFound(exchange);
    },
  };
  const engine = await chooseEngine(config.settings.engine, routes, limits, logger);
  await listening.start(engine, config.settings);
  // Only now, so that a hub that finds the port taken has started nothing.
  const modules = new ToolModules({ hub, folder: config.settings.toolsDir, home, logger });
  hub.loadingSources.holdLists(FIRST_LIST_WAIT_MS);
  applyServers();
  pairing.printUnlessPaired();
  const stopWatching = followHome(config, token, logger);

  return {
    async stop() {
      const graceEndsAt = performance.now() + limits.shutdownGraceMs;
      const callsEnded = hub.close();
      stopWatching();
      listening.stop();
      await callsEnded;
      checker.stop();
      await Promise.all([
        servers.stop(),
        modules.stop(Math.max(graceEndsAt - performance.now(), 0)),
        Promise.race([Promise.all([webSockets.close(), mcp.close()]), delay(FAREWELL_MS)]),
      ]);
    },
  };
}
