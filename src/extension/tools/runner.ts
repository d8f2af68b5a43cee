import { Mutex } from '../../base/async.js';
import { clip } from '../../base/text/clip.js';
import type { Completion, ExecutionStatus, ToolInfo } from '../../protocol/messages.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { argumentsToSend } from '../model/arguments.js';
import { askWith, type OpenQuestion } from '../question/open.js';
import { toast } from '../sillytavern/context.js';
import { pipedText, runScriptStep } from '../sillytavern/script-step.js';
import type { Send, Story } from '../sillytavern/story/story.js';
import { askApproval } from '../ui/approval-dialog.js';
import { showInPopup } from '../ui/question-form.js';
import { askerOf } from '../ui/tool-names.js';
import type { Approvals } from './approvals.js';
import { STOPPED, unlessStopped } from './stopping.js';
import type { ToolSets } from './tool-sets.js';

/** A quicker call needs no notice. */
const NOTICE_DELAY_MS = 500;

export class Denied extends Error {
  constructor() {
    super('The user denied this call. Do not repeat it; go on without it.');
  }
}

/** Where a model's call shows its progress and its questions. */
interface Card {
  readonly onStatus: (status: ExecutionStatus) => void;
  readonly onQuestion: (open: OpenQuestion) => void;
}

export function progressText({ message, progress, total }: ExecutionStatus): string {
  const count = progress === undefined ? '' : total ? `${progress}/${total}` : progress;
  return `${count} ${clip(message, 200)}`.trim();
}

/** A toast that follows a script's call, which has no card. */
class ProgressNotice {
  private text: string;
  private element: HTMLElement | undefined;
  private readonly timer = setTimeout(() => {
    this.element = toast('info', this.text, { timeOut: 0, extendedTimeOut: 0 });
  }, NOTICE_DELAY_MS);

  constructor(private readonly name: string) {
    this.text = t('Running {name}…', { name });
  }

  update(status: ExecutionStatus): void {
    this.text = `${t('Running {name}…', { name: this.name })} ${progressText(status)}`;
    this.element?.querySelector('.toast-message')?.replaceChildren(this.text);
  }

  close(): void {
    clearTimeout(this.timer);
    this.element?.remove();
  }
}

/** The one way from a model or a script to a tool. Its errors are worded for the model. */
export class Runner {
  /** Calls that run side by side ask one after another, and one answer may cover the next. */
  private readonly asking = new Mutex();

  constructor(
    private readonly connection: HubConnection,
    private readonly toolSets: ToolSets,
    private readonly approvals: Approvals,
    private readonly story: Story,
  ) {}

  async run(tool: ToolInfo, args: unknown, signal: AbortSignal, card?: Card): Promise<Completion> {
    if (!this.toolSets.resolve()(tool.name)) {
      throw new Error(
        `The tool ${tool.name} is switched off here. Only the user can switch it on, under MCP Hub.`,
      );
    }
    const argsText = argumentsToSend(args, tool.schema);
    const isAllowed = await unlessStopped(this.approvals.covers(tool), signal);
    if (!isAllowed) await this.asking.run(() => this.approve(tool, argsText, signal));
    const client = this.connection.requireClient();
    const notice = card ? undefined : new ProgressNotice(tool.name);
    try {
      // With the revision, the hub refuses a tool that has changed since the user saw it.
      const options = {
        revision: tool.revision,
        signal,
        onStatus: card?.onStatus ?? notice?.update.bind(notice),
        onInput: askWith(card?.onQuestion ?? showInPopup, askerOf(tool), signal),
      };
      const send: Send = (fromStory) =>
        unlessStopped(client.callWithJson(tool.name, argsText, { ...options, ...fromStory }), signal);
      return await unlessStopped(this.story.call(tool, send, { isInReply: card !== undefined }), signal);
    } finally {
      notice?.close();
    }
  }

  /** For SillyTavern's own /tools-invoke, which pipes the text on. */
  runForScript(tool: ToolInfo, args: unknown): Promise<string> {
    return runScriptStep(async (signal) => pipedText((await this.run(tool, args, signal)).result));
  }

  private async approve(tool: ToolInfo, argsText: string, signal: AbortSignal): Promise<void> {
    if (await unlessStopped(this.approvals.covers(tool), signal)) return;
    const siblings = [...this.connection.tools.values()].filter(({ source }) => source === tool.source);
    const hasChanged = this.approvals.list().some(({ name }) => name === tool.name);
    const choice = await askApproval({ tool, argsText, hasChanged }, signal);
    if (signal.aborted) throw new Error(STOPPED);
    if (choice === 'deny') throw new Denied();
    if (choice !== 'once') this.approvals.allow(choice === 'server' ? siblings : [tool]);
  }
}
