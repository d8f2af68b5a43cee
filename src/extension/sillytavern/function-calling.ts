// What in SillyTavern's own settings keeps tools from the model.
import { t } from '../i18n/translate.js';
import { context, onEvent } from './context.js';

const MODES_WITHOUT_TOOLS = ['merge', 'semi', 'strict', 'single'];
/** With any other source, SillyTavern ignores `n`. */
const SOURCES_WITH_N = ['openai', 'azure_openai', 'custom', 'xai', 'aimlapi', 'moonshot'];

/** Of all obstacles, the one that the panel can remove. */
export function isSwitchedOff(): boolean {
  const { mainApi, chatCompletionSettings } = context();
  return mainApi === 'openai' && !chatCompletionSettings.function_calling;
}

/** One line, with the remedy. */
export function findObstacle(): string | undefined {
  const { mainApi, chatCompletionSettings: settings } = context();
  if (isSwitchedOff()) return t('Function calling is off, so the model gets no tools.');
  if (mainApi !== 'openai') {
    return t(
      'Text Completion cannot call tools: choose Chat Completion under API Connections, or use /mcp-call.',
    );
  }
  if (MODES_WITHOUT_TOOLS.includes(settings.custom_prompt_post_processing)) {
    return t(
      'Prompt Post-Processing removes tools: under API Connections, choose None or a mode “with tools”.',
    );
  }
  if (settings.n > 1 && SOURCES_WITH_N.includes(settings.chat_completion_source)) {
    return t(
      'No tools are sent with “Multiple swipes per generation”: set it to 1 under AI Response Configuration.',
    );
  }
  if (context().isToolCallingSupported()) return undefined;
  return t('This model cannot call tools: choose another under API Connections.');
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
