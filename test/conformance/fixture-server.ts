// A stdio server with the tools, resources and prompts that the suite's scenarios ask for by name.
import { setTimeout as delay } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { subscribe: true },
  completions: {},
  logging: {},
};
const server = new Server({ name: 'fixture', version: '1' }, { capabilities });
const handle = (method: string, handler: (params: any) => unknown) =>
  server.setRequestHandler(method as any, ((request: any) => handler(request.params)) as any);

const text = (value: string) => ({ type: 'text', text: value });
const says = (value: string) => ({ content: [text(value)] });
const embedded = (uri: string) => ({
  type: 'resource',
  resource: { uri, mimeType: 'text/plain', text: 'Embedded.' },
});
const asks = async (method: string, params: object) =>
  says(`Answered: ${JSON.stringify(await server.request({ method, params } as any))}`);
const form = (message: string, properties: object) =>
  asks('elicitation/create', { message, requestedSchema: { type: 'object', properties } });
const titled = (...values: string[]) => values.map((value) => ({ const: value, title: value.toUpperCase() }));
const BYTES = Buffer.from('The suite does not decode these.').toString('base64');
const IMAGE = { type: 'image', mimeType: 'image/png', data: BYTES };

const tools: Record<string, (params: any) => unknown> = {
  json_schema_2020_12_tool: () => says('Valid.'),
  test_simple_text: () => says('Plain text.'),
  test_image_content: () => ({ content: [IMAGE] }),
  test_audio_content: () => ({ content: [{ type: 'audio', mimeType: 'audio/wav', data: BYTES }] }),
  test_embedded_resource: () => ({ content: [embedded('test://embedded-resource')] }),
  test_multiple_content_types: () => ({ content: [text('Three kinds:'), IMAGE, embedded('test://mixed')] }),
  test_error_handling: () => ({ ...says('Failed on purpose.'), isError: true }),
  async test_tool_with_progress({ _meta: { progressToken } = {} as any }) {
    for (const progress of progressToken === undefined ? [] : [0, 50, 100]) {
      const params = { progressToken, progress, total: 100 };
      await server.notification({ method: 'notifications/progress', params });
      await delay(50);
    }
    return says('Done.');
  },
  async test_trigger_tool_change() {
    tools[`added_${Object.keys(tools).length}`] = () => says('Added.');
    await server.sendToolListChanged();
    return says('Changed.');
  },
  async test_trigger_prompt_change() {
    prompts[`added_${Object.keys(prompts).length}`] = { content: () => [text('Added.')] };
    await server.sendPromptListChanged();
    return says('Changed.');
  },
  async test_tool_with_logging() {
    for (const data of ['Started.', 'Working.', 'Done.'])
      await server.sendLoggingMessage({ level: 'info', data });
    return says('Logged.');
  },
  test_sampling: ({ arguments: { prompt } }) =>
    asks('sampling/createMessage', { messages: [{ role: 'user', content: text(prompt) }], maxTokens: 100 }),
  test_elicitation: ({ arguments: { message } }) =>
    form(message, { username: { type: 'string' }, email: { type: 'string' } }),
  test_elicitation_sep1034_defaults: () =>
    form('Defaults', {
      name: { type: 'string', default: 'John Doe' },
      age: { type: 'integer', default: 30 },
      score: { type: 'number', default: 95.5 },
      status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
      verified: { type: 'boolean', default: true },
    }),
  test_elicitation_sep1330_enums: () =>
    form('Choices', {
      untitledSingle: { type: 'string', enum: ['option1', 'option2'] },
      titledSingle: { type: 'string', oneOf: titled('value1', 'value2') },
      legacyEnum: { type: 'string', enum: ['opt1', 'opt2'], enumNames: ['One', 'Two'] },
      untitledMulti: { type: 'array', items: { type: 'string', enum: ['option1', 'option2'] } },
      titledMulti: { type: 'array', items: { anyOf: titled('value1', 'value2') } },
    }),
  // These two send what the client has not asked for, so that the suite sees whether the hub keeps it back.
  async test_logging_tool() {
    const params = { level: 'info', data: 'Nobody asked for this.' };
    await server.transport!.send({ jsonrpc: '2.0', method: 'notifications/message', params });
    return says('Logged.');
  },
  async test_streaming_elicitation() {
    const params = { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } };
    await server.transport!.send({ jsonrpc: '2.0', id: 'ask', method: 'elicitation/create', params });
    return says('Asked.');
  },
  async test_resource_update() {
    await server.sendResourceUpdated({ uri: 'test://watched-resource' });
    return says('Updated.');
  },
};
const SCHEMA_2020_12 = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  $defs: { address: { $anchor: 'addressDef', type: 'string' } },
  properties: { from: { $ref: '#/$defs/address' }, to: { $ref: '#addressDef' } },
  allOf: [{ anyOf: [{ required: ['from'] }, { required: ['to'] }] }],
  if: { required: ['from'] },
  // oxlint-disable-next-line unicorn/no-thenable -- a JSON Schema keyword
  then: { required: ['to'] },
  else: { maxProperties: 1 },
  additionalProperties: false,
};
handle('tools/list', () => ({
  tools: Object.keys(tools).map((name) => ({
    name,
    description: name,
    inputSchema: name.startsWith('json_schema') ? SCHEMA_2020_12 : { type: 'object' },
  })),
}));
handle('tools/call', (params) => tools[params.name]!(params));

const prompts: Record<string, { needs?: string[]; content: (args: any) => object[] }> = {
  test_simple_prompt: { content: () => [text('A prompt.')] },
  test_prompt_with_arguments: {
    needs: ['arg1', 'arg2'],
    content: ({ arg1, arg2 }) => [text(`${arg1} and ${arg2}`)],
  },
  test_prompt_with_embedded_resource: {
    needs: ['resourceUri'],
    content: ({ resourceUri }) => [embedded(resourceUri)],
  },
  test_prompt_with_image: { content: () => [IMAGE, text('Describe it.')] },
};
handle('prompts/list', () => ({
  prompts: Object.entries(prompts).map(([name, { needs }]) => ({
    name,
    description: name,
    arguments: needs?.map((needed) => ({ name: needed, required: true })),
  })),
}));
handle('prompts/get', ({ name, arguments: args }) => ({
  messages: prompts[name]!.content(args).map((content) => ({ role: 'user', content })),
}));
handle('completion/complete', ({ argument }) => ({ completion: { values: [`${argument.value}is`] } }));

const resources: Record<string, object> = {
  'test://static-text': { mimeType: 'text/plain', text: 'Static text.' },
  'test://static-binary': { mimeType: 'image/png', blob: BYTES },
  'test://watched-resource': { mimeType: 'text/plain', text: 'Watched.' },
};
handle('resources/list', () => ({
  resources: Object.keys(resources).map((uri) => ({ uri, name: uri, description: uri })),
}));
handle('resources/templates/list', () => ({
  resourceTemplates: [{ uriTemplate: 'test://template/{id}/data', name: 'template' }],
}));
handle('resources/read', ({ uri }) => {
  const id = /^test:\/\/template\/(.+)\/data$/.exec(uri)?.[1];
  const contents = id ? { mimeType: 'application/json', text: JSON.stringify({ id }) } : resources[uri];
  if (!contents) throw Object.assign(new Error('Resource not found.'), { code: -32002 });
  return { contents: [{ uri, ...contents }] };
});
handle('resources/subscribe', () => ({}));
handle('resources/unsubscribe', () => ({}));

await server.connect(new StdioServerTransport());
