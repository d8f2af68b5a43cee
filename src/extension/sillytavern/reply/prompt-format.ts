// SillyTavern's request, and its settings, as what a conversation needs to know of the prompt.
import type { JsonObject } from '../../../base/json/values.js';
import type { ConversationParts } from '../../reply/conversation.js';
import { plainTextDialect, taughtChatDialect } from '../../reply/dialect.js';
import { chatPieces, textPieces, type Said, type TextParts } from '../../reply/pieces.js';
import type { Message } from '../../reply/transcript.js';
import { context } from '../context.js';
import { turnMarkers } from '../turn-markers.js';
import type { BackEnd } from './back-end.js';
import { modules } from './modules.js';

/** With calls taught in the prompt. */
export type PromptFormat = Pick<
  ConversationParts,
  'pieces' | 'chatStart' | 'dialect' | 'isPlainText' | 'limit' | 'tokenizer' | 'reasoning'
>;

/** Counting in pieces differs a little from counting the whole. */
const MARGIN = 16;

const countText = (text: string): Promise<number> => context().getTokenCountAsync(text);

function reasoningTags(promptEnd: string): PromptFormat['reasoning'] {
  const { prefix, suffix } = context().powerUserSettings.reasoning;
  if (!prefix.trim() || !suffix.trim()) return undefined;
  return { prefix, suffix, startsOpen: promptEnd.trimEnd().endsWith(prefix.trim()) };
}

function asSystemTurn(text: string): string {
  const { powerUserSettings, name1, name2 } = context();
  if (!powerUserSettings.instruct.enabled) return `${text}\n`;
  return modules.formatInstructModeChat('', text, false, true, '', name1, name2);
}

function chatFormat({ template }: BackEnd, history: readonly Said[], limit: number): PromptFormat {
  const messages = template.messages as Message[];
  const last = messages.at(-1);
  return {
    ...chatPieces(messages, history, context().powerUserSettings.pin_examples),
    dialect: taughtChatDialect,
    isPlainText: false,
    limit: limit - MARGIN,
    tokenizer: { text: countText, message: (message) => modules.countTokensOpenAIAsync(message) },
    reasoning: reasoningTags(
      last?.role === 'assistant' && typeof last.content === 'string' ? last.content : '',
    ),
  };
}

function textFormat(
  backEnd: BackEnd,
  history: readonly Said[],
  limit: number,
  parts: TextParts,
): PromptFormat {
  const { collapse_newlines: collapses, token_padding: padding } = context().powerUserSettings;
  // As SillyTavern has tidied the whole prompt.
  const tidy = (text: string): string => {
    const plain = text.replaceAll('\r', '');
    return collapses ? plain.replace(/\n+/g, '\n').replace(/^\n/, '') : plain;
  };
  const prompt = String(backEnd.template[backEnd.promptKey]);
  const said = history.map((one) => ({ ...one, mes: tidy(one.mes) }));
  // The Horde's workers may take less than the user has set.
  const { max_wholelength: whole, max_length: answer } = (backEnd.template.params ?? {}) as JsonObject;
  return {
    ...textPieces(prompt, { examples: tidy(parts.examples), turns: parts.turns.map(tidy) }, said),
    dialect: plainTextDialect(turnMarkers(history), asSystemTurn),
    isPlainText: true,
    limit: Math.min(limit, Number(whole) - Number(answer) || limit) - padding - MARGIN,
    tokenizer: { text: countText, message: ({ content }) => countText(content) },
    reasoning: reasoningTags(prompt),
  };
}

export const promptFormat = (
  backEnd: BackEnd,
  history: readonly Said[],
  limit: number,
  parts: TextParts,
): PromptFormat =>
  backEnd.isChat ? chatFormat(backEnd, history, limit) : textFormat(backEnd, history, limit, parts);
