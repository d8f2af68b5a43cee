import { escapeControls, escapeToOneLine } from '../base/text/escape-controls.js';

/** One line of the hub's JSON log. */
export type LogRecord = { readonly msg: string } & Readonly<Record<string, unknown>>;

/** Marks each line, since the console is SillyTavern's. */
export function say(text: string): void {
  console.log(escapeControls(text).replace(/^/gm, '[mcp-hub] '));
}

export function readRecord(line: string): LogRecord {
  try {
    const record = JSON.parse(line) as LogRecord;
    return typeof record.msg === 'string' ? record : { msg: line };
  } catch {
    return { msg: line };
  }
}

/** Only the hub's own announcements may span lines, so that no server's output can pass for one. */
export function show({ msg, level, time: _time, announcement, ...fields }: LogRecord): void {
  if (announcement === true) return say(msg);
  const label = typeof level === 'string' ? `${level}: ` : '';
  const details = Object.keys(fields).length > 0 ? ` ${JSON.stringify(fields)}` : '';
  say(escapeToOneLine(label + msg + details));
}
