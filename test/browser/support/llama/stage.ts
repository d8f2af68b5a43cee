// SillyTavern on Text Completion, with a real llama-server behind a proxy that can put words in its mouth.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { temporaryFolder, type Scope } from '../../../support/hub.js';
import { freePort } from '../../../support/ports.js';
import { eventually } from '../../../support/wait.js';
import { startChatStage } from '../chat-stage.js';
import { listen } from '../listen.js';
import { tinyModel } from './tiny-model.js';

export const NO_SERVER =
  'put the path of llama-server in LLAMA_SERVER; on Debian, `.ci/llama-path` prints one';
/** The model's tokens are single letters. */
export const CONTEXT = 8192;

export interface Completion {
  body: any;
  status: number;
  /** What the model itself wrote. */
  content: string;
  /** The prompt's tokens: those that llama.cpp had cached, and those that it read. */
  cached: number;
  read: number;
}

async function startServer(scope: Scope): Promise<string> {
  if (!process.env.LLAMA_SERVER) throw new Error(`There is no model server: ${NO_SERVER}.`);
  const model = join(temporaryFolder(scope), 'tiny.gguf');
  writeFileSync(model, tinyModel());
  const port = await freePort();
  const args = `--host 127.0.0.1 --port ${port} --ctx-size ${CONTEXT} --parallel 1 --threads 1 --offline`;
  const child = spawn(process.env.LLAMA_SERVER, ['--model', model, ...args.split(' ')], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  scope.teardown(() => (child.kill(), exited));
  let output = '';
  child.stderr.on('data', (chunk) => (output += chunk));
  const url = `http://127.0.0.1:${port}`;
  const isReady = async () => {
    if (child.exitCode !== null) throw new Error(`llama-server did not start: ${output}`);
    return (await fetch(`${url}/health`).catch(() => {}))?.ok;
  };
  await eventually(isReady, 'llama-server to load its model', 120_000);
  return url;
}

class Proxy {
  /** Since the last `script`. */
  completions: Completion[] = [];
  private texts: (string | undefined)[] = [];

  constructor(readonly serverUrl: string) {}

  /** Each text replaces one answer. Undefined lets the model's own through. */
  script(...texts: (string | undefined)[]) {
    this.texts = texts;
    this.completions = [];
  }

  async answer(request: IncomingMessage, response: ServerResponse) {
    const sent = (await text(request)) || undefined;
    const real = await fetch(this.serverUrl + request.url, { method: request.method, body: sent });
    let answer = await real.text();
    if (request.url === '/completion') answer = this.rewrite(JSON.parse(sent!), real.status, answer);
    response.writeHead(real.status, { 'content-type': real.headers.get('content-type')! }).end(answer);
  }

  private rewrite(body: any, status: number, answer: string): string {
    const events = (answer.match(/(?<=^data: ).*/gm) ?? [answer]).map((data) => JSON.parse(data));
    const last = events.at(-1);
    const content = events.map((event) => event.content).join('');
    this.completions.push({
      body,
      status,
      content,
      cached: last.timings?.cache_n,
      read: last.timings?.prompt_n,
    });
    const scripted = this.texts.shift();
    if (scripted === undefined || status !== 200) return answer;
    const data = JSON.stringify({ ...last, content: scripted });
    return body.stream ? `data: ${data}\n\n` : data;
  }
}

export async function startLlamaStage(scope: Scope) {
  const llama = new Proxy(await startServer(scope));
  const server = createServer((request, response) => {
    llama.answer(request, response).catch(() => response.destroy());
  });
  const url = `http://127.0.0.1:${await listen(scope, server)}`;
  const stage = await startChatStage(scope, {
    tavern: {
      config: { logging: { minLogLevel: 1 } },
      settings(settings) {
        Object.assign(settings, { main_api: 'textgenerationwebui', max_context: CONTEXT, amount_gen: 150 });
        Object.assign(settings.textgenerationwebui_settings, {
          type: 'llamacpp',
          server_urls: { llamacpp: url },
          seed: 1,
        });
      },
    },
  });
  const calls: unknown[] = [];
  await stage.provideAllowed('open_door', (args) => (calls.push(args), 'It creaks open on a dark stair.'), {
    schema: {
      type: 'object',
      properties: { door: { enum: ['north', 'south'] }, force: { type: 'integer', minimum: 1, maximum: 20 } },
      required: ['door', 'force'],
    },
  });

  /** A whole turn. Resolves to its completions. */
  async function say(...texts: (string | undefined)[]) {
    llama.script(...texts);
    await stage.script('/send Open the door. | /trigger await=true');
    await stage.untilTurnEnds();
    return llama.completions;
  }

  return {
    ...stage,
    llama,
    calls,
    say,

    /** Adds more story than the context holds. Its lines differ from their start, as real ones do. */
    fillContext: () =>
      stage.tab.inTavern(({ chat, name1, name2 }, count) => {
        for (let index = 0; index < count; index++) {
          const is_user = index % 2 === 0;
          const mes = `${index}: the path winds on under old trees, and the light grows thin between them.`;
          chat.push({ name: is_user ? name1 : name2, is_user, mes, extra: {} });
        }
      }, CONTEXT / 64),

    /** A turn with one call: the tokens of its first prompt, and how many of them the follow-up had read again. */
    async measureReuse() {
      const call = '<tool_call>{"name": "open_door", "arguments": {"door": "north", "force": 3}}</tool_call>';
      const [first, followUp] = await say(`She pushes.\n${call}`, 'A stair leads down.');
      if (!followUp?.body.prompt.includes('a dark stair'))
        throw new Error('The result did not reach the model.');
      const tokens = first!.cached + first!.read;
      return { tokens, again: Math.max(0, tokens - followUp.cached) };
    },
  };
}
