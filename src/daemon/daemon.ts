// The only place where doors, sources and the core are wired together.
import { setTimeout as delay } from 'node:timers/promises';
import { Gate } from '../access/gate.js';
import { Pairing } from '../access/pairing.js';
import { Token } from '../access/token.js';
import type { LiveConfig } from '../config/live-config.js';
import { CallHistory } from '../core/call-history.js';
import { messageOf } from '../core/failure.js';
import { Hub } from '../core/hub.js';
import { answerHealth, answerNotFound } from '../doors/health.js';
import { WebSocketDoor } from '../doors/ws/door.js';
import { watchFolder } from '../files/watch.js';
import { callLog } from '../log/call-log.js';
import type { Log } from '../log/log.js';
import { chooseEngine } from '../net/choose-engine.js';
import type { Routes } from '../net/engine.js';
import { OutboxPool } from '../net/outbox-pool.js';
import { ArgumentChecker } from '../schema/argument-checker.js';
import { Controls } from './controls.js';

export interface Daemon {
  stop(): Promise<void>;
}

/** How long a slow reader may hold up the exit. */
const FAREWELL_MS = 1000;

export async function startDaemon(config: LiveConfig, log: Log): Promise<Daemon> {
  const { home } = config;
  const { logger } = log;
  const limits = { ...config.settings.limits };
  const checker = new ArgumentChecker();
  const hub = new Hub(limits, (tool, call) => checker.check(tool, call));
  hub.observe(callLog(logger));

  const token = new Token(home);
  const pairing = new Pairing(home, token, log);
  const gate = new Gate(token, pairing, () => config.settings.guests);
  const controls = new Controls(config, limits, log);
  const outboxes = new OutboxPool(limits);

  const history = new CallHistory(hub);
  const webSockets = new WebSocketDoor({ hub, history, gate, pairing, controls, outboxes, logger });
  token.rotated.listen(() => webSockets.expel('member', 'The token has been replaced. Pair again.'));
  config.changed.listen(() => {
    if (!config.settings.guests)
      webSockets.expel('guest', 'Guests are switched off. Connect with the token.');
  });

  const routes: Routes = {
    upgrade: (head) => webSockets.upgrade(head),
    request(exchange) {
      if (exchange.head.path === '/healthz') answerHealth(exchange, engine.name);
      else answerNotFound(exchange);
    },
  };
  // Twice the limit, so that most oversize messages get an error instead of a cut connection.
  const engine = await chooseEngine(config.settings.engine, routes, 2 * limits.maxMessageBytes, logger);
  await controls.listen(engine);
  pairing.printUnlessPaired();

  const watching = watchFolder({
    folder: home.folder,
    wants: (fileName) => fileName === 'config.json' || fileName === 'token',
    onChange() {
      token.refresh();
      try {
        config.reload();
      } catch (error) {
        logger.error({ code: 'INVALID_CONFIG' }, `${messageOf(error)} The hub keeps its last good settings.`);
      }
    },
    onError: (error) =>
      logger.warn(`Cannot watch config.json (${messageOf(error)}). Restart the hub after editing it.`),
  });

  return {
    async stop() {
      const callsEnded = hub.close();
      const stopWatching = await watching;
      await stopWatching();
      controls.stopListening();
      await callsEnded;
      checker.stop();
      await Promise.race([webSockets.close(), delay(FAREWELL_MS)]);
    },
  };
}
