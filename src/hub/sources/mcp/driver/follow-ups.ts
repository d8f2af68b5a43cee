// The answers that are not yet the end: a request for input, a link to open first, or a task.
import { setTimeout as delay } from 'node:timers/promises';
import { membersOf, objectOf, stringIn, type RawMembers } from '../../../../base/json/members.js';
import { RawJson } from '../../../../base/json/raw-json.js';
import { isObject } from '../../../../base/json/values.js';
import { HubError } from '../../../../protocol/errors.js';
import { ELICITATION } from '../../../../protocol/questions.js';
import type { Question } from '../../../core/conversation.js';
import { mayHaveValue, questionOf, type Answerer } from '../answers.js';
import type { Errand } from './errand.js';

const URL_REQUIRED = -32042;
/** A person who has opened a link may not be done with it yet, and is then asked again. */
const MAX_LINK_ROUNDS = 5;
const ASK_AGAIN_MS = 250;
const POLL_MS = { least: 100, usual: 1000, most: 60_000 };

export interface Answer {
  readonly result?: RawJson | undefined;
  readonly error?: unknown;
}

/** An errand that is under way. */
export interface Flight {
  readonly errand: Errand;
  /** Its server speaks the 2026 era. */
  readonly isModern: boolean;
  /** It is sent as a task of the 2025 era. */
  readonly isTask: boolean;
  /** Set while its task runs. */
  taskId: string | undefined;
}

/** `more` are further members of `params`, each with a comma before it. */
interface Requests {
  readonly server: Answerer;
  readonly again: (more: string) => Promise<Answer>;
  readonly aboutTask: (method: string, more?: string) => Promise<Answer>;
}

const wait = (ms: number): Promise<void> => delay(ms, undefined, { ref: false });
const member = (key: string, value: RawJson | undefined): string =>
  value && !value.isNull ? `,"${key}":${value.onOneLine().text()}` : '';

function linksIn(error: unknown): unknown[] {
  const data = isObject(error) && error.code === URL_REQUIRED ? error.data : undefined;
  return isObject(data) && Array.isArray(data.elicitations) ? data.elicitations : [];
}

/** True is certain, and cheap to find. */
export function isFinal({ isModern, isTask }: Flight, { result, error }: Answer): boolean {
  if (!result || error) return linksIn(error).length === 0;
  return !isTask && !(isModern && mayHaveValue(result, '"resultType"', /^\s*:\s*"(?!complete")/));
}

/** Puts all the questions or none, and resolves to the answers by their keys. */
async function askAll({ conversation }: Errand, questions: Question[]): Promise<RawMembers> {
  const refusal = questions.map((question) => conversation.refusal(question)).find(Boolean);
  if (refusal) throw refusal;
  const answers = await Promise.all(questions.map((question) => conversation.ask(question)));
  return Object.fromEntries(questions.map(({ key }, index) => [key!, answers[index]]));
}

function questionsIn(inputRequests: RawJson | undefined, server: Answerer): Question[] {
  return Object.entries(membersOf(inputRequests)).map(([key, request]) => {
    const { method, params } = membersOf(request);
    return { ...questionOf(server, stringIn(method) ?? '', params), key };
  });
}

/** Whether the caller has agreed to open them all. */
async function opensLinks(errand: Errand, links: unknown[], server: Answerer): Promise<boolean> {
  const questions = links.map((link, at) => ({
    ...questionOf(server, ELICITATION, RawJson.of(link)),
    key: `link${at}`,
  }));
  const answers = await askAll(errand, questions).catch(() => undefined);
  return Object.values(answers ?? [undefined]).every(
    (answer) => stringIn(membersOf(answer).action) === 'accept',
  );
}

/** Polls a task until it has ended. While the server says that it works, the call does not time out. */
async function pollTask(
  flight: Flight,
  created: RawMembers,
  { server, aboutTask }: Requests,
): Promise<Answer> {
  const { errand } = flight;
  const answered = new Set<string | undefined>();
  let said: string | undefined;
  for (let task = created; ;) {
    const status = stringIn(task.status);
    const message = stringIn(task.statusMessage);
    if (message && message !== said) errand.progress?.({ message: server.secrets.hide((said = message)) });
    const isRunning = status === 'working' || status === 'input_required';
    if (!isRunning && task !== created) {
      const reason = { message: message ?? `Its task ended as ${status ?? 'unknown'}.` };
      return status === 'completed' ? { result: task.result } : { error: task.error?.parse() ?? reason };
    }
    const questions = questionsIn(task.inputRequests, server).filter(({ key }) => !answered.has(key));
    if (questions.length > 0) {
      for (const { key } of questions) answered.add(key);
      const answers = objectOf(await askAll(errand, questions));
      const { error } = await aboutTask('tasks/update', member('inputResponses', answers));
      if (error) return { error };
    } else if (isRunning) {
      const wanted = Number((task.pollIntervalMs ?? task.pollInterval)?.text()) || POLL_MS.usual;
      await errand.conversation.pauseDuring(wait(Math.min(Math.max(wanted, POLL_MS.least), POLL_MS.most)));
    }
    const { result, error } = await aboutTask('tasks/get');
    if (!result || error) return { error };
    task = membersOf(result);
  }
}

function followTask(flight: Flight, task: RawMembers, requests: Requests): Promise<Answer> {
  flight.taskId = stringIn(task.taskId);
  const polled = pollTask(flight, task, requests);
  if (flight.isModern) return polled;
  // In the 2025 era polling gives only the status. This request brings the questions, and then the result.
  polled.catch(() => {});
  return requests.aboutTask('tasks/result');
}

/** Resolves to the final answer. Rejects with a `HubError`. */
export async function follow(flight: Flight, first: Answer, requests: Requests): Promise<Answer> {
  const { errand } = flight;
  const { server, again } = requests;
  let answer = first;
  for (let linkRounds = 0; !isFinal(flight, answer);) {
    if (!answer.result || answer.error) {
      if (++linkRounds > MAX_LINK_ROUNDS || !(await opensLinks(errand, linksIn(answer.error), server))) break;
      answer = await again('');
      continue;
    }
    const result = membersOf(answer.result);
    const type = flight.isModern ? (stringIn(result.resultType) ?? 'complete') : 'complete';
    const task = type === 'task' ? result : membersOf(flight.isTask ? result.task : undefined);
    if (stringIn(task.taskId) !== undefined) return followTask(flight, task, requests);
    if (type === 'complete') break;

    const questions = questionsIn(result.inputRequests, server);
    if (
      type !== 'input_required' ||
      (questions.length === 0 && stringIn(result.requestState) === undefined)
    ) {
      const message = `The server "${server.name}" gave a kind of result that the hub does not know. Update both.`;
      throw new HubError('TOOL_EXECUTION_FAILED', message);
    }
    if (questions.length === 0) await wait(ASK_AGAIN_MS);
    const answers = questions.length > 0 ? objectOf(await askAll(errand, questions)) : undefined;
    answer = await again(member('inputResponses', answers) + member('requestState', result.requestState));
  }
  return answer;
}
