// Gives each call its place in the open chat's story, and keeps there what the call changes.
import { Mutex } from '../../../base/async.js';
import { Emitter } from '../../../base/emitter.js';
import { clip } from '../../../base/text/clip.js';
import type { CallOptions } from '../../../protocol/hub-client.js';
import type { Completion, StoryContext, ToolInfo } from '../../../protocol/messages.js';
import { Ledger, MAX_STATE_DEPTH, type Standing } from '../../story/ledger.js';
import { isDeeperThan } from '../../story/patch.js';
import { context, onEvent } from '../context.js';
import { currentAvatar, watchChat } from '../open-chat.js';
import { saveOpenChat } from '../reply/chat-file.js';
import { loadModules, modules } from '../reply/modules.js';
import { followDeletions } from './deletions.js';

/** Makes the call, with these options beside its own. */
export type Send = (options: Pick<CallOptions, 'context' | 'stateJson'>) => Promise<Completion>;

/** In characters. No prompt has room for more. */
const MAX_PIN_LENGTH = 32_000;
const MAX_NAME_LENGTH = 200;
const MOVED_ON = 'The story changed while this call ran, so the call changed nothing in it. Call again.';

const ledger = (): Ledger => new Ledger(context().chat, context().chatMetadata);

async function storyContext(): Promise<StoryContext> {
  await loadModules();
  const { chatId, chatMetadata, groupId, name1, name2 } = context();
  const avatar = currentAvatar();
  // `integrity` is random, and so tells two computers apart. Imported copies share it, but not their names.
  const parts = [modules.getCurrentUserHandle(), groupId ?? avatar, chatId, chatMetadata.integrity];
  return {
    chatId: chatId && parts.map((part) => String(part).slice(0, 250)).join('/'),
    characterId: avatar,
    characterName: avatar && clip(name2, MAX_NAME_LENGTH),
    userName: clip(name1, MAX_NAME_LENGTH),
  };
}

async function sendWith({ stateful }: ToolInfo, { state }: Standing, send: Send): Promise<Completion> {
  return send({ context: await storyContext(), stateJson: stateful && JSON.stringify(state) });
}

function standingAfter(before: Standing, { state = before.state, pin }: Completion): Standing {
  if (isDeeperThan(MAX_STATE_DEPTH, state)) {
    throw new Error(
      `The tool's state is nested over ${MAX_STATE_DEPTH} levels deep, and was not kept. Flatten it.`,
    );
  }
  return { state, pin: pin === undefined ? before.pin : clip(pin, MAX_PIN_LENGTH) };
}

/** Returns the function that throws if the user has since left the chat, or swiped or deleted its last message. */
function watchEnd(): () => void {
  const hasLeft = watchChat();
  const { chat } = context();
  const [index, last] = [chat.length - 1, chat.at(-1)];
  const swipe = last?.swipe_id;
  return () => {
    // A reply that is not streamed gets a new message object when it ends.
    const now = last && chat.includes(last) ? last : chat[index];
    if (hasLeft() || (last && (!now || now.swipe_id !== swipe))) throw new Error(MOVED_ON);
  };
}

export class Story {
  /** What it holds may have changed. */
  readonly changed: Emitter = new Emitter();
  private readonly turns = new Mutex();
  private readonly noteKeepers = followDeletions(ledger);

  constructor() {
    const announce = (): void => this.changed.emit();
    const dropInherited = (index: number): void => {
      // A new swipe starts with the `extra` of the one before.
      const { swipe_id: swipe = 0, swipes = [], extra } = context().chat[index] ?? {};
      if (swipe >= swipes.length) delete extra?.mcpHubChanges;
      announce();
    };
    onEvent('MESSAGE_SWIPED', dropInherited, 'first');
    for (const name of ['CHAT_CHANGED', 'MESSAGE_DELETED', 'GENERATION_ENDED'] as const)
      onEvent(name, announce);
  }

  tools(): string[] {
    return ledger().tools();
  }

  read(tool: string): Standing {
    return ledger().read(tool);
  }

  /** A reply saves its chat by itself. */
  call(tool: ToolInfo, send: Send, { isInReply }: { isInReply: boolean }): Promise<Completion> {
    const hasLeft = watchChat();
    const run = async (): Promise<Completion> => {
      if (hasLeft()) throw new Error(MOVED_ON);
      const checkEnd = watchEnd();
      const before = tool.stateful ? this.read(tool.name) : { state: {}, pin: '' };
      const completion = await sendWith(tool, before, send);
      if (!tool.stateful && completion.pin === undefined) return completion;
      checkEnd();
      if (tool.stateful) this.checkUnchanged(tool, before);
      const hasChanged = ledger().write(tool.name, standingAfter(this.read(tool.name), completion));
      if (hasChanged) await this.noteChange(!isInReply);
      return completion;
    };
    return tool.stateful ? this.turns.run(run) : run();
  }

  /** A call that sees the story, and leaves it as it is. */
  rehearse(tool: ToolInfo, send: Send): Promise<Completion> {
    return sendWith(tool, this.read(tool.name), send);
  }

  /** A call of the user's that outlasts a swipe of the last reply. It is made for each swipe, so it must be harmless. */
  correct(tool: ToolInfo, send: Send): Promise<void> {
    const checkEnd = watchEnd();
    return this.turns.run(async () => {
      const before = this.read(tool.name);
      const write = await ledger().correct(tool.name, async (standing) =>
        standingAfter(standing, await sendWith(tool, standing, send)),
      );
      checkEnd();
      this.checkUnchanged(tool, before);
      write();
      this.noteKeepers();
      await this.noteChange(true);
    });
  }

  private checkUnchanged({ name }: ToolInfo, before: Standing): void {
    if (JSON.stringify(this.read(name)) !== JSON.stringify(before)) throw new Error(MOVED_ON);
  }

  private async noteChange(isToBeSaved: boolean): Promise<void> {
    const { chatMetadata, chatId } = context();
    // Or SillyTavern would write the greeting anew when the card is saved.
    chatMetadata.tainted = true;
    this.changed.emit();
    if (isToBeSaved && chatId) await saveOpenChat();
  }
}
