// Writes rounds and requests for a provider that takes native calls.
import type { JsonObject } from '../../../base/json/values.js';
import type { Definition, Message, Round } from '../transcript.js';
import type { Provider } from './provider.js';

export interface NativeRequest {
  readonly messages: readonly Message[];
  readonly definitions: readonly Definition[];
  readonly mayCall: boolean;
  readonly isFollowUp: boolean;
}

export function nativeMessages(
  { story, calls, echo, notes = [], images = [] }: Round,
  provider: Provider,
): Message[] {
  const toolCalls = calls.map(({ id, name, args }) => ({
    id,
    type: 'function',
    function: { name, arguments: args },
  }));
  const reasoning = echo?.model === provider.model ? echo.fields.reasoning_content : undefined;
  const pictures = images.map((url) => ({ type: 'image_url', image_url: { url } }));
  return [
    { role: 'assistant', content: story, tool_calls: toolCalls, reasoning_content: reasoning },
    ...calls.map(({ id, result }, index) => ({
      role: 'tool',
      tool_call_id: id,
      content: [result, ...(index === calls.length - 1 ? notes : [])].join('\n\n'),
    })),
    ...(pictures.length > 0 ? [{ role: 'user', content: pictures }] : []),
  ];
}

export function nativeBody(template: JsonObject, request: NativeRequest, _provider: Provider): JsonObject {
  return {
    ...template,
    messages: request.messages,
    tools: request.definitions.map((definition) => ({ type: 'function', function: definition })),
    tool_choice: request.mayCall ? 'auto' : 'none',
    ...(request.isFollowUp && { assistant_prefill: '' }),
  };
}
