// OpenAI, and the providers that speak its format with rules of their own.
import { checkGoogleSchemas } from './google.js';
import { checkTools, halves, imageItem, insist, isObjectText, nextId, onlyKeys, schemasIn } from './wire.js';
import { sign, unsign, type Answer, type Item, type Reading, type Wire } from './wire.js';

const NAME = /^[\w-]{1,64}$/;

function contentItems({ role, content }: any): Item[] {
  const kind = role === 'assistant' ? 'story' : role === 'tool' ? 'result' : 'user';
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
  return parts.flatMap((part: any) => {
    if (part.type === 'text') return part.text ? [{ kind, text: part.text }] : [];
    insist(part.type === 'image_url', `Invalid content type: ${part.type}`);
    insist(role === 'user', 'Images are only allowed in messages with role user');
    return [imageItem(part.image_url.url)];
  });
}

/** The rules that all who use this format have. */
export function readChat(body: any, reasoningOf = (_message: any): string | undefined => undefined): Reading {
  let unanswered: string[] = [];
  const items = body.messages.flatMap((message: any): Item[] => {
    if (message.role === 'tool') {
      insist(unanswered.includes(message.tool_call_id), 'A tool message must answer a preceding tool call');
      insist(message.content, 'A tool message needs content');
      unanswered = unanswered.filter((id) => id !== message.tool_call_id);
      return contentItems(message);
    }
    insist(unanswered.length === 0, 'Tool calls must be followed by a tool message for each');
    insist(message.tool_calls?.length !== 0, 'tool_calls: empty array');
    insist(message.tool_calls || message.content, 'A message must have content or tool calls');
    unanswered = (message.tool_calls ?? []).map(({ id }: any) => id);
    insist(new Set(unanswered).size === unanswered.length, 'Duplicate tool call id');
    const calls = (message.tool_calls ?? []).map(({ function: { name, arguments: text } }: any) => {
      insist(NAME.test(name), `Invalid function name: ${name}`);
      insist(isObjectText(text), 'Tool arguments must be a stringified JSON object');
      return { kind: 'call', name, text };
    });
    const reasoning = reasoningOf(message)?.trim();
    return [
      ...(reasoning ? [{ kind: 'reasoning', text: reasoning }] : []),
      ...contentItems(message),
      ...calls,
    ];
  });
  insist(unanswered.length === 0, 'Tool calls must be followed by a tool message for each');
  insist(body.tools || !body.tool_choice, 'tool_choice is only allowed when tools are specified');
  const tools = (body.tools ?? []).map(({ function: { name, description, parameters } }: any) => ({
    name,
    description,
    schema: parameters,
  }));
  checkTools(tools, NAME);
  return { items, tools, mayCall: tools.length > 0 && body.tool_choice !== 'none' };
}

const callsIn = (body: any): any[] => body.messages.flatMap((message: any) => message.tool_calls ?? []);

export const wireCalls = ({ calls = [] }: Answer, newId: () => string) =>
  calls.map(({ name, args }) => ({ id: newId(), type: 'function', function: { name, arguments: args } }));

interface Manner {
  read: Wire['read'];
  newId?: () => string;
  /** The fields that carry reasoning: of a whole message, and of each delta. */
  reasoning?: (text: string, model: string) => [whole: object, ...deltas: object[]];
  /** Each call comes whole, all in one event and under one index. */
  isCallWhole?: boolean;
}

function chatWire({ read, newId = () => nextId('call_'), reasoning, isCallWhole }: Manner): Wire {
  const thought = (answer: Answer, { model }: any) =>
    (answer.reasoning && reasoning?.(answer.reasoning, model)) || [{}];
  const ending = ({ calls }: Answer) => (calls?.length ? 'tool_calls' : 'stop');
  return {
    read,
    whole(answer, body) {
      const calls = wireCalls(answer, newId);
      const said = { role: 'assistant', content: answer.story ?? null, ...thought(answer, body)[0] };
      const message = { ...said, ...(calls.length > 0 && { tool_calls: calls }) };
      return { object: 'chat.completion', choices: [{ index: 0, message, finish_reason: ending(answer) }] };
    },
    events(answer, body) {
      const calls = wireCalls(answer, newId);
      const pieces = calls.flatMap((call, index) => [
        [{ index, ...call, function: { ...call.function, arguments: '' } }],
        ...halves(call.function.arguments).map((piece) => [{ index, function: { arguments: piece } }]),
      ]);
      const together = calls.length > 0 ? [calls.map((call) => ({ ...call, index: 0 }))] : [];
      const deltas = [
        { role: 'assistant', content: '' },
        ...thought(answer, body).slice(1),
        ...halves(answer.story).map((content) => ({ content })),
        ...(isCallWhole ? together : pieces).map((tool_calls) => ({ tool_calls })),
      ];
      const choices = [...deltas.map((delta) => ({ delta })), { delta: {}, finish_reason: ending(answer) }];
      return [
        ...choices.map((choice) => ({ choices: [{ index: 0, ...choice }] })),
        { choices: [] },
        '[DONE]',
      ];
    },
  };
}

const reasoningContent: Manner['reasoning'] = (text) => [
  { reasoning_content: text },
  ...halves(text).map((piece) => ({ content: null, reasoning_content: piece })),
];

export const openai = chatWire({
  read(body) {
    insist(body.tools?.length !== 0, 'tools: empty array');
    insist(!(body.tools?.length > 128), 'tools: array too long');
    for (const call of callsIn(body))
      insist(call.id && call.id.length <= 40, 'A call id may have 40 characters');
    return readChat(body);
  },
});

export const grok = chatWire({
  reasoning: reasoningContent,
  read(body) {
    const reading = readChat(body, (message) => message.reasoning_content);
    for (const key of reading.tools.flatMap(({ schema }) => schemasIn(schema)).flatMap(Object.keys)) {
      insist(!/^m(in|ax)(Length|Items|Contains)$/.test(key), `Invalid arguments passed to the model: ${key}`);
    }
    return reading;
  },
});

export const deepseek = chatWire({
  reasoning: reasoningContent,
  read(body) {
    const last = body.messages.at(-1);
    insist(last.role !== 'assistant' || last.prefix, 'The last message must be a user message, or a prefix');
    insist(!last.prefix || !body.tools, 'Function call should not be used with prefix');
    const mustReason = body.thinking?.type !== 'disabled' && callsIn(body).length > 0;
    for (const { role, reasoning_content } of body.messages) {
      insist(
        !mustReason || role !== 'assistant' || reasoning_content || last.prefix,
        'reasoning_content must be passed back',
      );
    }
    return readChat(body, (message) => message.reasoning_content);
  },
});

export const mistral = chatWire({
  newId: () => nextId('m'),
  isCallWhole: true,
  read(body) {
    for (const [index, message] of body.messages.entries()) {
      onlyKeys(message, 'role content name tool_calls tool_call_id prefix', 'Extra inputs are not permitted');
      const before = body.messages[index - 1]?.role;
      const mayFollow = { tool: ['assistant', 'tool'], assistant: ['assistant', 'user', 'tool'] }[
        before as string
      ];
      insist(
        mayFollow?.includes(message.role) ?? true,
        `Unexpected role '${message.role}' after role '${before}'`,
      );
    }
    const last = body.messages.at(-1);
    insist(last.role !== 'assistant' || last.prefix, 'Expected last role User or Tool');
    for (const call of callsIn(body)) {
      onlyKeys(call, 'id type function index', 'Extra inputs are not permitted');
      insist(/^[a-zA-Z0-9]{9}$/.test(call.id), 'A tool call id must be a-z, A-Z, 0-9, with a length of 9');
    }
    return readChat(body);
  },
});

/** With a model of Claude's or Gemini's behind it, whose refusals it passes on. */
export const openrouter = chatWire({
  newId: () => nextId('toolu_'),
  reasoning(text, model) {
    const detail = (fields: object) => [{ type: 'reasoning.text', format: 'unknown', index: 0, ...fields }];
    const signature = sign(model, text);
    return [
      { reasoning: text, reasoning_details: detail({ text, signature }) },
      ...halves(text).map((piece) => ({ reasoning: piece, reasoning_details: detail({ text: piece }) })),
      { reasoning_details: detail({ signature }) },
    ];
  },
  read(body) {
    const reading = readChat(body, ({ reasoning_details: details = [] }) => {
      for (const { text, signature } of details)
        insist(unsign(body.model, signature) === text, 'Invalid signature');
      return details[0]?.text;
    });
    if (body.model.startsWith('google/')) checkGoogleSchemas(reading.tools, true);
    if (body.model.startsWith('anthropic/')) {
      const ids = callsIn(body).map(({ id }) => id);
      insist(
        new Set(ids).size === ids.length && ids.every((id) => /^[\w-]+$/.test(id)),
        'Invalid tool_use id',
      );
      insist(body.tools || ids.length === 0, 'toolConfig must be defined when using toolUse blocks');
    }
    return reading;
  },
});
