import pino from 'pino';
import { messageOf } from '../../base/errors.js';
import type { Settings } from '../../home/settings.js';
import { answerNotFound } from '../../hub/doors/health.js';
import { chooseEngine } from '../../hub/net/choose-engine.js';
import type { Engine, Routes } from '../../hub/net/engine.js';
import { Listener } from '../../hub/net/listener.js';
import { CloseCode } from '../../protocol/errors.js';
import { engineFinding, type Finding } from '../doctor/system-checks.js';

const NO_ROUTES: Routes = {
  upgrade: () => ({
    protocol: undefined,
    open(wire) {
      wire.close(CloseCode.TryAgainLater, 'The hub is not running.');
      return undefined;
    },
  }),
  request: answerNotFound,
};

/** Does what a start would do, up to listening for an instant. */
export async function checkStart(settings: Settings): Promise<Finding[]> {
  let engine: Engine;
  try {
    engine = await chooseEngine(settings.engine, NO_ROUTES, settings.limits, pino({ enabled: false }));
  } catch (error) {
    return [
      {
        check: 'engine',
        verdict: 'problem',
        summary: 'The engine does not load.',
        details: [messageOf(error)],
      },
    ];
  }
  const loads = engineFinding(engine.name, settings.engine);
  const listener = new Listener(engine);
  try {
    await listener.moveTo(settings);
    listener.release();
    return [loads, { check: 'port', verdict: 'ok', summary: `Port ${settings.port} is free.` }];
  } catch (error) {
    const details = [messageOf(error), 'The port is set by "port" in config.json, or by --port.'];
    return [loads, { check: 'port', verdict: 'problem', summary: 'The hub could not listen.', details }];
  }
}
