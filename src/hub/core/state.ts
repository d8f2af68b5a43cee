// A stateful tool's state travels with each call and its answer. The hub keeps none of it.
import type { RawJson } from '../../base/json/raw-json.js';
import { clip } from '../../base/text/clip.js';
import type { Failure } from '../../protocol/errors.js';
import { MAX_DISPLAY_LENGTH, MAX_STATE_BYTES } from '../../protocol/limits.js';
import type { Call, Effects, Outcome } from './call.js';

function tooLarge(state: RawJson, whose: string, remedy: string): Failure | undefined {
  const bytes = Buffer.byteLength(state.source);
  if (bytes <= MAX_STATE_BYTES) return undefined;
  const message = `${whose} has ${bytes} bytes, and the limit is ${MAX_STATE_BYTES / 1024} KiB. ${remedy}`;
  return { code: 'MESSAGE_TOO_LARGE', message };
}

/** Why a stateful tool cannot take this call, if it cannot. */
export function stateRefusal({ name, request: { state } }: Call): Failure | undefined {
  if (state?.isObject) return tooLarge(state, `The state sent to "${name}"`, 'Send a smaller one.');
  const message = `"${name}" is stateful: its caller keeps its state, and sends it with each call as a JSON object, {} at first. Call it from a SillyTavern chat, or with "mcp-hub call --state FILE".`;
  return { code: 'INVALID_ARGUMENTS', message };
}

/** The state that a stateful tool's call carries to it. Any other tool gets none. */
export function stateFor({ tool, request }: Call): RawJson | undefined {
  return tool?.definition.stateful ? request.state : undefined;
}

function returnedStateProblem({ name }: Call, state: RawJson): Failure | undefined {
  if (state.isObject) {
    return tooLarge(state, `The new state of "${name}"`, 'Nothing was changed. Remove something from it.');
  }
  const message = `"${name}" returned a state that is not a JSON object, so nothing was changed. Correct the tool.`;
  return { code: 'TOOL_EXECUTION_FAILED', message };
}

/** How a call ends whose tool has answered with more than a result, or is stateful. */
export function outcomeWith(call: Call, result: RawJson, given: Effects = {}): Outcome {
  const sent = stateFor(call);
  const state = sent && given.state && !given.state.isNull ? given.state : sent;
  const failure = state && returnedStateProblem(call, state);
  if (failure) return { failure };
  const display = given.display && clip(given.display, MAX_DISPLAY_LENGTH).replace(/\s+/g, ' ').trim();
  return { failure, result, effects: { state, display, pin: given.pin } };
}
