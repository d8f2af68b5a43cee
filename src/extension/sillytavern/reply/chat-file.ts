// Saving a chat in mid-reply, and after it has been left.
import { context, type ChatMessage } from '../context.js';
import { modules } from './modules.js';

/** At once. The context's `saveChat` waits a moment, and then saves whichever chat is open, even half loaded. */
export function saveOpenChat(): Promise<void> {
  const { groupId } = context();
  return groupId ? modules.saveGroupChat(groupId, false) : modules.saveChat();
}

/** The file of the chat that is open when this is made. */
export class ChatFile {
  /** When all that `save` has begun is done. */
  saved: Promise<unknown> = Promise.resolve();
  private saves = 0;
  private readonly route: string;
  private readonly address: object;

  constructor() {
    const { groupId, chatId, characters, characterId } = context();
    const { name, avatar } = characters[Number(characterId)] ?? {};
    this.route = groupId ? '/api/chats/group' : '/api/chats';
    this.address = groupId ? { id: chatId } : { ch_name: name, avatar_url: avatar, file_name: chatId };
  }

  get isSaving(): boolean {
    return this.saves > 0;
  }

  /** Only while the chat is still open. */
  save(): void {
    this.saves++;
    this.saved = Promise.allSettled([this.saved, saveOpenChat().finally(() => this.saves--)]);
  }

  /** Whichever chat is open. */
  async saveMessage(index: number, message: ChatMessage): Promise<void> {
    const chat = await this.post('get', {});
    // The first line is the chat's own data. A chat that was deleted stays so.
    if (!Array.isArray(chat) || chat.length <= index) return;
    chat[index + 1] = message;
    await this.post('save', { chat });
  }

  private async post(action: string, fields: object): Promise<unknown> {
    const body = JSON.stringify({ ...this.address, ...fields });
    const request = { method: 'POST', headers: context().getRequestHeaders(), body };
    return (await fetch(`${this.route}/${action}`, request)).json();
  }
}
