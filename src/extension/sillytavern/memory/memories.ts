// The speaker's memory in a reply: what comes to mind unasked, and the calls of the tool.
import { randomId } from '../../../protocol/hub-client.js';
import { t } from '../../i18n/translate.js';
import { known, withDeed } from '../../memory/book.js';
import { Relevance } from '../../memory/relevance.js';
import { answerCall, listed, MEMORY_TOOL } from '../../memory/tool.js';
import { defuse } from '../../reply/text/write.js';
import type { Outcome } from '../../reply/transcript.js';
import { chatKey } from '../../tools/chat-switches.js';
import type { ToolSets } from '../../tools/tool-sets.js';
import { context, toast, type ChatMessage } from '../context.js';
import { inert } from '../inert.js';
import { currentAvatar } from '../open-chat.js';
import { turnMarkers } from '../turn-markers.js';
import { Books } from './books.js';
import { Rewind } from './rewind.js';

/** How many of the last messages make the scene. */
const SCENE_LENGTH = 3;
/** Of a small context, memories take about a twelfth. */
const BYTES_PER_CONTEXT_TOKEN = 0.3;
/** So few that the page never stalls. */
const READ_AT_A_TIME = 500;

export interface Mind {
  /** For the prompt. Empty if no memory bears on the scene. */
  readonly note: string;
  /** Errors are worded for the model. */
  run(args: string): Outcome;
}

/** For the prompt that is being built. Before the last message, so that a cache keeps all that is earlier. */
export function showMemories(mind: Mind | undefined): void {
  context().setExtensionPrompt('mcp-hub-memory', mind?.note ?? '', 1, 1);
}

export class Memories {
  readonly books = new Books();
  private readonly rewind = new Rewind(this.books);
  private readonly relevance = new Relevance();

  constructor(private readonly toolSets: ToolSets) {
    toolSets.changed.listen(() => void this.readAhead().catch(console.error));
  }

  /** Undefined unless the speaker has memory here. `limit` is the context's size in tokens. */
  async ofSpeaker(history: readonly ChatMessage[], limit: number): Promise<Mind | undefined> {
    const [avatar, chat] = [currentAvatar(), chatKey()];
    const { mainApi, name2: name } = context();
    if (!avatar || mainApi === 'koboldhorde' || !this.toolSets.resolve()(MEMORY_TOOL.name)) return undefined;
    this.rewind.settleAll();
    try {
      await this.books.catchUp();
    } catch {
      toast('error', t('Memory is off for this reply, since it could not be read. Reload the page.'));
      return undefined;
    }
    const scene = history.slice(-SCENE_LENGTH).map(({ mes }) => mes);
    const found = this.relevance.rank(known(this.books.of(avatar)), scene);
    const list = listed(found, limit * BYTES_PER_CONTEXT_TOKEN);
    const markers = mainApi === 'openai' ? [] : turnMarkers(history);
    return {
      note: list && inert(`What ${name} remembers:\n${defuse(list, markers)}`),
      run: (args) => this.run(args, avatar, chat),
    };
  }

  /** Without a wait, so that Stop cannot come between a change and the call's note of it. */
  private run(args: string, avatar: string, chat: string): Outcome {
    const { result, change } = answerCall(args, known(this.books.of(avatar)), this.relevance);
    if (!change) return { status: 'done', result };
    const deed = { id: randomId(), chat, forgets: change.forgets };
    void this.books.change(avatar, (book) => withDeed(book, change.text, deed));
    return { status: 'done', result, deed: deed.id };
  }

  /** Gets the memories of the open chat's characters ready while the user still types. */
  private async readAhead(): Promise<void> {
    const { toolSets, books } = this;
    const inChat = toolSets.own({ kind: 'chat' }).get(MEMORY_TOOL.name);
    for (const scope of toolSets.scopes()) {
      if (scope.kind !== 'character' || !(inChat ?? toolSets.resolve(scope)(MEMORY_TOOL.name))) continue;
      await books.catchUp();
      for (const [index, text] of known(books.of(scope.avatar)).entries()) {
        this.relevance.terms(text);
        if ((index + 1) % READ_AT_A_TIME === 0) await new Promise((resolve) => setTimeout(resolve));
      }
    }
  }
}
