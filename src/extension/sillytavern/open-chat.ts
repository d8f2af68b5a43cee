import { context } from './context.js';

/** The card's file name. In a group, the speaker's. */
export function currentAvatar(): string | undefined {
  const { characters, characterId } = context();
  return characters[Number(characterId)]?.avatar;
}

/** Two characters' chats may have the same name. */
export function openChat(): string {
  const { groupId, chatId } = context();
  return `${groupId ?? currentAvatar()}/${chatId}`;
}

/** Returns a function that tells whether the user has left the chat that is open now. */
export function watchChat(): () => boolean {
  const chat = openChat();
  const hadMessages = context().chat.length > 0;
  // SillyTavern empties the chat well before it announces the next one.
  return () => openChat() !== chat || (hadMessages && context().chat.length === 0);
}
