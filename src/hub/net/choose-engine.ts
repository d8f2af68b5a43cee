import { HubError } from '../../protocol/errors.js';
import type { Limits } from '../../protocol/limits.js';
import type { Logger } from '../log/log.js';
import type { Engine, Routes } from './engine.js';
import { createUwsEngine } from './uws.js';

/** uWebSockets.js wherever it loads, unless `wanted` names an engine. */
export async function chooseEngine(
  wanted: Engine['name'] | undefined,
  routes: Routes,
  limits: Limits,
  logger: Logger,
): Promise<Engine> {
  if (wanted !== 'node') {
    try {
      return createUwsEngine(routes, limits);
    } catch {
      const cause = `uWebSockets.js has no binary that loads on ${process.platform}-${process.arch} with Node ${process.version}.`;
      if (wanted)
        throw new HubError(
          'SERVER_ERROR',
          `${cause} Start without the engine setting, or with --engine node.`,
        );
      logger.info(`${cause} The hub uses its portable engine, which does the same more slowly.`);
    }
  }
  const { createNodeEngine } = await import('./node.js');
  return createNodeEngine(routes, limits);
}
