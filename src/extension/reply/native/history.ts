// Mends a prompt that has calls in it, so that it gets through SillyTavern's converter and the provider takes it.
import { isObject, listOf, parseJson, type JsonObject } from '../../../base/json/values.js';
import type { Message } from '../transcript.js';
import { isBy, isVia, keepsReasoning, wireName, type Provider } from './provider.js';

export const IMAGE_CAPTION = '[The images that the tools returned]';
/** For providers that insist on a turn where the chat has none. */
const PAUSE: Message = { role: 'assistant', content: '…' };
const GO_ON: Message = { role: 'user', content: '[Continue.]' };

interface WireCall {
  readonly id: string;
  readonly function: { readonly name: string; readonly arguments: string };
}

const callsOf = (message: Message | undefined): readonly WireCall[] =>
  listOf(message?.tool_calls) as WireCall[];
const hasCalls = (message: Message | undefined): boolean => callsOf(message).length > 0;
const isStory = (message: Message | undefined): boolean =>
  message?.role === 'assistant' && !hasCalls(message);
const isBlank = ({ content }: Message): boolean => !Array.isArray(content) && !(content as string)?.trim();
const partsOf = (message: Message): readonly JsonObject[] => {
  if (isBlank(message)) return [];
  return typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : message.content!;
};
const isCaption = (message: Message): boolean => partsOf(message)[0]?.text === IMAGE_CAPTION;
const opensTurn = (message: Message): boolean =>
  message.role !== 'assistant' && message.role !== 'tool' && !isCaption(message);

/** For a request without tools, in which some providers refuse calls and some models go on making them. */
function callsAsText(messages: readonly Message[]): Message[] {
  let calls: readonly WireCall[] = [];
  return messages.map((message) => {
    if (hasCalls(message)) {
      calls = callsOf(message);
      return { role: 'assistant', content: message.content };
    }
    if (message.role !== 'tool') return message;
    const call = calls.find(({ id }) => id === message.tool_call_id)?.function;
    const heading = `[Your call ${call?.name ?? ''} ${call?.arguments ?? ''} returned]`;
    return { role: 'user', content: `${heading}\n${message.content as string}` };
  });
}

function idPattern(provider: Provider): RegExp {
  if (isBy(provider, 'mistral')) return /^[A-Za-z0-9]{9}$/;
  // Kimi writes ids such as `functions.roll:0`, and calls less well after reading others.
  return isBy(provider, 'moonshot') ? /^[\w.:-]{1,80}$/ : /^[\w-]{1,40}$/;
}

/** Ids, names and arguments may be another provider's, a model's invention, or from a stranger's chat file. */
function withValidCalls(messages: readonly Message[], provider: Provider): Message[] {
  const pattern = idPattern(provider);
  const used = new Set<string>();
  let unanswered: [given: string, sent: string][] = [];
  const mend = (call: WireCall): WireCall => {
    let { id } = call;
    for (let count = used.size; !pattern.test(id) || used.has(id); count++) {
      id = `call${String(count).padStart(5, '0')}`;
    }
    used.add(id);
    unanswered.push([call.id, id]);
    const { name, arguments: args } = call.function;
    const valid = { name: wireName(name, provider), arguments: isObject(parseJson(args)) ? args : '{}' };
    return { ...call, id, function: valid };
  };
  return messages.map((message) => {
    if (hasCalls(message)) {
      unanswered = [];
      return { ...message, tool_calls: callsOf(message).map(mend) };
    }
    const index = unanswered.findIndex(([given]) => given === message.tool_call_id);
    return index < 0 ? message : { ...message, tool_call_id: unanswered.splice(index, 1)[0]![1] };
  });
}

/** Adds the turns that the provider misses. */
function withTurns(messages: readonly Message[], provider: Provider): Message[] {
  const isGoogle = isBy(provider, 'google');
  const firstTurn = messages.findIndex(({ role }) => role !== 'system');
  const opensWithCall = hasCalls(messages.slice(firstTurn).find((message) => !isStory(message)));
  const needsPause = (message: Message): boolean =>
    isBy(provider, 'google', 'mistral', 'cohere')
      ? message.role === 'user' || message.role === 'system'
      : isBy(provider, 'anthropic') && opensTurn(message);
  const result = messages.flatMap((message, index) => {
    const before = messages[index - 1];
    // Else Vertex gets results and text in one turn, and SillyTavern moves Mistral's text up the chat.
    if (before?.role === 'tool' && needsPause(message)) return [PAUSE, message];
    // Gemini's call must follow a user's turn, and Claude's thinking must open its own.
    const hasThinking = isBy(provider, 'anthropic') && (message.thinking ?? message.reasoning_details);
    const needsUser = (isGoogle && opensWithCall && index === firstTurn) || (hasThinking && isStory(before));
    return needsUser ? [GO_ON, message] : [message];
  });
  // DeepSeek takes no prefill beside tools. For the newest Gemini, SillyTavern would join it to the results.
  const followsResults = result.findLast((message) => !isStory(message))?.role === 'tool';
  const refusesPrefill = isVia(provider, 'deepseek') || (isGoogle && followsResults);
  return refusesPrefill && isStory(result.at(-1)) ? [...result, GO_ON] : result;
}

/** SillyTavern drops the text of these providers' messages with calls, but not that of a message before. */
function withStoryApart(messages: readonly Message[], provider: Provider): Message[] {
  return messages.flatMap((message) => {
    if (!hasCalls(message)) return [message];
    const { content, thinking, ...calls } = message;
    const blocks = thinking ? [...(thinking as JsonObject[]), ...partsOf(message)] : content;
    return [
      ...(blocks ? [{ role: 'assistant', content: blocks }] : []),
      // Cohere refuses text beside calls. SillyTavern puts the message before there, or else words of its own.
      ...(isVia(provider, 'cohere') ? [{ role: 'assistant' }] : []),
      calls,
    ];
  });
}

/** Where SillyTavern joins two of the model's messages it loses the second one's calls, so this joins them first. */
function withStoryJoined(messages: readonly Message[]): Message[] {
  const result: Message[] = [];
  for (let message of messages) {
    while (hasCalls(message) && isStory(result.at(-1))) {
      const before = result.pop()!;
      const name = before.name ? [{ type: 'text', text: `${before.name}:` }] : [];
      const parts = [...name, ...partsOf(before), ...partsOf(message)];
      const isText = parts.every(({ type }) => type === 'text');
      message = { ...message, content: isText ? parts.map(({ text }) => text).join('\n\n') : parts };
    }
    result.push(message);
  }
  return result;
}

/** DeepSeek and Kimi refuse a message of theirs without reasoning, and take an empty text for none. */
function withReasoning(messages: readonly Message[], provider: Provider): readonly Message[] {
  const isWanted =
    isVia(provider, 'deepseek', 'moonshot') ||
    (keepsReasoning(provider) && messages.some((message) => message.reasoning_content));
  if (!isWanted) return messages;
  return messages.map((message) =>
    message.role === 'assistant'
      ? { ...message, reasoning_content: message.reasoning_content || ' ' }
      : message,
  );
}

export interface Conditions {
  readonly hasTools: boolean;
  /** By the user's Prompt Post-Processing, which leaves only text and media in a message. */
  readonly isMerged: boolean;
}

/** Whether the turn under way began with a call that has no thinking of Claude's before it. */
export function lacksThinking(messages: readonly Message[]): boolean {
  const turn = messages.slice(messages.findLastIndex(opensTurn) + 1);
  return turn.some(hasCalls) && !String(partsOf(turn[0]!)[0]?.type).endsWith('thinking');
}

export function mendHistory(
  given: readonly Message[],
  { hasTools, isMerged }: Conditions,
  provider: Provider,
): readonly Message[] {
  let messages = hasTools ? withValidCalls(given, provider) : callsAsText(given);
  if (isMerged) messages = messages.map(({ thinking: _lost, ...message }) => message);
  messages = withTurns(
    messages.filter((message) => !(isStory(message) && isBlank(message))),
    provider,
  );
  if (isVia(provider, 'claude', 'makersuite', 'vertexai', 'cohere'))
    return withStoryApart(messages, provider);
  if (isMerged || isVia(provider, 'deepseek', 'minimax', 'ai21')) messages = withStoryJoined(messages);
  return withReasoning(messages, provider);
}
