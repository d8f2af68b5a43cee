// Deleting a message from the middle of a chat must not undo what its tools did.
import type { Ledger } from '../../story/ledger.js';
import { context, onEvent, type ChatMessage } from '../context.js';

/** Returns the function to call when a message has been given changes to keep. */
export function followDeletions(ledger: () => Ledger): () => void {
  const { chat } = context();
  let keepers: ChatMessage[] = [];
  const noteKeepers = (): void => void (keepers = chat.filter((message) => message?.mcpHubKept));

  // SillyTavern's event does not say which message went, and /delname has none. All of its ways splice this array.
  const splice = chat.splice.bind(chat);
  Object.defineProperty(chat, 'splice', {
    configurable: true,
    writable: true,
    value(...args: Parameters<typeof splice>): ChatMessage[] {
      const start = chat.slice(0, args[0]).length;
      const removed = splice(...args);
      if (args.length <= 2) ledger().inherit(removed, start);
      noteKeepers();
      return removed;
    },
  });
  // Two things shorten the array instead: "Delete messages", which takes the story back, and Regenerate.
  document.addEventListener('click', ({ target }) => {
    if (target instanceof Element && target.closest('#dialogue_del_mes_ok')) noteKeepers();
  });
  const reclaim = (): void => {
    ledger().reclaim(keepers.filter((message) => !chat.includes(message)));
    noteKeepers();
  };
  onEvent('MESSAGE_DELETED', reclaim, 'first');
  onEvent('CHAT_CHANGED', noteKeepers);
  noteKeepers();
  return noteKeepers;
}
