import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { RawJson } from '../base/json/raw-json.js';
import { readJson } from '../base/json/read.js';
import { isObject, parseJson } from '../base/json/values.js';
import { escapeToOneLine } from '../base/text/escape-controls.js';
import { readText, writePrivateFile } from '../home/private-file.js';
import { ClientError, type CallOptions as HubCallOptions, type HubClient } from '../protocol/hub-client.js';
import { askOnTerminal } from './ask.js';
import { argumentsFromWords } from './call-arguments.js';
import { CommandError, EXIT_USAGE } from './command-error.js';
import { withHub } from './connect.js';
import type { ClientOptions } from './options.js';
import { print, printJson } from './output.js';

/** The state as JSON text. A file that is missing or empty is a fresh start. */
function readState(path: string): string {
  if (!existsSync(dirname(path))) {
    throw new CommandError(`There is no folder ${dirname(path)} for the state. Create it.`, EXIT_USAGE);
  }
  const text = readText(path)?.trim() || '{}';
  if (isObject(parseJson(text))) return text;
  const remedy = 'Correct it, or name a new file to start afresh.';
  throw new CommandError(`${path} does not hold a state, which is one JSON object. ${remedy}`, EXIT_USAGE);
}

function saveState(path: string, state: RawJson): void {
  writePrivateFile(path, `${state.text()}\n`);
}

export interface CallOptions extends ClientOptions {
  readonly timeout?: number;
  readonly state?: string;
}

interface RawAnswer {
  readonly result: RawJson;
  readonly state?: RawJson;
}

interface ContentBlock {
  readonly type?: string;
  readonly text?: string;
}

/** The answer as the tool wrote it, so that large integers keep their digits. */
async function callForRawAnswer(
  client: HubClient,
  name: string,
  args: string,
  options: HubCallOptions,
): Promise<RawAnswer> {
  let reply = '';
  client.on('tool_execution_completed', (_data, text) => (reply = text));
  client.on('tool_execution_log', ({ level, data }) =>
    console.error(escapeToOneLine(`${level}: ${typeof data === 'string' ? data : JSON.stringify(data)}`)),
  );
  await client.callWithJson(name, args, {
    ...options,
    logLevel: 'info',
    onInput: askOnTerminal(name),
    onStatus: ({ message }) => message && console.error(escapeToOneLine(message)),
  });
  const reading = readJson(Buffer.from(reply), { within: 'data', keys: ['result', 'state'] });
  return (reading as { value: { data: RawAnswer } }).value.data;
}

function printReadable(raw: RawJson): void {
  const result = raw.parse();
  if (typeof result === 'string') return print(result);
  const content = (result as { content?: (ContentBlock | null)[] } | null)?.content;
  if (
    Array.isArray(content) &&
    content.length > 0 &&
    content.every((block) => typeof block?.type === 'string')
  ) {
    return print(content.map((block) => block?.text ?? `[${block?.type}: add --json to see it]`).join('\n'));
  }
  // Indenting would round an integer past 2^53.
  if (/\d{16}/.test(raw.text())) print(raw.onOneLine().text());
  else printJson(result);
}

export function call(name: string, words: readonly string[], options: CallOptions): Promise<void> {
  const stateJson = options.state === undefined ? undefined : readState(options.state);
  return withHub(options, async (client) => {
    const args = await argumentsFromWords(words, async () => {
      const { tools } = await client.request('list_tools', {});
      return tools.find((tool) => tool.name === name)?.schema ?? {};
    });
    try {
      const { result, state } = await callForRawAnswer(client, name, args, {
        timeoutMs: options.timeout,
        stateJson,
      });
      if (state && options.state !== undefined) saveState(options.state, state);
      if (options.json) print(result.onOneLine().text());
      else printReadable(result);
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      if (options.json) printJson({ error: { code: error.code, message: error.message } });
      throw new CommandError(`${error.code}: ${error.message}`);
    }
  });
}
