import pino from 'pino';
import type { LogLevel } from '../protocol/messages.js';
import { escapeControls, escapeToOneLine } from '../text/escape-controls.js';
import { LineBuffer } from './line-buffer.js';

export type Logger = pino.Logger;

/** Tells the person at the hub's console something, at any log level. `fields` are for programs that read the log. */
export type Announce = (text: string, fields?: Record<string, unknown>) => void;

export interface Log {
  readonly logger: Logger;
  readonly announce: Announce;
  drain(): Promise<void>;
}

const OPTIONS: pino.LoggerOptions = { base: null, formatters: { level: (level) => ({ level }) } };

async function prettyPrinter(): Promise<(line: string) => string> {
  const { prettyFactory } = (await import('pino-pretty')).default;
  const format = prettyFactory({ singleLine: true, translateTime: 'SYS:HH:MM:ss' });
  const harmless = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? escapeToOneLine(value) : value;
  return (line) => format(JSON.parse(line, harmless));
}

/** JSON lines on stdout, or readable lines when stdout is a terminal. */
export async function openLog(level: LogLevel): Promise<Log> {
  const buffer = new LineBuffer(process.stdout, (droppedBytes) =>
    logger.warn({ droppedBytes }, 'Log lines were dropped, because nothing was reading the log.'),
  );
  const pretty = process.stdout.isTTY ? await prettyPrinter() : undefined;
  const logger = pino(
    { ...OPTIONS, level },
    pretty ? { write: (line) => buffer.write(pretty(line)) } : buffer,
  );
  const announcer = logger.child({}, { level: 'info' });
  const announce: Announce = (text, fields = {}) => {
    if (pretty) buffer.write(`\n${escapeControls(text)}\n`);
    else announcer.info({ ...fields, announcement: true }, text);
    buffer.flush();
  };
  return { logger, announce, drain: () => buffer.drain() };
}
