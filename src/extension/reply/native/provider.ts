// Where a Chat Completion request goes, and who judges it in the end.
import { safeName } from '../../../protocol/safe-name.js';

export interface Provider {
  /** The request's `chat_completion_source`. */
  readonly source: string;
  readonly model: string;
}

/** By source, then by model: a router such as OpenRouter passes on the refusals of a model's maker. */
const MAKERS = {
  anthropic: /^claude:|claude/i,
  google: /^(makersuite|vertexai):|gemini/i,
  mistral: /^mistralai:|(mi|mini|magi|dev|code)stral|[mp]ixtral/i,
  xai: /^xai:|grok/i,
  cohere: /^cohere:|cohere\/|command-[ar]/i,
  deepseek: /deepseek/i,
  moonshot: /^moonshot:|kimi/i,
};

/** Tells one model from another of the same name elsewhere. */
export const addressOf = ({ source, model }: Provider): string => `${source}:${model}`;

export const isBy = (provider: Provider, ...makers: (keyof typeof MAKERS)[]): boolean =>
  makers.some((maker) => MAKERS[maker].test(addressOf(provider)));

export const isVia = ({ source }: Provider, ...sources: string[]): boolean => sources.includes(source);

/** Whether the reasoning behind a call is wanted back in later replies too. */
export const keepsReasoning = (provider: Provider): boolean => isBy(provider, 'deepseek', 'moonshot');

/** What the provider knows a tool as. A dot makes `safeName` add a hash, so that two names never become one. */
export function wireName(name: string, provider: Provider): string {
  // SillyTavern gives this name to Claude's own search.
  if (name === 'web_search' && isVia(provider, 'claude')) return safeName('web.search');
  return safeName(isBy(provider, 'cohere') ? name.replaceAll('-', '.') : name);
}
