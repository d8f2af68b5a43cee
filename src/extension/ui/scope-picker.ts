import { t } from '../i18n/translate.js';
import type { Scope, ToolSets } from '../tools/tool-sets.js';
import { select } from './dom.js';

const keyOf = (scope: Scope): string =>
  scope.kind === 'character' ? `character:${scope.avatar}` : scope.kind;

function labelOf(scope: Scope): string {
  if (scope.kind === 'character') return scope.name;
  return scope.kind === 'chat' ? t('This chat') : t('All chats');
}

/** Chooses whose switches the tool list shows: everyone's, a character's, or the open chat's. */
export class ScopePicker {
  readonly element = select();
  scope: Scope = { kind: 'global' };
  private listed = '';

  constructor(
    private readonly toolSets: ToolSets,
    onChange: () => void,
  ) {
    this.element.onchange = onChange;
  }

  /** Returns to the global scope when the chosen one has gone. */
  update(): void {
    const scopes = this.toolSets.scopes();
    this.scope = scopes.find((scope) => keyOf(scope) === this.element.value) ?? { kind: 'global' };
    if (this.listed === JSON.stringify(scopes)) return;
    this.listed = JSON.stringify(scopes);
    this.element.replaceChildren(...scopes.map((scope) => new Option(labelOf(scope), keyOf(scope))));
    this.element.value = keyOf(this.scope);
  }
}
