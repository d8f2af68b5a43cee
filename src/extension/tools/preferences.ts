// The user's choices other than switches and approvals. They are the same in every tab and on every device.
import type { Emitter } from '../../base/emitter.js';
import { listOf, type JsonObject } from '../../base/json/values.js';
import { DEFAULT_REPLIES_KEPT } from '../reply/expiry.js';
import { changeSettings, files } from '../sillytavern/settings.js';

const MODE_CHOICES = ['auto', 'native', 'taught', 'off'] as const;
export type ModeChoice = (typeof MODE_CHOICES)[number];

/** What can be ticked for a single tool. */
export type Mark = 'cardsHidden' | 'alwaysInView';

const stored = (): JsonObject => files().settings.data.preferences;

function change(fields: (old: JsonObject) => JsonObject): void {
  changeSettings(({ preferences }) => ({ preferences: { ...preferences, ...fields(preferences) } }));
}

export class Preferences {
  /** Also when a switch changes. */
  readonly changed: Emitter = files().settings.changed;

  get mode(): ModeChoice {
    return MODE_CHOICES.find((choice) => choice === stored().mode) ?? 'auto';
  }

  set mode(mode: ModeChoice) {
    change(() => ({ mode }));
  }

  /** How many of a character's last replies keep their calls in the prompt, at least. */
  get repliesKept(): number {
    const { repliesKept } = stored();
    return Number.isInteger(repliesKept) ? Number(repliesKept) : DEFAULT_REPLIES_KEPT;
  }

  set repliesKept(repliesKept: number) {
    change(() => ({ repliesKept }));
  }

  /** Whether a tool has the mark. Ask once for a whole list. */
  marks(mark: Mark): (tool: string) => boolean {
    const names = new Set(listOf(stored()[mark]));
    return (tool) => names.has(tool);
  }

  mark(mark: Mark, tool: string, isOn: boolean): void {
    change((old) => ({
      [mark]: [...listOf(old[mark]).filter((name) => name !== tool), ...(isOn ? [tool] : [])],
    }));
  }
}
