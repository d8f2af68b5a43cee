import { Emitter } from '../../base/emitter.js';
import { listOf } from '../model/json-value.js';
import { context, onEvent } from '../sillytavern/context.js';
import { currentAvatar } from '../sillytavern/open-chat.js';
import { settings, type Switches } from '../sillytavern/settings.js';

export type Scope =
  | { readonly kind: 'global' }
  | { readonly kind: 'character'; readonly avatar: string; readonly name: string }
  | { readonly kind: 'chat' };

type ChatSwitches = Switches & { version: number; installId: string };

const NONE: Switches = { on: [], off: [] };

const namesIn = (list: unknown): string[] => listOf(list).filter((name) => typeof name === 'string');

/** A chat file may come from anyone, so one from elsewhere can only switch tools off. */
function chatSwitches(): Switches {
  const stored = context().chatMetadata.mcpHub as Partial<ChatSwitches> | undefined;
  return {
    on: stored?.installId === settings().installId ? namesIn(stored.on) : [],
    off: namesIn(stored?.off),
  };
}

const characterSwitches = (avatar: string | undefined): Switches =>
  (avatar === undefined ? undefined : settings().characters[avatar]) ?? NONE;

function switchesOf(scope: Scope): Switches {
  if (scope.kind === 'chat') return chatSwitches();
  return scope.kind === 'global' ? settings().global : characterSwitches(scope.avatar);
}

/** Later layers win. */
function overlay(layers: Switches[]): Map<string, boolean> {
  const states = new Map<string, boolean>();
  for (const { on, off } of layers) {
    for (const name of on) states.set(name, true);
    for (const name of off) states.set(name, false);
  }
  return states;
}

/** Which tools are on. A chat's switch wins over a character's, and that over the global one. */
export class ToolSets {
  /** Also when another chat opens. */
  readonly changed: Emitter = new Emitter();

  constructor() {
    onEvent('CHAT_CHANGED', () => this.changed.emit());
    onEvent('GROUP_UPDATED', () => this.changed.emit());
    onEvent('CHARACTER_RENAMED', (oldAvatar, newAvatar) => this.moveCharacter(oldAvatar, newAvatar));
    onEvent('CHARACTER_DELETED', ({ character }) => this.moveCharacter(character.avatar, undefined));
  }

  /** The scopes that can be edited now: global, the character or each group member, and the open chat. */
  scopes(): Scope[] {
    const { characters, groups, groupId, chatId } = context();
    const avatars = groups.find(({ id }) => id === groupId)?.members ?? [currentAvatar()];
    return [
      { kind: 'global' },
      ...characters
        .filter(({ avatar }) => avatars.includes(avatar))
        .map(({ avatar, name }) => ({ kind: 'character' as const, avatar, name })),
      ...(chatId ? [{ kind: 'chat' as const }] : []),
    ];
  }

  /** The switches that this scope itself sets. It inherits the rest. */
  own(scope: Scope): ReadonlyMap<string, boolean> {
    return overlay([switchesOf(scope)]);
  }

  /** Whether a tool is on in a scope; by default, for whoever speaks now. Ask once for a whole list. */
  resolve(scope: Scope = { kind: 'chat' }): (name: string) => boolean {
    const inherited = scope.kind === 'chat' ? characterSwitches(currentAvatar()) : NONE;
    const states = overlay([settings().global, inherited, switchesOf(scope)]);
    return (name) => states.get(name) ?? true;
  }

  /** With `undefined`, the scope inherits these switches again. */
  set(scope: Scope, names: readonly string[], isOn: boolean | undefined): void {
    const changing = new Set(names);
    const { on, off } = switchesOf(scope);
    const updated = (list: string[], state: boolean): string[] => [
      ...list.filter((name) => !changing.has(name)),
      ...(isOn === state ? changing : []),
    ];
    const switches = { on: updated(on, true), off: updated(off, false) };
    const { global, characters, installId } = settings();
    if (scope.kind === 'chat') {
      const { chatMetadata } = context();
      chatMetadata.mcpHub = { version: 1, ...(chatMetadata.mcpHub as object), ...switches, installId };
      void context().saveMetadata();
    } else {
      Object.assign(scope.kind === 'global' ? global : (characters[scope.avatar] ??= switches), switches);
    }
    // For a chat too: its mark is worth nothing until `installId` is saved.
    context().saveSettingsDebounced();
    this.changed.emit();
  }

  private moveCharacter(oldAvatar: string, newAvatar: string | undefined): void {
    const { characters } = settings();
    const switches = characters[oldAvatar];
    if (!switches) return;
    delete characters[oldAvatar];
    if (newAvatar) characters[newAvatar] = switches;
    context().saveSettingsDebounced();
  }
}
