import type { CallObserver } from '../core/call.js';
import type { Logger } from './log.js';

/** Logs that calls happen, and never what they carry: an error's text may quote arguments or results. */
export function callLog(logger: Logger): CallObserver {
  return {
    started({ name, executionId, tool }) {
      logger.debug({ tool: name, executionId, source: tool.source.label }, 'call started');
    },
    ended({ name, executionId, durationMs = 0 }, { failure }) {
      const outcome = failure ? failure.code : 'success';
      logger.info({ tool: name, executionId, durationMs: Math.round(durationMs), outcome }, 'call ended');
    },
  };
}
