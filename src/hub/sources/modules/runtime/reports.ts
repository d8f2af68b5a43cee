// Reports are written synchronously: whatever a module does next, the hub has them.
import { writeSync } from 'node:fs';
import { encodeFrame, REPORTS_FD } from '../frames.js';

let unsent: Buffer[] = [];
let isFlushDue = false;

export function flush(): void {
  if (unsent.length === 0) return;
  const bytes = unsent.length === 1 ? unsent[0]! : Buffer.concat(unsent);
  unsent = [];
  try {
    for (let at = 0; at < bytes.length;) at += writeSync(REPORTS_FD, bytes, at);
  } catch {
    // The hub is gone, and the watchdog is about to notice.
  }
}

function flushAtEndOfTurn(): void {
  isFlushDue = false;
  flush();
}

/** `body` is JSON text, or a value to be made so. It leaves by the end of the turn. */
export function report(kind: number, callId: number = 0, body: string | object = ''): void {
  unsent.push(encodeFrame(kind, callId, typeof body === 'string' ? body : JSON.stringify(body)));
  if (!isFlushDue) setImmediate(flushAtEndOfTurn);
  isFlushDue = true;
}

process.on('exit', flush);
