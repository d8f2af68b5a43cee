// SillyTavern tells nobody how much of the context its card, preset and lore take, so a trial prompt measures it.
import { context, onEvent, type PromptMessage } from '../sillytavern/context.js';

export const TOKENS_A_MESSAGE = 8;

/** Lore that other extensions have asked for in the next prompt. Any scan uses it up, the trial's too. */
let forcedLore: unknown[] = [];

export function watchForcedLore(): void {
  onEvent('WORLDINFO_FORCE_ACTIVATE', (entries) => forcedLore.push(...entries));
  onEvent('WORLDINFO_SCAN_DONE', () => (forcedLore = []));
}

/** Building a prompt runs its macros and rewrites its injections. Returns the function that undoes both. */
function snapshot(): () => Promise<void> {
  const { chatMetadata, extensionSettings, extensionPrompts, eventSource, eventTypes } = context();
  const [local, global] = structuredClone([chatMetadata.variables, extensionSettings.variables?.global]);
  const prompts = { ...extensionPrompts };
  const lore = [...forcedLore];
  return async () => {
    chatMetadata.variables = local;
    if (extensionSettings.variables) extensionSettings.variables.global = global;
    for (const key of Object.keys(extensionPrompts)) delete extensionPrompts[key];
    Object.assign(extensionPrompts, prompts);
    if (lore.length > 0) await eventSource.emit(eventTypes.WORLDINFO_FORCE_ACTIVATE, lore);
  };
}

async function promptWithoutHistory(): Promise<PromptMessage[]> {
  const current = context();
  const { ignore } = current.symbols;
  // Ignored messages still trigger lore. The flag is a symbol, so it is never saved.
  const hidden = current.chat.map((message) => (message.extra ??= {})).filter((extra) => !extra[ignore]);
  let prompt: PromptMessage[] = [];
  const restore = snapshot();
  const stopListening = onEvent(
    'CHAT_COMPLETION_PROMPT_READY',
    ({ chat, dryRun }) => dryRun && (prompt = chat),
  );
  for (const extra of hidden) extra[ignore] = true;
  try {
    // Given a signal, SillyTavern keeps the abort controller that the Stop button uses.
    await current.generate('normal', { signal: new AbortController().signal }, true);
  } finally {
    for (const extra of hidden) delete extra[ignore];
    stopListening();
    await restore();
  }
  return prompt;
}

/** The tokens that SillyTavern spends before it adds any history. */
export async function measureOverhead(): Promise<number> {
  const { pin_examples: areExamplesKept } = context().powerUserSettings;
  const texts = (await promptWithoutHistory())
    .filter(({ name }) => areExamplesKept || !name?.startsWith('example_'))
    .map(({ content }) => (typeof content === 'string' ? content : ''));
  return (await context().getTokenCountAsync(texts.join('\n'))) + texts.length * TOKENS_A_MESSAGE;
}
