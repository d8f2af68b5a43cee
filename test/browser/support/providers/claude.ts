import {
  checkTools,
  halves,
  imageItem,
  insist,
  isObject,
  nextId,
  onlyKeys,
  schemasIn,
  sign,
  unsign,
} from './wire.js';
import type { Answer, Item, Wire } from './wire.js';

const STARTS = {
  'image/png': '\x89PNG',
  'image/jpeg': '\xff\xd8',
  'image/gif': 'GIF8',
  'image/webp': 'RIFF',
};

/** Of a PNG or a JPEG. */
function longestSide(bytes: Buffer): number {
  if (bytes[0] === 0x89) return Math.max(bytes.readUInt32BE(16), bytes.readUInt32BE(20));
  let at = 2;
  while (bytes[at + 1] !== 0xc0 && bytes[at + 1] !== 0xc2) at += 2 + bytes.readUInt16BE(at + 2);
  return Math.max(bytes.readUInt16BE(at + 5), bytes.readUInt16BE(at + 7));
}

function image({ media_type: type, data }: any): Item {
  const item = imageItem(`data:${type};base64,${data}`);
  const bytes = Buffer.from(data, 'base64');
  insist(data.length <= 5 * 2 ** 20, 'The image exceeds 5 MB');
  insist(
    bytes.toString('latin1', 0, 4).startsWith(STARTS[type as 'image/png']),
    'The image does not match its type',
  );
  insist(!/png|jpeg/.test(type) || longestSide(bytes) <= 8000, 'The image exceeds 8000 pixels');
  return item;
}

function itemOf(block: any, role: string, model: string): Item {
  switch (block.type) {
    case 'text':
      insist(block.text.trim(), 'Text content blocks must contain non-whitespace text');
      return { kind: role === 'user' ? 'user' : 'story', text: block.text };
    case 'thinking':
      onlyKeys(block, 'type thinking signature', 'thinking');
      insist(role === 'assistant' && unsign(model, block.signature) === block.thinking, 'Invalid signature');
      return { kind: 'reasoning', text: block.thinking };
    case 'tool_use':
      insist(/^[\w-]+$/.test(block.id), 'tool_use.id: String should match pattern');
      insist(block.name && isObject(block.input), 'tool_use.input: Input should be a valid dictionary');
      return { kind: 'call', name: block.name, text: JSON.stringify(block.input) };
    case 'tool_result':
      return { kind: 'result', text: block.content };
    default:
      insist(block.type === 'image' && role === 'user', `Unexpected block: ${block.type}`);
      return image(block.source);
  }
}

const ofType = (message: any, type: string): any[] =>
  message?.content.filter((block: any) => block.type === type) ?? [];

function checkTurns({ messages, thinking, tools }: any) {
  const ids = messages.flatMap((message: any) => ofType(message, 'tool_use')).map(({ id }: any) => id);
  insist(new Set(ids).size === ids.length, 'tool_use ids must be unique');
  insist(tools || ids.length === 0, 'Requests which include tool_use blocks must define tools');
  for (const [index, message] of messages.entries()) {
    onlyKeys(message, 'role content', 'Extra inputs are not permitted');
    insist(message.content.length > 0, 'All messages must have non-empty content');
    const asked = ofType(message, 'tool_use').map(({ id }) => id);
    const answered = messages[index + 1]?.content
      .slice(0, asked.length)
      .map((block: any) => block.tool_use_id);
    insist(asked.join() === (answered ?? []).join(), 'tool_use ids were found without tool_result blocks');
    const results = ofType(message, 'tool_result').length;
    insist(results === ofType(messages[index - 1], 'tool_use').length, 'Unexpected tool_result');
    insist(
      !ofType(message, 'thinking')[0] || message.content[0].type === 'thinking',
      'The first block must be thinking',
    );
  }
  const start = messages.findLastIndex(
    (message: any) => message.role === 'user' && !ofType(message, 'tool_result')[0],
  );
  const opening = messages[start + 1]?.content[0].type;
  insist(
    thinking?.type !== 'enabled' || !opening || opening === 'thinking',
    'A final turn must start with thinking',
  );
  insist(thinking || opening !== 'thinking', 'When thinking is disabled, the final turn cannot contain it');
}

function blocksOf({ story, reasoning, calls = [] }: Answer, { model, thinking }: any): any[] {
  return [
    ...(thinking && reasoning
      ? [{ type: 'thinking', thinking: reasoning, signature: sign(model, reasoning) }]
      : []),
    ...(story ? [{ type: 'text', text: story }] : []),
    ...calls.map(({ name, args }) => ({ type: 'tool_use', id: nextId('toolu_'), name, input: args })),
  ];
}

/** How a block starts, and its deltas. */
function streamed(block: any): [object, ...object[]] {
  const pieces = (type: string, key: string, text: string) =>
    halves(text).map((piece) => ({ type, [key]: piece }));
  if (block.type === 'text') return [{ ...block, text: '' }, ...pieces('text_delta', 'text', block.text)];
  if (block.type === 'tool_use') {
    return [
      { ...block, input: {} },
      ...pieces('input_json_delta', 'partial_json', block.input === '{}' ? '' : block.input),
    ];
  }
  const signature = { type: 'signature_delta', signature: block.signature };
  return [
    { ...block, thinking: '', signature: '' },
    ...pieces('thinking_delta', 'thinking', block.thinking),
    signature,
  ];
}

export const claude: Wire = {
  read(body) {
    const tools = (body.tools ?? []).map(({ name, description, input_schema: schema, type }: any) => {
      insist(schema || type, 'input_schema: Field required');
      insist(!schema?.anyOf && !schema?.oneOf, 'input_schema does not support a union at the top level');
      for (const key of schemasIn(schema).flatMap((part) => Object.keys(part.properties ?? {}))) {
        insist(/^[\w.-]{1,64}$/.test(key), 'Property keys should match pattern');
      }
      return { name, description, schema };
    });
    checkTools(tools, /^[\w-]{1,64}$/);
    checkTurns(body);
    const items = body.messages.flatMap(({ role, content }: any) =>
      content.map((block: any) => itemOf(block, role, body.model)),
    );
    // Those without a schema are Claude's own, such as its search.
    const given = tools.filter(({ schema }: any) => schema);
    return { items, tools: given, mayCall: given.length > 0 && body.tool_choice?.type !== 'none' };
  },

  whole: (answer, body) => ({
    type: 'message',
    role: 'assistant',
    content: blocksOf(answer, body).map((block) =>
      block.input ? { ...block, input: JSON.parse(block.input) } : block,
    ),
  }),

  events: (answer, body) => [
    { type: 'message_start', message: { type: 'message', role: 'assistant', content: [] } },
    { type: 'ping' },
    ...blocksOf(answer, body).flatMap((block, index) => {
      const [content_block, ...deltas] = streamed(block);
      return [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    { type: 'message_delta', delta: { stop_reason: answer.calls?.length ? 'tool_use' : 'end_turn' } },
    { type: 'message_stop' },
  ],
};
