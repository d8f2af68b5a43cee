import type { CalledTool, CallObserver } from '../core/call.js';
import type { Logger } from './log.js';

const ENDED = 'call ended';

/** An error's class and where it was thrown, without its message. */
function originOf(error: unknown): string {
  if (!(error instanceof Error)) return typeof error;
  const frames = error.stack?.split('\n').slice(error.message.split('\n').length) ?? [];
  return [error.name, ...frames].join('\n');
}

/** Logs that calls happen, and never what they carry: an error's text may quote arguments or results. */
export function callLog(logger: Logger): CallObserver {
  // A child logger serialises its fixed fields once, and this line is a tenth of a small call's cost.
  const successLoggers = new WeakMap<CalledTool, Logger>();
  const successLogger = (tool: CalledTool): Logger => {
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
    faulted({ name, executionId }, error) {
      const message = 'The hub failed while it handled a call. Please report this line.';
      logger.error({ tool: name, executionId, thrown: originOf(error) }, message);
    },
  };
}
