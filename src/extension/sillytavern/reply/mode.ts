// How the model is given tools: natively, taught in the prompt, or not at all.
import { Emitter } from '../../../base/emitter.js';
import type { ModeChoice, Preferences } from '../../tools/preferences.js';
import { context, onEvent } from '../context.js';
import type { Refusal } from './back-end.js';

/** `why` is what stands in the way of native calls, or of any. */
export type Mode =
  | { readonly calls: 'native'; readonly why?: undefined }
  | { readonly calls: 'taught'; readonly why: NoNativeCalls | 'chosen' }
  | { readonly calls: 'none'; readonly why: NoNativeCalls | 'chosen' | 'several swipes' };

type NoNativeCalls =
  'text completion' | 'horde' | 'switched off' | 'post-processing' | 'unsupported' | 'refused';

const PROCESSING_WITHOUT_TOOLS = ['merge', 'semi', 'strict', 'single'];
/** With any other, SillyTavern ignores its setting for several swipes. */
const SOURCES_WITH_SWIPES = ['openai', 'azure_openai', 'custom', 'xai', 'aimlapi', 'moonshot'];
const TYPES_WITH_SWIPES = ['vllm', 'aphrodite', 'infermaticai', 'tabby', 'llamacpp'];
/** A plain refusal counts twice. A server's own fault counts once, since it may pass. */
const REFUSED = 2;

function wantsSeveralSwipes(): boolean {
  const { mainApi, chatCompletionSettings: chat, textCompletionSettings: text } = context();
  if (mainApi === 'openai') return chat.n > 1 && SOURCES_WITH_SWIPES.includes(chat.chat_completion_source);
  return mainApi === 'textgenerationwebui' && text.n > 1 && TYPES_WITH_SWIPES.includes(text.type);
}

/** SillyTavern's server drops them for some of Google's models, without a word. */
function losesToolsOnTheWay(): boolean {
  const { chatCompletionSettings: settings, getChatCompletionModel } = context();
  if (!['makersuite', 'vertexai'].includes(settings.chat_completion_source)) return false;
  return (settings.request_images ? /gemma-3|-image|2\.0-flash-exp/ : /gemma-3/).test(
    getChatCompletionModel(),
  );
}

function currentModel(): string {
  const { chatCompletionSettings: settings, getChatCompletionModel } = context();
  return `${settings.chat_completion_source} ${settings.custom_url} ${getChatCompletionModel()}`;
}

/**
 * How surely an error means that tools were refused; 0 if it plainly has another cause. Without streaming,
 * SillyTavern's server passes on nothing but the name of the status.
 */
export function weightOf({ message, response }: Refusal): number {
  if (/tool|function|jinja/i.test(message)) return REFUSED;
  const status = `${response.ok ? '' : response.status} ${message}`;
  return Number(
    /^(400|404|422|500|501)\b|Bad Request|Not Found|Unprocessable|Server Error|Not Impl/i.test(status),
  );
}

const functionCallingBox = (): HTMLInputElement => document.querySelector('#openai_function_calling')!;

/** Through SillyTavern's own control, which also saves the setting. */
export function turnOnFunctionCalling(): void {
  const box = functionCallingBox();
  if (!box.checked) box.click();
}

export class Modes {
  /** Whenever `current` may have a new answer. */
  readonly changed: Emitter = new Emitter();
  /** By model, until the page is loaded again. */
  private readonly refusals = new Map<string, number>();

  constructor(private readonly preferences: Preferences) {
    const announce = (): void => this.changed.emit();
    preferences.changed.listen(announce);
    onEvent('SETTINGS_UPDATED', announce);
    onEvent('MAIN_API_CHANGED', announce);
    onEvent('OAI_PRESET_CHANGED_AFTER', announce);
    onEvent('CHATCOMPLETION_MODEL_CHANGED', announce);
    onEvent('ONLINE_STATUS_CHANGED', announce);
    functionCallingBox().addEventListener('change', announce);
  }

  get choice(): ModeChoice {
    return this.preferences.mode;
  }

  choose(choice: ModeChoice): void {
    this.refusals.clear();
    this.preferences.mode = choice;
  }

  get current(): Mode {
    const { choice } = this;
    if (choice === 'off') return { calls: 'none', why: 'chosen' };
    if (wantsSeveralSwipes()) return { calls: 'none', why: 'several swipes' };
    const why = this.obstacle();
    if (choice === 'taught') return { calls: 'taught', why: why === 'horde' ? why : 'chosen' };
    if (why === undefined) return { calls: 'native' };
    return { calls: choice === 'native' ? 'none' : 'taught', why };
  }

  /** After a request with native tools. `weight` is 0 if it was answered, else that of its refusal. */
  noteRefusal(weight: number): void {
    const model = currentModel();
    this.refusals.set(model, weight && weight + (this.refusals.get(model) ?? 0));
    this.changed.emit();
  }

  private obstacle(): NoNativeCalls | undefined {
    const { mainApi, chatCompletionSettings: settings, ToolManager } = context();
    if (mainApi !== 'openai') return mainApi === 'koboldhorde' ? 'horde' : 'text completion';
    if (PROCESSING_WITHOUT_TOOLS.includes(settings.custom_prompt_post_processing)) return 'post-processing';
    if (!ToolManager.isToolCallingSupported({ ...settings, function_calling: true })) return 'unsupported';
    if (losesToolsOnTheWay()) return 'unsupported';
    if (!settings.function_calling) return 'switched off';
    return (this.refusals.get(currentModel()) ?? 0) >= REFUSED ? 'refused' : undefined;
  }
}
