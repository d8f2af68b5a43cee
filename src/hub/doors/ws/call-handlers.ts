import { RawJson } from '../../../base/json/raw-json.js';
import { HubError } from '../../../protocol/errors.js';
import { withoutOthersPrefix } from '../../../protocol/messages.js';
import type { Hub } from '../../core/hub.js';
import type { Handlers } from './handlers.js';
import { OwnIds } from './own-ids.js';

type CallerRequest = 'execute_tool' | 'cancel_execution' | 'input_response';
type ProviderAnswer =
  `tool_execution_${'completed' | 'failed' | 'status' | 'log'}` | 'input_request' | 'input_cancelled';

const textOnly = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

export function callHandlers(hub: Hub): Handlers<CallerRequest | ProviderAnswer> {
  return {
    execute_tool(connection, data) {
      const { executionId, name, toolName, args, timeoutMs, revision, requestId, context, state } = data;
      connection.ownIds ??= new OwnIds();
      const chosenName = name ?? toolName;
      if (typeof chosenName !== 'string' || chosenName !== (toolName ?? chosenName)) {
        throw new HubError('INVALID_MESSAGE', 'Name one tool, in "data.name" or in "data.toolName".');
      }
      // A failure under this id would read as the end of the sender's running call.
      if (hub.pending.get(executionId)?.caller === connection) {
        const message =
          'Your call with this executionId is still running. Use a new random id for each call.';
        throw new HubError('DUPLICATE_EXECUTION', message);
      }
      hub.call(connection, {
        executionId,
        name: chosenName,
        args: !args || args.isNull ? RawJson.EMPTY_OBJECT : args,
        timeoutMs: timeoutMs ?? undefined,
        revision: revision ?? undefined,
        requestId: requestId ?? undefined,
        context: context ?? undefined,
        state,
        respondent: connection.interview.respondent(data),
      });
    },

    input_response({ interview }, { executionId, inputId, result, error }) {
      interview.answered(executionId, String(inputId), result, error?.message);
    },

    input_request({ provider }, { executionId, inputId, method, params = RawJson.EMPTY_OBJECT }) {
      return provider.ask(executionId, inputId, { method, params });
    },

    input_cancelled({ provider }, { executionId, inputId }) {
      provider.withdraw(executionId, inputId);
    },

    tool_execution_log({ provider }, { executionId, level, logger, data }) {
      const call = provider.callFor(executionId);
      if (call) hub.conversation(call).log({ level, logger: logger ?? undefined, data });
    },

    cancel_execution(connection, { executionId }) {
      const call = hub.pending.get(executionId) ?? hub.pending.get(withoutOthersPrefix(executionId));
      // A cancel often crosses the call's ending on the wire, and another client may have used the id since.
      if (!call || (call.caller !== connection && connection.ownIds?.hasJustEnded(executionId))) return;
      if (call.caller !== connection && connection.role !== 'member') {
        throw new HubError(
          'UNAUTHORIZED',
          'Only its caller or a member may cancel a call. Connect with the token.',
        );
      }
      hub.cancel(call);
    },

    tool_execution_completed({ provider }, { executionId, result, state, display, pin }) {
      const call = provider.takeAnswered(executionId);
      if (!call) return;
      const hasEffects = state !== undefined || display !== undefined || pin !== undefined;
      const effects = hasEffects ? { state, display: textOnly(display), pin: textOnly(pin) } : undefined;
      hub.complete(call, result ?? RawJson.NULL, effects);
    },

    tool_execution_failed({ provider }, { executionId, error }) {
      const call = provider.takeAnswered(executionId);
      const message =
        error?.message || 'The tool failed and gave no reason. Look at the output of its provider.';
      if (call) hub.fail(call, { code: 'TOOL_EXECUTION_FAILED', message, toolCode: error?.code });
    },

    tool_execution_status({ provider }, { executionId, status, message, progress, total }) {
      // Only an answer ends a call; the final statuses are the hub's to send.
      const call = status === 'running' ? provider.callFor(executionId) : undefined;
      if (!call) return;
      hub.progress(call, {
        message: message ?? undefined,
        progress: progress ?? undefined,
        total: total ?? undefined,
      });
    },
  };
}
