import { Writable } from 'node:stream';
import { Worker } from 'node:worker_threads';
import pino from 'pino';
import { packagePath } from '../../base/package.js';
import type { LogLevel } from '../../protocol/messages.js';
import { LineBuffer } from './line-buffer.js';

export type Logger = pino.Logger;

/** Tells the person at the hub's console something, at any log level. `fields` are for programs that read the log. */
export type Announce = (text: string, fields?: Record<string, unknown>) => void;

export interface Log {
  readonly logger: Logger;
  readonly announce: Announce;
  drain(): Promise<void>;
}

function terminalOutput(): Writable {
  const thread = new Worker(packagePath('dist/terminal-thread.js'));
  thread.unref();
  return new Writable({
    decodeStrings: false,
    write(lines: string, _encoding, done) {
      thread.once('message', () => done()).postMessage(lines);
    },
  });
}

/** JSON lines on stdout, or readable lines when stdout is a terminal. */
export function openLog(level: LogLevel): Log {
  const buffer = new LineBuffer(process.stdout.isTTY ? terminalOutput() : process.stdout, (droppedBytes) =>
    logger.warn({ droppedBytes }, 'Log lines were dropped, because nothing was reading the log.'),
  );
  const logger = pino({ level, base: null, formatters: { level: (label) => ({ level: label }) } }, buffer);
  const announcer = logger.child({ announcement: true }, { level: 'info' });
  const announce: Announce = (text, fields = {}) => {
    announcer.info(fields, text);
    buffer.flush();
  };
  return { logger, announce, drain: () => buffer.drain() };
}
