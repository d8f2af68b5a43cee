// The hub's messages as text. Those that carry a payload are put together around its original text.
import type { RawJson, Text } from '../../../base/json/raw-json.js';
import { isObject } from '../../../base/json/values.js';
import type { ErrorCode, Failure } from '../../../protocol/errors.js';
import type { HubMessages, Progress } from '../../../protocol/messages.js';
import type { Call, Outcome } from '../../core/call.js';
import { stateFor } from '../../core/state.js';
import type { Tool } from '../../core/tool.js';
import type { ToolDefinition } from '../../core/definition.js';
import type { RequestIds } from './decode.js';
import type { RequestId } from './requests.js';

const STATUS_CODES: Partial<Record<ErrorCode, string>> = {
  TOOL_NOT_FOUND: 'ERROR_100',
  INVALID_ARGUMENTS: 'ERROR_101',
  TIMEOUT: 'ERROR_102',
};

/** `text` as it stands between quotes. Ids seldom need escaping, and the test is cheaper than that. */
const escaped = (text: string): string => (/[^\w.:-]/.test(text) ? JSON.stringify(text).slice(1, -1) : text);

/** Written out whole, since joining them from pieces would cost time on every call. */
const OPENINGS = {
  execute_tool: '{"type":"execute_tool","data":{"executionId":"',
  tool_execution_started: '{"type":"tool_execution_started","data":{"executionId":"',
};

/** The end of a message's `data`. */
const closing = (requestId?: RequestId): string =>
  requestId === undefined || requestId === null ? '}}' : `,"requestId":${JSON.stringify(requestId)}}}`;

export function encode<Type extends keyof HubMessages>(
  type: Type,
  data: HubMessages[Type],
  requestId?: RequestId,
): string {
  return JSON.stringify({
    type,
    data: requestId === undefined || requestId === null ? data : { ...data, requestId },
  });
}

export function encodeError({ code, message }: Failure, { requestId, executionId }: RequestIds): string {
  return JSON.stringify({
    type: 'error',
    error: { code, message },
    data: { requestId: requestId ?? undefined, executionId },
  });
}

function serverToolFields({ listedName, mcpFields }: ToolDefinition): string {
  if (listedName === undefined) return '';
  const isReadOnly = isObject(mcpFields?.annotations) && mcpFields.annotations.readOnlyHint === true;
  return `,"title":"${escaped(listedName)}"${isReadOnly ? ',"readOnly":true' : ''}`;
}

function toolFields({ name, definition, source, revision }: Tool): string {
  const { description, schema, stateful } = definition;
  return `"name":"${escaped(name)}","description":${JSON.stringify(description)},"source":"${escaped(source.label)}","revision":"${revision}"${serverToolFields(definition)}${stateful ? ',"stateful":true' : ''},"schema":${schema.text()}`;
}

export function encodeTool(tool: Tool, requestId?: RequestId): string {
  return `{"type":"tool_registered","data":{${toolFields(tool)}${closing(requestId)}`;
}

/** Each tool's entry in a list, with a comma before it. Copying these takes a fraction of writing them again. */
const listEntries = new WeakMap<Tool, Buffer>();

function listEntry(tool: Tool): Buffer {
  let entry = listEntries.get(tool);
  if (!entry) listEntries.set(tool, (entry = Buffer.from(`,{${toolFields(tool)}}`)));
  return entry;
}

export function encodeTools(tools: readonly Tool[], requestId: RequestId): Buffer {
  return Buffer.concat([
    Buffer.from('{"type":"tools","data":{"tools":['),
    ...tools.map((tool, index) => (index === 0 ? listEntry(tool).subarray(1) : listEntry(tool))),
    Buffer.from(`]${closing(requestId)}`),
  ]);
}

/** Further members of `data`, each with a comma before it. */
function privateFields(state: RawJson | undefined, others: object): string {
  const fields = JSON.stringify(others).slice(1, -1);
  return `${state ? `,"state":${state.text()}` : ''}${fields && `,${fields}`}`;
}

export function encodeCall(type: keyof typeof OPENINGS, executionId: string, call: Call): Text {
  const opening = `${OPENINGS[type]}${escaped(executionId)}","name":"${escaped(call.name)}","args":`;
  const { context, state } = call.request;
  if (type !== 'execute_tool' || (!context && !state)) return call.args.between(opening, '}}');
  return call.args.between(opening, `${privateFields(stateFor(call), { context })}}}`);
}

/** As `encodeEnding`, with what only the caller may see. */
export function encodeOwnEnding({ executionId, request }: Call, outcome: Outcome): Text {
  if (outcome.failure || !outcome.effects) return encodeEnding(executionId, outcome, request.requestId);
  const { state, ...texts } = outcome.effects;
  return encodeEnding(executionId, outcome, request.requestId, privateFields(state, texts));
}

export function encodeEnding(
  executionId: string,
  { failure, result }: Outcome,
  requestId?: RequestId,
  moreFields: string = '',
): Text {
  if (failure) {
    const error = { code: failure.toolCode ?? failure.code, message: failure.message };
    return encode('tool_execution_failed', { executionId, error }, requestId);
  }
  const opening = `{"type":"tool_execution_completed","data":{"executionId":"${escaped(executionId)}","result":`;
  return result.between(opening, moreFields + closing(requestId));
}

const fixedStatus = (executionId: string, fields: string): string =>
  `{"type":"tool_execution_status","data":{"executionId":"${escaped(executionId)}${fields}`;

export function encodeRunningStatus(executionId: string): string {
  return fixedStatus(executionId, '","status":"running","message":"The tool is running."}}');
}

export function encodeFinalStatus(executionId: string, failure: Failure | undefined): string {
  if (!failure) return fixedStatus(executionId, '","status":"success","message":"The tool finished."}}');
  const code = STATUS_CODES[failure.code] ?? 'ERROR_103';
  return encode('tool_execution_status', { executionId, status: 'failed', message: failure.message, code });
}

export function encodeProgress(executionId: string, { message = '', progress, total }: Progress): string {
  return encode('tool_execution_status', { executionId, status: 'running', message, progress, total });
}
