// What the hub and a module's process say to each other, and how it is cut into frames.
import type { Text } from '../../../base/json/raw-json.js';
import type { Limits } from '../../../protocol/limits.js';

/** The process's pipes. Its standard streams lead nowhere, since what a module prints may hold arguments. */
export const ORDERS_FD = 3;
export const REPORTS_FD = 4;
/** Carries nothing. It closes when the hub is gone, however that came about. */
export const LIFELINE_FD = 5;
/** Gets a byte before the process is ended for using too much memory. On Windows its status does not tell. */
export const OUT_OF_MEMORY_FD = 6;

/** From the hub. */
export const Order = {
  load: 0,
  call: 1,
  abort: 2,
  ping: 3,
  /** The context and state of the call that follows, if it has either. */
  story: 4,
  /** The body is `{number, result}`, for the `question` of that number. */
  answer: 5,
} as const;

/** From the process. */
export const Report = {
  loaded: 0,
  unusable: 1,
  /** Written before `execute` runs, so a call without it has certainly not run. */
  began: 2,
  /** The event loop turns. Follows a `began` whose call takes a while. */
  responsive: 3,
  progress: 4,
  completed: 5,
  failed: 6,
  /** Something threw outside any `execute`. The body is an `UncaughtError`. */
  uncaught: 7,
  pong: 8,
  /** An aborted call has returned or thrown, or will never begin. */
  finishedAborted: 9,
  /** The body is `{number, params}`. Each gets one `answer`. */
  question: 10,
  log: 11,
} as const;

export interface LoadOrder {
  readonly file: string;
  /** The file as it was read, so that every process of one version runs the same code. */
  readonly source: string;
  readonly limits: Limits;
  /** Whether `loaded` is to carry the checked `Description`. */
  readonly describe: boolean;
}

export interface Description {
  readonly name: string;
  readonly description: string;
  readonly schemaText: string;
  readonly timeoutMs: number | undefined;
  readonly stateful: true | undefined;
}

export interface UncaughtError {
  readonly text: string;
  /** In the module's own file. */
  readonly line: string | undefined;
}

export type OnFrame = (kind: number, callId: number, body: Buffer) => void;

/** The body's length (4 bytes), the kind (1) and the call's id (6). */
const HEADER_BYTES = 11;

export function encodeFrame(kind: number, callId: number = 0, body: Text = ''): Buffer {
  const length = Buffer.byteLength(body);
  const frame = Buffer.allocUnsafe(HEADER_BYTES + length);
  frame.writeUInt32LE(length, 0);
  frame[4] = kind;
  frame.writeUIntLE(callId, 5, 6);
  if (typeof body === 'string') frame.write(body, HEADER_BYTES);
  else body.copy(frame, HEADER_BYTES);
  return frame;
}

/** Returns the listener for a stream's chunks. */
export function frameReader(onFrame: OnFrame): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = HEADER_BYTES;
  return (chunk) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    const bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    let at = 0;
    for (;;) {
      held = bytes.length - at;
      needed = HEADER_BYTES + (held < HEADER_BYTES ? 0 : bytes.readUInt32LE(at));
      if (held < needed) break;
      onFrame(bytes[at + 4]!, bytes.readUIntLE(at + 5, 6), bytes.subarray(at + HEADER_BYTES, at + needed));
      at += needed;
    }
    chunks = held > 0 ? [bytes.subarray(at)] : [];
  };
}
