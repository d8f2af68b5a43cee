// What clients may send: one zod schema for the `data` of each message type.
import * as z from 'zod';
import { RawJson } from '../../../base/json/raw-json.js';
import { BROADCAST_TYPES } from '../../../protocol/messages.js';
import { ASKABLE, LINE_LEVELS } from '../../../protocol/questions.js';

/** Ids and names are repeated in replies and logs, so they are kept short. */
const MAX_LABEL_LENGTH = 1024;
/** Far more than a person can check on the console, and little enough to parse at once. */
const MAX_PASTED_LENGTH = 64_000;
const label = z.string().max(MAX_LABEL_LENGTH);

export const executionId = label.min(1);
export const requestId = z.union([
  label,
  // A larger one would come back altered.
  z.number().refine((id) => Math.abs(id) <= Number.MAX_SAFE_INTEGER, 'Too big: send it as a string'),
]);

const payload = z.instanceof(RawJson, { error: 'Missing: expected a JSON value' });
const timeoutMs = z.number().positive().nullish();
const base = { requestId: requestId.nullish() };
const nothing = z.object(base);
const named = z.object({ ...base, name: label });

const wishes = { canAsk: z.array(z.enum(ASKABLE)).nullish(), logLevel: z.enum(LINE_LEVELS).nullish() };
/** The questions of a prompt or a resource come under this id. */
const asking = { ...base, ...wishes, executionId: executionId.optional() };

const storyContext = z.object({
  chatId: label.optional(),
  characterId: label.optional(),
  characterName: label.optional(),
  userName: label.optional(),
});

/** A provider's failure must end the call however it is worded. */
const toolError = z
  .union([
    z.string().transform((message) => ({ message, code: undefined })),
    z.object({
      message: z.string().optional().catch(undefined),
      code: requestId.optional().catch(undefined),
    }),
  ])
  .optional()
  .catch(undefined);

export const REQUEST_SCHEMAS = {
  register_tool: z.object({
    ...base,
    name: z.string(),
    schema: payload,
    description: z.string().nullish(),
    stateful: z.boolean().nullish(),
    timeoutMs,
  }),
  unregister_tool: named,
  list_tools: nothing,
  subscribe: z.object({ ...base, events: z.array(z.enum(BROADCAST_TYPES)) }),

  execute_tool: z.object({
    ...base,
    executionId,
    name: label.nullish(),
    toolName: label.nullish(),
    args: payload.optional(),
    timeoutMs,
    revision: label.nullish(),
    ...wishes,
    context: storyContext.nullish(),
    state: payload.optional(),
  }),
  cancel_execution: z.object({ ...base, executionId }),
  tool_execution_completed: z.object({
    executionId,
    result: payload.optional(),
    state: payload.optional(),
    // Checked by the handler, since an answer must end its call however it is worded.
    display: z.unknown().optional(),
    pin: z.unknown().optional(),
  }),
  tool_execution_failed: z.object({ executionId, error: toolError }),
  tool_execution_status: z.object({
    executionId,
    status: z.enum(['running', 'success', 'failed']).default('running'),
    message: z.string().nullish(),
    progress: z.number().nullish(),
    total: z.number().nullish(),
  }),
  tool_execution_log: z.object({
    executionId,
    level: z.enum(LINE_LEVELS).default('info'),
    logger: label.nullish(),
    data: payload,
  }),
  input_request: z.object({ executionId, inputId: requestId, method: label, params: payload.optional() }),
  input_cancelled: z.object({ executionId, inputId: requestId }),
  input_response: z.object({ executionId, inputId: requestId, result: payload.optional(), error: toolError }),

  get_status: nothing,
  list_calls: nothing,
  change_settings: z.object({ ...base, port: z.number().optional(), logLevel: label.optional() }),
  create_pairing_code: nothing,

  list_servers: nothing,
  enable_server: named,
  disable_server: named,
  restart_server: named,
  warm_server: named,
  remove_server: named,
  propose_server: z.object({ ...base, config: z.string().max(MAX_PASTED_LENGTH) }),
  confirm_server: z.object({ ...base, proposalId: label, code: label }),
  list_resources: nothing,
  read_resource: z.object({ ...asking, uri: z.string(), server: label.nullish() }),
  list_prompts: nothing,
  get_prompt: z.object({ ...asking, name: label, args: payload.optional() }),
};

export type RequestType = keyof typeof REQUEST_SCHEMAS;
export type RequestData<Type extends RequestType> = z.output<(typeof REQUEST_SCHEMAS)[Type]>;
export type RequestId = z.output<typeof requestId> | null | undefined;
