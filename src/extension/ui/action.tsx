// What a press starts, and the line that tells how it went.
import { useSignal, useSignalEffect } from '@preact/signals';
import type { VNode } from 'preact';
import { messageOf } from '../../base/errors.js';
import { usePanel } from './state.js';

interface Action {
  /** Shows the text that `work` gives, or its error. A second press while it runs does nothing. */
  run(work: () => string | void | Promise<string | void>): void;
  readonly isBusy: boolean;
  readonly feedback: VNode;
}

export const Feedback = ({ text, isError }: { text: string | undefined; isError?: boolean }): VNode => (
  <div class={isError ? 'mcp-hub-feedback mcp-hub-error' : 'mcp-hub-feedback'} aria-live="polite">
    {text}
  </div>
);

/**
 * `facts` reads the signals that the feedback speaks of. The feedback goes once they change, or the panel closes,
 * since it may then be untrue.
 */
export function useAction(facts: () => unknown): Action {
  const { isShown } = usePanel();
  const isBusy = useSignal(false);
  const outcome = useSignal<{ text: string | undefined; isError: boolean; facts: string }>();
  const currentFacts = (): string => JSON.stringify([isShown.value, facts()]);
  useSignalEffect(() => {
    if (outcome.value && outcome.value.facts !== currentFacts()) outcome.value = undefined;
  });

  const run: Action['run'] = (work) => {
    if (isBusy.value) return;
    isBusy.value = true;
    outcome.value = undefined;
    const end = (text: string | undefined, isError: boolean): void => {
      outcome.value = { text, isError, facts: currentFacts() };
      isBusy.value = false;
    };
    (async () => work())().then(
      (text) => end(text ?? undefined, false),
      (error) => end(messageOf(error), true),
    );
  };
  const feedback = <Feedback text={outcome.value?.text} isError={outcome.value?.isError} />;
  return { run, isBusy: isBusy.value, feedback };
}
