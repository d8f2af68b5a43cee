import type { CallObserver } from '../core/call.js';
import type { Tool } from '../core/tool.js';
import type { Logger } from './log.js';

const ENDED = 'call ended';

/** Logs that calls happen, and never what they carry: an error's text may quote arguments or results. */
export function callLog(logger: Logger): CallObserver {
  // A child logger serialises its fixed fields once, and this line is a tenth of a small call's cost.
  const successLoggers = new WeakMap<Tool, Logger>();
  const successLogger = (tool: Tool): Logger => {
    let child = successLoggers.get(tool);
    if (!child)
      successLoggers.set(tool, (child = logger.child({ msg: ENDED, tool: tool.name, outcome: 'success' })));
    return child;
  };

  return {
    started({ name, executionId, tool }) {
      logger.debug({ tool: name, executionId, source: tool.source.label }, 'call started');
    },
    ended({ name, executionId, tool, durationMs: exactMs = 0 }, { failure }) {
      const durationMs = Math.round(exactMs);
      if (failure) logger.info({ tool: name, outcome: failure.code, executionId, durationMs }, ENDED);
      else successLogger(tool!).info({ executionId, durationMs });
    },
  };
}
