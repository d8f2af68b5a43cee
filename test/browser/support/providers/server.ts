// One loopback server that stands in for every provider. A path starts with the provider's real host.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Scope } from '../../../support/hub.js';
import { listen } from '../listen.js';
import type { TavernOptions } from '../sillytavern.js';
import { claude } from './claude.js';
import { cohere } from './cohere.js';
import { gemini, vertex } from './google.js';
import { deepseek, grok, mistral, openai, openrouter } from './openai.js';
import { Refusal, type Answer, type Reading, type Wire } from './wire.js';

export interface MockProvider {
  /** SillyTavern's name for it. */
  source: string;
  host: string;
  model: string;
  wire: Wire;
  /** Whether it wants its reasoning back with its calls. */
  reasons: boolean;
}

const mock = (source: string, host: string, model: string, wire: Wire, reasons = true): MockProvider => ({
  source,
  host,
  model,
  wire,
  reasons,
});

export const PROVIDERS = {
  OpenAI: mock('openai', 'api.openai.com', 'gpt-4o', openai, false),
  Claude: mock('claude', 'api.anthropic.com', 'claude-sonnet-4-5', claude),
  Gemini: mock('makersuite', 'generativelanguage.googleapis.com', 'gemini-3-flash-preview', gemini),
  Vertex: mock('vertexai', 'us-central1-aiplatform.googleapis.com', 'gemini-3-flash-preview', vertex),
  OpenRouter: mock('openrouter', 'openrouter.ai', 'anthropic/claude-sonnet-4.5', openrouter),
  Mistral: mock('mistralai', 'api.mistral.ai', 'mistral-medium-latest', mistral, false),
  DeepSeek: mock('deepseek', 'api.deepseek.com', 'deepseek-v4-flash-vision-exp', deepseek),
  Grok: mock('xai', 'api.x.ai', 'grok-4', grok),
  Cohere: mock('cohere', 'api.cohere.ai', 'command-a-vision-07-2025', cohere, false),
};

export type Turn = Answer | ((reading: Reading) => Answer | Promise<Answer>);

/** In every provider's fields at once. SillyTavern learns from it that the model sees and calls. */
function modelList({ model }: MockProvider) {
  const entry = {
    id: model,
    name: model,
    context_length: 128_000,
    max_context_length: 128_000,
    pricing: { prompt: '0', completion: '0' },
    supported_parameters: ['tools'],
    architecture: { input_modalities: ['text', 'image'] },
    capabilities: { completion_chat: true, function_calling: true, vision: true },
    supportedGenerationMethods: ['generateContent'],
  };
  return { data: [entry], models: [entry] };
}

export class MockProviders {
  url = '';
  /** Since the last `script`: the requests that were accepted, and why others were not. */
  requests: (Reading & { body: any })[] = [];
  refusals: string[] = [];
  private turns: Turn[] = [];

  /** One turn answers one request. After the last, the model says "OK.". */
  script(...turns: Turn[]) {
    this.turns = turns;
    this.requests = [];
    this.refusals = [];
  }

  async answer(request: IncomingMessage, response: ServerResponse) {
    const send = (status: number, body: object) =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const path = request.url!;
    const provider = Object.values(PROVIDERS).find(({ host }) => path.startsWith(`/${host}/`));
    if (provider && /\/models(\?|$)/.test(path)) return send(200, modelList(provider));
    if (!provider || !/\/(completions|messages|chat)$|generateContent/i.test(path)) return send(404, {});

    // Google has the model and the manner of answering in the path.
    const [, model, method] = /models\/(.+):(\w+)/.exec(path) ?? [];
    const body: any = {
      model,
      stream: method === 'streamGenerateContent',
      ...((await json(request)) as object),
    };
    let reading: Reading;
    try {
      reading = provider.wire.read(body);
    } catch (error) {
      const message = error instanceof Refusal ? error.message : `Malformed request: ${String(error)}`;
      this.refusals.push(message);
      return send(400, { error: { message } });
    }
    this.requests.push({ ...reading, body });
    const turn = this.turns.shift() ?? { story: 'OK.' };
    const answer = typeof turn === 'function' ? await turn(reading) : turn;
    if (!body.stream) return send(200, provider.wire.whole(answer, body));

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of provider.wire.events(answer, body)) {
      const name = typeof event === 'object' && 'type' in event ? `event: ${event.type as string}\n` : '';
      response.write(`${name}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  /** Points every address in the test's copy of SillyTavern's server here, and gives it made-up keys. */
  readonly redirect: TavernOptions['prepare'] = ({ pluginsFolder, userFolder }) => {
    const source = join(pluginsFolder, '../src');
    for (const name of readdirSync(source, { recursive: true, encoding: 'utf8' })) {
      if (!name.endsWith('.js')) continue;
      const code = readFileSync(join(source, name), 'utf8');
      writeFileSync(join(source, name), code.replace(/https:\/\/(?=[\w$])/g, `${this.url}/`));
    }
    const secrets = Object.values(PROVIDERS).map(({ source }) => [
      `api_key_${source}`,
      [{ id: source, value: 'made-up', label: 'Mock', active: true }],
    ]);
    writeFileSync(join(userFolder, 'secrets.json'), JSON.stringify(Object.fromEntries(secrets)));
  };
}

export async function startProviders(scope: Scope): Promise<MockProviders> {
  const providers = new MockProviders();
  const server = createServer((request, response) => void providers.answer(request, response));
  providers.url = `http://127.0.0.1:${await listen(scope, server)}`;
  return providers;
}
