// A chat's switches are in the settings file, since an old tab saves the chat whole. The chat holds a copy,
// which goes with it into branches and exports, and counts until their own switches are changed.
import { context } from '../sillytavern/context.js';
import { readSwitches, type Settings, type Switches } from '../sillytavern/settings.js';

/** `integrity` is SillyTavern's id for a chat, but imported copies and old branches share their original's. */
export function chatKey(): string {
  const { chatMetadata, chatId } = context();
  return `${String(chatMetadata.integrity)}/${chatId}`;
}

/** A chat file may come from anyone, so one from elsewhere can only switch tools off. */
export function copyInChat({ installId }: Settings): Switches {
  const stored = context().chatMetadata.mcpHub as { installId?: unknown } | undefined;
  const { on, off } = readSwitches(stored);
  return { on: installId && stored?.installId === installId ? on : [], off };
}

/** It is saved with the chat's next change. */
export function updateCopyInChat({ chats, installId }: Settings): void {
  const switches = chats[chatKey()];
  const { chatMetadata } = context();
  if (switches)
    chatMetadata.mcpHub = { version: 1, ...(chatMetadata.mcpHub as object), ...switches, installId };
}

/** The entries to add for a renamed chat. The old ones stay: another character's chat may have that name. */
export function renamedChats({ chats }: Settings, oldFile: string, newFile: string): Settings['chats'] {
  const [oldEnd = '', newEnd = ''] = [oldFile, newFile].map((file) => `/${file.replace(/\.jsonl$/, '')}`);
  return Object.fromEntries(
    Object.entries(chats)
      .filter(([key]) => key.endsWith(oldEnd))
      .map(([key, switches]) => [key.slice(0, -oldEnd.length) + newEnd, switches]),
  );
}
