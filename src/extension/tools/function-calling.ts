// What in SillyTavern's own settings keeps tools from the model.
import { t } from '../i18n/translate.js';
import { context, onEvent } from '../sillytavern.js';

export interface Obstacle {
  readonly kind: 'text-completion' | 'switched-off' | 'post-processing' | 'several-replies' | 'model';
  /** One line, with the remedy. */
  readonly message: string;
}

const MODES_WITHOUT_TOOLS = ['merge', 'semi', 'strict', 'single'];
/** With any other source, SillyTavern ignores `n`. */
const SOURCES_WITH_N = ['openai', 'azure_openai', 'custom', 'xai', 'aimlapi', 'moonshot'];

export function findObstacle(): Obstacle | undefined {
  const { mainApi, chatCompletionSettings: settings } = context();
  if (mainApi !== 'openai') {
    const message = t(
      'Text Completion cannot call tools: choose Chat Completion under API Connections, or use /mcp-call.',
    );
    return { kind: 'text-completion', message };
  }
  if (!settings.function_calling) {
    return { kind: 'switched-off', message: t('Function calling is off, so the model gets no tools.') };
  }
  if (MODES_WITHOUT_TOOLS.includes(settings.custom_prompt_post_processing)) {
    const message = t(
      'Prompt Post-Processing removes tools: under API Connections, choose None or a mode “with tools”.',
    );
    return { kind: 'post-processing', message };
  }
  if (settings.n > 1 && SOURCES_WITH_N.includes(settings.chat_completion_source)) {
    const message = t(
      'No tools are sent with “Multiple swipes per generation”: set it to 1 under AI Response Configuration.',
    );
    return { kind: 'several-replies', message };
  }
  if (context().isToolCallingSupported()) return undefined;
  const message = t('This model cannot call tools: choose another under API Connections.');
  return { kind: 'model', message };
}

/** Calls `listener` whenever `findObstacle` may have a new answer. */
export function watchObstacle(listener: () => void): void {
  onEvent('SETTINGS_UPDATED', listener);
  onEvent('MAIN_API_CHANGED', listener);
  onEvent('OAI_PRESET_CHANGED_AFTER', listener);
  onEvent('CHATCOMPLETION_MODEL_CHANGED', listener);
  onEvent('ONLINE_STATUS_CHANGED', listener);
  functionCallingBox().addEventListener('change', listener);
}

/** Through SillyTavern's own control, which also saves the setting. */
export function turnOnFunctionCalling(): void {
  const box = functionCallingBox();
  if (!box.checked) box.click();
}

const functionCallingBox = (): HTMLInputElement => document.querySelector('#openai_function_calling')!;
