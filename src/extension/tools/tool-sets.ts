import { Emitter } from '../../base/emitter.js';
import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { MEMORY_TOOL } from '../memory/tool.js';
import { context, onEvent, toast } from '../sillytavern/context.js';
import { currentAvatar } from '../sillytavern/open-chat.js';
import {
  changeSettings,
  files,
  TOOLS_START_OFF,
  type Settings,
  type Switches,
} from '../sillytavern/settings.js';
import { chatKey, copyInChat, renamedChats, updateCopyInChat } from './chat-switches.js';

export type Scope =
  | { readonly kind: 'global' }
  | { readonly kind: 'character'; readonly avatar: string; readonly name: string }
  | { readonly kind: 'chat' };

const NONE: Switches = { on: [], off: [] };

/** These change how a story is told and cost tokens in each request, so they wait for a tick. */
const OFF_UNTIL_TICKED = ['sheet', MEMORY_TOOL.name];

const settings = (): Settings => files().settings.data;

const characterSwitches = (avatar: string | undefined): Switches =>
  (avatar === undefined ? undefined : settings().characters[avatar]) ?? NONE;

function switchesOf(scope: Scope): Switches {
  if (scope.kind === 'chat') return settings().chats[chatKey()] ?? copyInChat(settings());
  return scope.kind === 'global' ? settings().global : characterSwitches(scope.avatar);
}

function moveCharacter(oldAvatar: string, newAvatar: string | undefined): void {
  changeSettings(({ characters: { [oldAvatar]: switches, ...others } }) => ({
    characters: switches && newAvatar ? { ...others, [newAvatar]: switches } : others,
  }));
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

  constructor(private readonly hubTools: ReadonlyMap<string, ToolInfo> = new Map()) {
    const announce = (): void => {
      updateCopyInChat(settings());
      this.changed.emit();
    };
    files().settings.changed.listen(announce);
    onEvent('CHAT_CHANGED', announce);
    onEvent('GROUP_UPDATED', announce);
    onEvent('CHARACTER_RENAMED', moveCharacter);
    onEvent('CHARACTER_DELETED', ({ character }) => moveCharacter(character.avatar, undefined));
    onEvent('CHAT_RENAMED', ({ oldFileName, newFileName }) =>
      changeSettings((old) => ({ chats: { ...old.chats, ...renamedChats(old, oldFileName, newFileName) } })),
    );
  }

  /** Catches up with other tabs and devices, for preferences too. If it cannot, tools are off and it says so. */
  async refresh(): Promise<void> {
    try {
      await files().settings.refresh();
    } catch {
      toast(
        'error',
        t('Tools are off, since your switches could not be read. Reload the page and try again.'),
      );
    }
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
    if (!files().settings.isKnown) return () => false;
    const isOnAtFirst = !settings().preferences[TOOLS_START_OFF];
    const inherited = scope.kind === 'chat' ? characterSwitches(currentAvatar()) : NONE;
    const states = overlay([settings().global, inherited, switchesOf(scope)]);
    return (name) => states.get(name) ?? (isOnAtFirst && !this.waitsForTick(name));
  }

  /** A user's own tool of such a name, which is not stateful, is on like any other. */
  private waitsForTick(name: string): boolean {
    if (!OFF_UNTIL_TICKED.includes(name)) return false;
    const tool = this.hubTools.get(name);
    return !tool || tool.stateful === true;
  }

  /** With `undefined`, the scope inherits these switches again. */
  set(scope: Scope, names: readonly string[], isOn: boolean | undefined): void {
    const changing = new Set(names);
    const updated = (list: string[], state: boolean): string[] => [
      ...list.filter((name) => !changing.has(name)),
      ...(isOn === state ? changing : []),
    ];
    const switched = ({ on, off } = NONE): Switches => ({ on: updated(on, true), off: updated(off, false) });
    if (scope.kind === 'global') {
      changeSettings(({ global }) => ({ global: switched(global) }));
    } else if (scope.kind === 'character') {
      const { avatar } = scope;
      changeSettings(({ characters }) => ({
        characters: { ...characters, [avatar]: switched(characters[avatar]) },
      }));
    } else {
      // Taken now: another chat may be open by the time the change is saved.
      const [key, copy] = [chatKey(), copyInChat(settings())];
      changeSettings(({ chats }) => ({ chats: { ...chats, [key]: switched(chats[key] ?? copy) } }));
      void context().saveMetadata();
    }
  }
}
