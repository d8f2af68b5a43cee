// Writes rounds and requests for a provider that takes native calls.
import { listOf, type JsonObject } from '../../../base/json/values.js';
import type { Definition, Echo, Message, Round } from '../transcript.js';
import { IMAGE_CAPTION, lacksThinking, mendHistory } from './history.js';
import { addressOf, isVia, keepsReasoning, wireName, type Provider } from './provider.js';
import { schemaFor } from './schema.js';

/** With thinking on, these refuse a turn whose calls come without it. Later ones think when they see fit. */
const MUST_THINK = /claude-(3|[a-z]+-4(?!-[6-9]\b))/;

export interface NativeRequest {
  readonly messages: readonly Message[];
  readonly definitions: readonly Definition[];
  readonly mayCall: boolean;
  readonly isFollowUp: boolean;
}

function echoed(echo: Echo | undefined, provider: Provider): JsonObject {
  if (echo?.model !== addressOf(provider)) return {};
  // The fields may come from a stranger's chat file.
  const { reasoning_content } = echo.fields;
  const isWanted = keepsReasoning(provider) && typeof reasoning_content === 'string';
  return echo.fresh ?? (isWanted ? { reasoning_content } : {});
}

/** A round in OpenAI's shape. `nativeBody` fits it to the provider, once its neighbours are known. */
export function nativeMessages(round: Round, provider: Provider): Message[] {
  const { story, calls, notes = [], images = [] } = round;
  // SillyTavern would join two results into one.
  if (isVia(provider, 'ai21') && calls.length > 1) {
    const [first, ...later] = calls;
    const halves = [
      { story, calls: [first!] },
      { ...round, story: '', calls: later },
    ];
    return halves.flatMap((half) => nativeMessages(half, provider));
  }
  const { extras, ...reasoning } = echoed(round.echo, provider);
  const toolCalls = calls.map(({ id, name, args }, index) => ({
    id,
    type: 'function',
    function: { name, arguments: args },
    ...(listOf(extras)[index] as JsonObject | undefined),
  }));
  const said = { role: 'assistant', ...(story.trim() && { content: story }) };
  if (calls.length === 0) return [said, ...notes.map((content) => ({ role: 'user', content }))];

  const results = calls.map(({ id, result }, index) => ({
    role: 'tool',
    tool_call_id: id,
    content: [result.trim() ? result : '[No content]', ...(index === calls.length - 1 ? notes : [])].join(
      '\n\n',
    ),
  }));
  const pictures = images.map((url) => ({ type: 'image_url', image_url: { url } }));
  const shown = { role: 'user', content: [{ type: 'text', text: IMAGE_CAPTION }, ...pictures] };
  return [
    { ...said, ...reasoning, tool_calls: toolCalls },
    ...results,
    ...(images.length > 0 ? [shown] : []),
  ];
}

/** Whether `tool_choice: "none"` reaches the provider and is obeyed. It keeps the prompt's cache. */
function takesBan(template: JsonObject, provider: Provider): boolean {
  const isExcluded = JSON.stringify(template.custom_exclude_body ?? '').includes('tool_choice');
  return !isExcluded && !isVia(provider, 'cohere', 'ai21', 'zai', 'minimax');
}

/** The request to SillyTavern's server. `template` is the one that SillyTavern itself would have sent. */
export function nativeBody(template: JsonObject, request: NativeRequest, provider: Provider): JsonObject {
  const { tools: _theirs, tool_choice: _choice, ...settings } = template;
  const { definitions, mayCall, isFollowUp } = request;
  const hasTools = definitions.length > 0 && (mayCall || takesBan(template, provider));
  const isMerged = Boolean(template.custom_prompt_post_processing);
  const messages = mendHistory(request.messages, { hasTools, isMerged }, provider);
  const tools = definitions.map(({ name, description, parameters }) => ({
    type: 'function',
    function: {
      name: wireName(name, provider),
      description: description || name,
      parameters: schemaFor(parameters, provider),
    },
  }));
  const cannotThink = isVia(provider, 'claude') && MUST_THINK.test(provider.model) && lacksThinking(messages);
  return {
    ...settings,
    messages,
    ...(hasTools && { tools, tool_choice: mayCall ? 'auto' : 'none' }),
    ...(isFollowUp && 'assistant_prefill' in template && { assistant_prefill: '' }),
    ...(cannotThink && { reasoning_effort: 'auto' }),
  };
}
