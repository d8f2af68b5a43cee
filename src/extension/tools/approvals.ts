import { Signal } from '../../core/signal.js';
import type { ToolInfo } from '../../protocol/messages.js';
import { settings, type Approval } from '../settings.js';
import { context } from '../sillytavern.js';

/** The tools that run without asking, each in the one definition that the user allowed. */
export class Approvals {
  readonly changed: Signal = new Signal();

  /** Includes tools that have gone or changed since. */
  list(): readonly Approval[] {
    return settings().approvals;
  }

  covers(tool: ToolInfo): boolean {
    return this.list().some(({ name, revision }) => name === tool.name && revision === tool.revision);
  }

  /** To allow a whole server, give its tools: one that it adds or changes later asks again. */
  allow(tools: readonly ToolInfo[]): void {
    const added = tools.map(({ name, source, revision }) => ({ name, source, revision }));
    this.replace(
      added.map(({ name }) => name),
      added,
    );
  }

  withdraw(names: readonly string[]): void {
    this.replace(names, []);
  }

  private replace(names: readonly string[], added: Approval[]): void {
    const removed = new Set(names);
    settings().approvals = [...this.list().filter(({ name }) => !removed.has(name)), ...added];
    context().saveSettingsDebounced();
    this.changed.emit();
  }
}
