// A question from when it comes until it is answered or closed, wherever it is shown.
import { signal, type Signal } from '@preact/signals';
import type { JsonObject } from '../../base/json/values.js';
import { randomId, type RequestOptions } from '../../protocol/hub-client.js';
import { firstEntry, type Entry } from './check.js';
import { readQuestion, type Question } from './read.js';

export type OnInput = NonNullable<RequestOptions['onInput']>;

export interface OpenQuestion {
  readonly id: string;
  /** Who asks, for people. */
  readonly asker: string;
  readonly question: Question;
  /** One for each field. Kept here, so that they outlast any drawing of the form. */
  readonly entries: Signal<readonly Entry[]>;
  /** Aborts once it is answered or closed. */
  readonly closed: AbortSignal;
  answer(action: 'accept' | 'decline' | 'cancel', content?: JsonObject): void;
}

/** Has `show` show each question of one call. `stopped` closes them at once, even if the hub says nothing. */
export function askWith(show: (open: OpenQuestion) => unknown, asker: string, stopped: AbortSignal): OnInput {
  return ({ params }, withdrawn) =>
    new Promise((resolve) => {
      const closer = new AbortController();
      const answer: OpenQuestion['answer'] = (action, content) => {
        resolve({ action, content });
        closer.abort();
      };
      if (stopped.aborted) return answer('cancel');
      for (const ending of [stopped, withdrawn])
        ending.addEventListener('abort', () => answer('cancel'), { signal: closer.signal });
      const question = readQuestion(params);
      const entries = signal<readonly Entry[]>(
        question.kind === 'form' ? question.fields.map(firstEntry) : [],
      );
      show({ id: randomId(), asker, question, entries, closed: closer.signal, answer });
    });
}
