import * as z from 'zod';
import { MAX_PARSED_VALUES, readJson, type RawFields } from '../../../base/json/read.js';
import type { ErrorCode, Failure } from '../../../protocol/errors.js';
import type { Limits } from '../../../protocol/limits.js';
import {
  executionId,
  REQUEST_SCHEMAS,
  requestId,
  type RequestData,
  type RequestId,
  type RequestType,
} from './requests.js';

export interface Request<Type extends RequestType = RequestType> {
  readonly failure: undefined;
  readonly type: Type;
  readonly data: RequestData<Type>;
}

export interface RequestIds {
  readonly requestId?: RequestId;
  readonly executionId?: string | undefined;
}

/** A message that cannot be taken, with as much of it as was legible. */
export interface BadRequest extends RequestIds {
  readonly failure: Failure;
  readonly type?: unknown;
}

interface Envelope {
  readonly type?: unknown;
  readonly data?: { readonly requestId?: unknown; readonly executionId?: unknown } | null;
}

const PAYLOADS: RawFields = { within: 'data', keys: ['args', 'result', 'schema', 'state', 'params', 'data'] };
/** Compiling costs start-up time, so it is kept for the two messages that every call has. */
const COMPILED = new Set(['execute_tool', 'tool_execution_completed']);
/** Searching this list is faster than a map, which would first have to hash each message's type. */
const KINDS = Object.entries<z.ZodType>(REQUEST_SCHEMAS).map(([type, schema]) => ({
  type,
  schema: COMPILED.has(type) ? z.compile(schema) : schema,
}));
const SHAPE = 'Send {"type": …, "data": {…}} as JSON in a text frame.';

function bad(code: ErrorCode, message: string, { type, data }: Envelope = {}): BadRequest {
  return {
    failure: { code, message },
    type,
    requestId: requestId.safeParse(data?.requestId).data,
    executionId: executionId.safeParse(data?.executionId).data,
  };
}

export function decodeRequest(bytes: Buffer, isBinary: boolean, limits: Limits): Request | BadRequest {
  // Read even when too large, so that the error can name the call that it ends.
  const reading = isBinary ? 'binary' : readJson(bytes, PAYLOADS);
  const envelope: Envelope = typeof reading === 'string' ? {} : (reading.value ?? {});
  if (bytes.length > limits.maxMessageBytes) {
    const message = `The message has ${bytes.length} bytes, and the limit is ${limits.maxMessageBytes}. Send less, or raise limits.maxMessageBytes.`;
    return bad('MESSAGE_TOO_LARGE', message, envelope);
  }
  if (reading === 'too many values') {
    const message = `The message has over ${MAX_PARSED_VALUES} values outside "args", "result", "schema" and "state". Leave them out.`;
    return bad('MESSAGE_TOO_LARGE', message);
  }
  if (typeof reading === 'string') return bad('INVALID_MESSAGE', `The message is ${reading}. ${SHAPE}`);
  if (reading.depth > limits.maxDepth) {
    const message = `The message is nested over ${limits.maxDepth} levels deep. Flatten it, or raise limits.maxDepth.`;
    return bad('INVALID_MESSAGE', message, envelope);
  }

  const kind = KINDS.find(({ type }) => type === envelope.type);
  if (!kind) {
    const message = `The message's "type" is missing or unknown. Use one of: ${Object.keys(REQUEST_SCHEMAS).join(', ')}.`;
    return bad('INVALID_MESSAGE', message, envelope);
  }
  const parsed = kind.schema.safeParse(envelope.data ?? {});
  if (parsed.success) return { failure: undefined, type: kind.type, data: parsed.data } as Request;
  const { path, message } = parsed.error.issues[0]!;
  return bad(
    'INVALID_MESSAGE',
    `Correct "${['data', ...path].join('.')}" and send again. ${message}.`,
    envelope,
  );
}
