// A page that reloads may cut off its last save, so a reply in progress also waits in the tab's own storage.
import { parseJson } from '../../../base/json/values.js';
import { chatKey } from '../../tools/chat-switches.js';
import { context, onEvent, type ChatMessage } from '../context.js';
import { saveOpenChat } from './chat-file.js';
import { loadModules } from './modules.js';

const KEY = 'mcp-hub-reply';
const VERSION = 1;
/** A page that is still there by then was not left after all. */
const UNLOAD_MS = 10_000;

interface Held {
  readonly version: number;
  readonly chat: string;
  readonly index: number;
  readonly message: ChatMessage;
  readonly heldAt: number;
}

export function holdOverReload(index: number, message: ChatMessage): void {
  const held: Held = { version: VERSION, chat: chatKey(), index, message, heldAt: Date.now() };
  sessionStorage.setItem(KEY, JSON.stringify(held));
  setTimeout(() => sessionStorage.removeItem(KEY), UNLOAD_MS);
}

/** Puts a held reply back when its chat opens, unless the story has gone on elsewhere since. */
export function restoreAfterReload(): void {
  const held = parseJson(sessionStorage.getItem(KEY) ?? '') as Held | undefined;
  if (held?.version !== VERSION) return;
  const { index, message, heldAt } = held;
  const restore = async (): Promise<void> => {
    await loadModules();
    if (chatKey() !== held.chat) return;
    stopListening();
    sessionStorage.removeItem(KEY);
    const { chat, addOneMessage } = context();
    const isNew = chat.length === index;
    if (!(isNew || chat.length === index + 1) || Date.parse(chat.at(-1)?.send_date ?? '') > heldAt) return;
    chat[index] = message;
    addOneMessage(message, isNew ? {} : { type: 'swipe' });
    await saveOpenChat();
  };
  const stopListening = onEvent('CHAT_CHANGED', restore, 'first');
}
