// Turns the words of `server add` into an entry for config.json.
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import parseCommandLine from 'string-argv';
import { messageOf } from '../../base/errors.js';
import { resolveUserPath } from '../../home/home.js';
import { readTemplate } from '../../home/servers/template.js';
import { CommandError, EXIT_USAGE } from '../command-error.js';
import type { LocalOptions } from '../options.js';

export interface AddOptions extends LocalOptions {
  readonly env?: readonly string[];
  readonly header?: readonly string[];
  readonly transport?: string;
  readonly cwd?: string;
  readonly prefix?: string;
  readonly timeout?: number;
}

const wrongUsage = (message: string): CommandError => new CommandError(message, EXIT_USAGE);

/** Also one without its scheme, such as `localhost:8000/mcp`, which deserves a better error than "no such program". */
const URL_LIKE = /^([a-z][\w+.-]+:\/|https?\W*\/\/|[\w.-]+:\d+(\/|$))/i;

/** Whether the command names a file by its path from `folder`, and so must run there. */
export function needsFolder(words: readonly string[], folder: string): boolean {
  return [...parseCommandLine(words[0] ?? ''), ...words]
    .map((word) => word.replace(/^-[\w-]+=/, ''))
    .some((word) => word !== '' && !isAbsolute(word) && existsSync(join(folder, word)));
}

function pairsIn(typed: readonly string[] | undefined, shape: RegExp, usage: string): object | undefined {
  const pairs = new Map<string, string>();
  for (const pair of typed ?? []) {
    const [, name, value] = shape.exec(pair) ?? [];
    if (name === undefined) throw wrongUsage(usage);
    if (pairs.has(name)) throw wrongUsage(`"${name}" is given twice. Give it once.`);
    pairs.set(name, value!);
  }
  return typed && Object.fromEntries(pairs);
}

function addressEntry(words: readonly string[], { header, env, cwd }: AddOptions): object {
  if (words.length > 1)
    throw wrongUsage('Nothing may follow the URL. Put quotes around a value that has spaces.');
  if (env || cwd) throw wrongUsage('--env and --cwd are for a command. Give a URL its key with --header.');
  const usage = '--header takes a name and a value, as in: --header "Authorization: Bearer abc123"';
  return { url: words[0], headers: pairsIn(header, /^\s*([^\s:=]+)\s*[:=]\s*(\S.*)$/s, usage) };
}

function programEntry(words: readonly string[], { header, env, cwd }: AddOptions): object {
  if (header) throw wrongUsage('--header is for a URL. Give a command its key with --env NAME=value.');
  if (/^\w+=/.test(words[0]!)) throw wrongUsage('Give variables before the --, as in: --env API_KEY=abc123');
  const [command, ...args] = words;
  // The hub may have been started in any folder.
  const folder = cwd ?? (needsFolder(words, '.') ? '.' : undefined);
  return {
    command,
    args: args.length > 0 ? args : undefined,
    env: pairsIn(env, /^([^=]+)=(.*)$/s, '--env takes a name and a value, as in: --env API_KEY=abc123'),
    cwd: folder && resolveUserPath(folder),
  };
}

export function newEntry(name: string, words: readonly string[], options: AddOptions): object {
  if (URL_LIKE.test(name) || /^(-|npx$|uvx$)/.test(name) || words[0]!.startsWith('-'))
    throw wrongUsage('Give the server a name first, as in: mcp-hub server add NAME -- npx -y some-server');
  const { transport, prefix, timeout: timeoutMs } = options;
  const entry = {
    type: transport,
    ...(URL_LIKE.test(words[0]!) ? addressEntry(words, options) : programEntry(words, options)),
    prefix,
    timeoutMs,
  };
  try {
    readTemplate({ name, entry });
  } catch (error) {
    throw wrongUsage(`"${name}" was not added. ${messageOf(error)}`);
  }
  return entry;
}
