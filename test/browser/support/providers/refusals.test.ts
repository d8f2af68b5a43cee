// A mock that took anything would prove nothing. Each case spoils one thing in a request that is accepted.
import t from 'tap';
import { png } from './images.js';
import { PROVIDERS, startProviders } from './server.js';
import { sign } from './wire.js';

const providers = await startProviders(t);
const schema = () => ({ type: 'object', properties: { sides: { type: 'integer' } } });

const chat = (fields = {}): any => ({
  messages: [
    { role: 'user', content: 'Roll.' },
    {
      role: 'assistant',
      tool_calls: [{ id: 'abcdefghi', type: 'function', function: { name: 'roll', arguments: '{}' } }],
      ...fields,
    },
    { role: 'tool', tool_call_id: 'abcdefghi', content: '4' },
  ],
  tools: [{ type: 'function', function: { name: 'roll', parameters: schema() } }],
});

const claude = (): any => ({
  thinking: { type: 'enabled' },
  messages: [
    { role: 'user', content: [{ type: 'text', text: 'Roll.' }] },
    {
      role: 'assistant',
      content: [
        { type: 'thinking', thinking: 'Hm.', signature: sign(PROVIDERS.Claude.model, 'Hm.') },
        { type: 'tool_use', id: 'a', name: 'roll', input: {} },
      ],
    },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: '4' }, image(png(8, 8))] },
  ],
  tools: [{ name: 'roll', input_schema: schema() }],
});

const google = (): any => ({
  contents: [
    { role: 'user', parts: [{ text: 'Roll.' }] },
    {
      role: 'model',
      parts: [
        { functionCall: { name: 'roll', args: {} }, thoughtSignature: sign(PROVIDERS.Gemini.model, 'Hm.') },
      ],
    },
    { role: 'user', parts: [{ functionResponse: { name: 'roll', response: { content: '4' } } }] },
  ],
  tools: [{ function_declarations: [{ name: 'roll', parameters: schema() }] }],
});

const image = (data: string, media_type = 'image/png') => ({ type: 'image', source: { media_type, data } });
const withImage =
  (...args: Parameters<typeof image>) =>
  (body: any) =>
    body.messages[2].content.push(image(...args));
const withId = (id: string) => (body: any) =>
  (body.messages[1].tool_calls[0].id = body.messages[2].tool_call_id = id);
const withSides = (sides: object) => (body: any) =>
  ((body.tools[0].function ?? body.tools[0].function_declarations[0]).parameters.properties.sides = sides);
const nullable = { anyOf: [{ type: 'string' }, { type: 'integer' }], description: 'Sides' };

type Spoiler = [refusal: RegExp, spoil: (body: any) => unknown];

const FOR_CHAT: Spoiler[] = [
  [/followed by a tool message|last/, (body) => body.messages.pop()],
  [/preceding tool call/, (body) => body.messages.splice(1, 1)],
  [/JSON object/, (body) => (body.messages[1].tool_calls[0].function.arguments = '[]')],
  [/Invalid \w+ name/, (body) => (body.messages[1].tool_calls[0].function.name = 'multi.roll')],
];

const FOR_GOOGLE: Spoiler[] = [
  [/maxItems/, withSides({ type: 'array', items: { type: 'string' }, maxItems: 960 })],
  [/unknown field const/, withSides({ type: 'string', const: 'six' })],
  [/must follow a user turn/, (body) => body.contents.shift()],
  [/missing a thought_signature/, (body) => delete body.contents[1].parts[0].thoughtSignature],
  [/Invalid signature/, (body) => (body.contents[1].parts[0].thoughtSignature = sign('other', 'Hm.'))],
  [/must match/, (body) => (body.contents[2].parts = [{ text: '4' }])],
  [/cannot be combined/, (body) => body.tools.push({ google_search: {} })],
];

const CASES: Record<keyof typeof PROVIDERS, [valid: () => any, ...Spoiler[]]> = {
  OpenAI: [
    chat,
    ...FOR_CHAT,
    [/40 characters/, withId('a'.repeat(41))],
    [/empty array/, (body) => (body.tools = [])],
  ],
  Claude: [
    claude,
    [/8000 pixels/, withImage(png(8001, 1))],
    [/5 MB/, withImage(png(1200, 1200, 0))],
    [/does not match its type/, withImage(png(8, 8), 'image/jpeg')],
    [/must start with thinking/, (body) => body.messages[1].content.shift()],
    [/Invalid signature/, (body) => (body.messages[1].content[0].thinking = 'Edited.')],
    [/without tool_result/, (body) => body.messages[2].content.reverse()],
    [/non-whitespace/, (body) => (body.messages[0].content[0].text = ' ')],
    [/must define tools/, (body) => delete body.tools],
  ],
  Gemini: [google, ...FOR_GOOGLE],
  Vertex: [
    google,
    ...FOR_GOOGLE,
    [/only field set/, withSides(nullable)],
    [/must not share/, (body) => body.contents[2].parts.push({ text: 'Go on.' })],
  ],
  OpenRouter: [
    chat,
    ...FOR_CHAT,
    [/Invalid signature/, (body) => (body.messages[1].reasoning_details = [{ text: 'Hm.', signature: 'x' }])],
    [/tool_use id/, withId('functions.roll:0')],
    [/only field set/, (body) => withSides(nullable)(Object.assign(body, { model: 'google/gemini-3-pro' }))],
  ],
  Mistral: [
    chat,
    ...FOR_CHAT,
    [/length of 9/, withId('call_1')],
    [/'user' after role 'tool'/, (body) => body.messages.push({ role: 'user', content: 'Go on.' })],
    [/Extra inputs/, (body) => (body.messages[1].reasoning_content = 'Hm.')],
  ],
  DeepSeek: [
    () => chat({ reasoning_content: 'Hm.' }),
    ...FOR_CHAT,
    [/passed back/, (body) => (body.messages[1].reasoning_content = '')],
    [/passed back/, (body) => body.messages.unshift({ role: 'assistant', content: 'Hello.' })],
    [/with prefix/, (body) => body.messages.push({ role: 'assistant', content: 'It', prefix: true })],
  ],
  Grok: [
    chat,
    ...FOR_CHAT,
    [/maxLength/, withSides({ type: 'string', maxLength: 9 })],
    [/maxItems/, withSides({ type: 'array', items: { type: 'string' }, maxItems: 9 })],
  ],
  Cohere: [
    chat,
    ...FOR_CHAT,
    [/Invalid tool name/, (body) => (body.tools[0].function.name = 'roll-dice')],
    [/cannot contain text/, (body) => (body.messages[1].content = 'I roll.')],
  ],
};

for (const [name, [valid, ...spoilers]] of Object.entries(CASES)) {
  void t.test(`${name} refuses what it is known to`, async (t) => {
    const { host, model } = PROVIDERS[name as keyof typeof PROVIDERS];
    const post = async (spoil: Spoiler[1]) => {
      const body = { model, ...valid() };
      spoil(body);
      const path = body.contents ? `models/${model}:generateContent` : 'chat';
      const response = await fetch(`${providers.url}/${host}/${path}`, {
        method: 'POST',
        body: JSON.stringify(body),
      });
      return [response.status, await response.text()] as const;
    };
    t.match((await post(() => {})).join(), /^200,.*OK\./);
    for (const [refusal, spoil] of spoilers) {
      const [status, text] = await post(spoil);
      t.equal(status, 400, refusal.source);
      t.match(text, refusal);
    }
  });
}
