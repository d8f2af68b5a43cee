// Puts each tool's latest pin into every prompt.
import type { HubConnection } from '../../connection/hub-connection.js';
import { cutToShare } from '../../reply/cut.js';
import { defuse } from '../../reply/text/write.js';
import type { ToolSets } from '../../tools/tool-sets.js';
import { context, type ChatMessage } from '../context.js';
import { inert } from '../inert.js';
import { isHarmless } from '../reply/offer.js';
import { turnMarkers } from '../turn-markers.js';
import type { Story } from './story.js';

const KEY = 'mcp_hub_pins';
const IN_CHAT = 1;
/** Before the last message, which the model should answer. All before this stays in a provider's cache. */
const DEPTH = 1;
const MOST_PINS = 32;
const MOST_TOKENS = 4000;
const MOST_OF_CONTEXT = 0.2;
const CUT = '… (cut for lack of room)';
const TOKENS_FOR_CUT = 10;

const countTokens = (text: string): Promise<number> => context().getTokenCountAsync(text);

export class Pins {
  private lastText = '';

  constructor(
    private readonly story: Story,
    private readonly connection: HubConnection,
    private readonly toolSets: ToolSets,
  ) {}

  /** The tokens that they took in the last reply's prompt. */
  async spent(): Promise<number> {
    return this.lastText ? countTokens(this.lastText) : 0;
  }

  /** Before each prompt is built. `limit` is its size in tokens. */
  async inject(history: readonly ChatMessage[], limit: number, type: string | undefined): Promise<void> {
    const tools = this.story.tools().filter(this.mayPin()).slice(0, MOST_PINS);
    const pins = tools.map((tool) => this.story.read(tool).pin.trim()).filter(Boolean);
    const markers = pins.length === 0 || context().mainApi === 'openai' ? [] : turnMarkers(history);
    // SillyTavern runs macros in what is injected.
    const texts = pins.map((pin) => inert(defuse(pin, markers)));
    const room = Math.min(MOST_TOKENS, Math.floor(limit * MOST_OF_CONTEXT));
    const fitted = await cutToShare(room, texts, TOKENS_FOR_CUT, countTokens);
    const text = fitted.map((start, index) => (start === texts[index] ? start : start + CUT)).join('\n\n');
    context().setExtensionPrompt(KEY, text, IN_CHAT, DEPTH);
    if (type !== 'quiet' && type !== 'impersonate') this.lastText = text;
  }

  /** A tool that the hub lacks has no switch to turn its pin off with, and an imported chat may name any. */
  private mayPin(): (name: string) => boolean {
    const { connection } = this;
    const isOn = this.toolSets.resolve();
    const isHorde = context().mainApi === 'koboldhorde';
    const isAway = connection.isPairedButOffline || connection.state === 'connecting';
    return (name) => {
      const tool = isAway
        ? ({ name, source: 'module', stateful: true } as const)
        : connection.tools.get(name);
      return tool !== undefined && isOn(name) && (!isHorde || isHarmless(tool));
    };
  }
}
