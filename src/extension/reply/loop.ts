// One reply: ask the model, run its calls, and ask again, until it answers without any.
import { randomId } from '../../protocol/hub-client.js';
import type { Call, Echo, Outcome, RequestedCall, Round } from './transcript.js';

/** `required` is the one more try after a call that could not be read. */
export type Calling = 'allowed' | 'required' | 'forbidden';

export interface Answer {
  readonly story: string;
  readonly calls: readonly RequestedCall[];
  readonly written?: string | undefined;
  /** What was plainly meant as a call, but could not be read. */
  readonly unreadable?: string | undefined;
  readonly echo?: Echo | undefined;
}

export interface Model {
  /** `onStory` gets the whole story of this round each time it grows. */
  answer(
    rounds: readonly Round[],
    calling: Calling,
    onStory: (story: string) => void,
    signal: AbortSignal,
  ): Promise<Answer>;
  /** Shortens the last round's results to what the model has room to read. */
  fitResults(rounds: readonly Round[]): Promise<void>;
}

export interface ToolResult extends Outcome {
  /** As data URLs. */
  readonly images?: readonly string[] | undefined;
  /** Some tools of other extensions want no answer from the model. */
  readonly endsReply?: boolean | undefined;
}

export interface Tools {
  describe(name: string): Pick<Call, 'tool' | 'title'> & { readonly isReadOnly: boolean };
  /** Never rejects, and ends at once when `signal` aborts. */
  run(call: Call, signal: AbortSignal): Promise<ToolResult>;
}

export interface Transcript {
  /** The loop adds to these, so that they hold all that happened however the reply ends. */
  readonly rounds: Round[];
  storyChanged(): void;
  /** A call has started or ended. The loop waits for this. */
  callsChanged(): void | Promise<void>;
}

export interface ReplyParts {
  readonly model: Model;
  readonly tools: Tools;
  readonly transcript: Transcript;
  readonly signal: AbortSignal;
  /** How many rounds may have calls. */
  readonly maxRounds: number;
}

/** `out of rounds` and `silent` are for the user to hear of. */
export type Ending = 'answered' | 'stopped' | 'out of rounds' | 'silent';

const NOT_RUN = 'The reply was stopped before this call ran.';
const UNREADABLE = 'That call could not be read, so nothing ran. Write it again, as one JSON object.';
const NO_MORE_CALLS = 'No more tools can be called in this reply. Answer with what you have.';
const ANSWER_NOW = 'Now write your reply, without calling a tool.';

export function tell(round: Round, note: string): void {
  round.notes = [...(round.notes ?? []), note];
}

/** Calls in their order, with neighbours that only read put together. */
function batches(calls: readonly Call[], tools: Tools): Call[][] {
  const grouped: Call[][] = [];
  let mayJoin = false;
  for (const call of calls) {
    const { isReadOnly } = tools.describe(call.name);
    if (isReadOnly && mayJoin) grouped.at(-1)!.push(call);
    else grouped.push([call]);
    mayJoin = isReadOnly;
  }
  return grouped;
}

/** Resolves to whether a tool has ended the reply. */
async function runCalls(round: Round, { tools, transcript, signal }: ReplyParts): Promise<boolean> {
  let isEnded = false;
  const images = new Map<Call, readonly string[]>();
  const run = async (call: Call): Promise<void> => {
    const result: ToolResult = signal.aborted
      ? { status: 'stopped', result: NOT_RUN }
      : await tools.run(call, signal);
    const { images: shown = [], endsReply = false, ...outcome } = result;
    Object.assign(call, outcome);
    images.set(call, shown);
    isEnded ||= endsReply;
    await transcript.callsChanged();
  };
  await transcript.callsChanged();
  for (const batch of batches(round.calls, tools)) await Promise.all(batch.map(run));
  round.images = round.calls.flatMap((call) => images.get(call)!);
  return isEnded;
}

/** Rejects if the model fails. */
export async function runReply(parts: ReplyParts): Promise<Ending> {
  const { model, tools, transcript, signal, maxRounds } = parts;
  const { rounds } = transcript;
  const ids = new Set<string>();
  const begin = ({ id: given, name, args }: RequestedCall): Call => {
    const id = given && !ids.has(given) ? given : `call_${randomId()}`;
    ids.add(id);
    const { tool, title } = tools.describe(name);
    return { id, name, tool, title, args, status: 'running', result: '' };
  };
  let calling: Calling = 'allowed';
  let roundsLeft = maxRounds;
  let wasUrged = false;

  while (!signal.aborted) {
    const earlier = [...rounds];
    const round: Round = { story: '', calls: [] };
    rounds.push(round);
    const show = (story: string): void => {
      round.story = story;
      transcript.storyChanged();
    };
    let answer: Answer;
    try {
      answer = await model.answer(earlier, calling, show, signal);
    } catch (error) {
      if (signal.aborted) break;
      throw error;
    }
    show(answer.story);
    if (signal.aborted) break;

    const { calls, unreadable } = answer;
    if (calling === 'forbidden' || (calls.length === 0 && unreadable === undefined)) {
      const hasStory = rounds.some(({ story }) => story.trim());
      if (hasStory || earlier.length === 0) return roundsLeft > 0 ? 'answered' : 'out of rounds';
      if (wasUrged) return 'silent';
      // Some models take the results for their reply, and some call once more though they may not.
      rounds.pop();
      tell(earlier.at(-1)!, ANSWER_NOW);
      wasUrged = true;
      calling = 'forbidden';
      continue;
    }

    Object.assign(round, { written: answer.written, echo: answer.echo });
    if (calls.length > 0) {
      round.calls = calls.map(begin);
      if (await runCalls(round, parts)) return 'answered';
      if (signal.aborted) break;
      await model.fitResults(rounds);
    } else if (calling === 'allowed') {
      tell(round, UNREADABLE);
      calling = 'required';
      continue;
    } else {
      round.calls = [{ ...begin({ name: 'unreadable_call', args: unreadable! }), ...failed(UNREADABLE) }];
    }
    await transcript.callsChanged();
    calling = --roundsLeft > 0 ? 'allowed' : 'forbidden';
    if (calling === 'forbidden') tell(round, NO_MORE_CALLS);
  }
  return 'stopped';
}

export const failed = (result: string): Outcome => ({ status: 'failed', result });
