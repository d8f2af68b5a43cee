import type { Emitter } from '../../base/emitter.js';
import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { toast } from '../sillytavern/context.js';
import { files, type Approval } from '../sillytavern/settings.js';

/** The tools that run without asking, each in the one definition that the user allowed. */
export class Approvals {
  private readonly file = files().approvals;
  readonly changed: Emitter = this.file.changed;

  /** As last read. Includes tools that have gone or changed since. */
  list(): readonly Approval[] {
    return this.file.data.approvals;
  }

  /** Reads the file, so that a withdrawal elsewhere counts at once. False too while it cannot be read. */
  covers(tool: ToolInfo): Promise<boolean> {
    return this.file.refresh().then(
      () => this.list().some(({ name, revision }) => name === tool.name && revision === tool.revision),
      () => false,
    );
  }

  /** To allow a whole server, give its tools: one that it adds or changes later asks again. */
  allow(tools: readonly ToolInfo[]): void {
    const added = tools.map(({ name, source, revision }) => ({ name, source, revision }));
    this.replace(added, added);
  }

  withdraw(approvals: readonly Approval[]): void {
    this.replace(approvals, []);
  }

  private replace(removed: readonly Approval[], added: Approval[]): void {
    const names = new Set(removed.map(({ name }) => name));
    this.file
      .update(({ approvals }) => ({
        approvals: [...approvals.filter(({ name }) => !names.has(name)), ...added],
      }))
      .catch(() => toast('error', t('Approvals could not be saved. Reload the page and try again.')));
  }
}
