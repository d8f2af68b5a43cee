import { unescape } from 'node:querystring';
import { parseEnv } from 'node:util';
import { messageOf } from '../../base/errors.js';
import { expandTilde } from '../../base/platform/environment.js';
import { resolveUserPath, type Home } from '../home.js';
import { readText } from '../private-file.js';
import type { Config } from '../schema.js';
import type { HttpConnection, ServerEntry, ServerSpec, StdioConnection, WrittenServer } from './entry.js';
import { invalid, isDisabled, unreadRestriction } from './fields.js';
import { secretsIn } from './secrets.js';
import { checkedUrl, readTemplate, type ProgramTemplate, type ServerTemplate } from './template.js';
import { Variables } from './variables.js';

function variablesOf({ env, envFile }: ServerTemplate, home: Home): Variables {
  const variables = new Variables();
  if (envFile !== undefined) {
    const path = resolveUserPath(variables.expand(envFile), home.folder);
    const text = readText(path);
    if (text === undefined)
      throw invalid(`The "envFile" ${path} does not exist. Make it, or correct the path.`);
    for (const [name, value] of Object.entries(parseEnv(text))) variables.own.set(name, value as string);
  }
  for (const [name, value] of env) variables.own.set(name, variables.expandSetting(value));
  return variables;
}

function program({ command, args, cwd }: ProgramTemplate, variables: Variables, home: Home): StdioConnection {
  const expand = (word: string): string => expandTilde(variables.expand(word));
  return {
    transport: 'stdio',
    command: expand(command),
    args: args.map(expand),
    env: Object.fromEntries(variables.own),
    cwd: cwd ? resolveUserPath(variables.expand(cwd), home.folder) : undefined,
  };
}

function address({ transport, oauth, ...written }: HttpConnection, variables: Variables): HttpConnection {
  const url = checkedUrl(variables.expand(written.url).trim());
  const headers = Object.entries(written.headers).map(([name, template]): [string, string] => {
    const value = variables.expandSetting(template.replaceAll('\u00a0', ' ')).trim();
    if (/^[\t\x20-\x7e\xa0-\xff]*$/.test(value)) return [name, value];
    throw invalid(`The header "${name}" holds a line break or a character that HTTP forbids. Type it again.`);
  });
  // fetch refuses a URL with a password in it, and quotes that URL in its error.
  if (url.username || url.password) {
    const login = [unescape(url.username), unescape(url.password)];
    for (const part of login) variables.used.add(part);
    if (!headers.some(([name]) => name.toLowerCase() === 'authorization'))
      headers.push(['Authorization', `Basic ${Buffer.from(login.join(':')).toString('base64')}`]);
    Object.assign(url, { username: '', password: '' });
  }
  const signIn = Object.entries(oauth ?? {}).flatMap(([key, value]) =>
    value ? [[key, variables.expand(value)]] : [],
  );
  return {
    transport,
    url: url.href,
    headers: Object.fromEntries(headers),
    ...(signIn.length > 0 && { oauth: Object.fromEntries(signIn) as HttpConnection['oauth'] }),
  };
}

function specOf(template: ServerTemplate, home: Home): ServerSpec {
  const { connection: written, prefix, timeoutMs, start, idleMs, includeTools, excludeTools } = template;
  const variables = variablesOf(template, home);
  const connection =
    written.transport === 'stdio' ? program(written, variables, home) : address(written, variables);
  const secrets = secretsIn(connection, variables.used);
  return { connection, prefix, timeoutMs, start, idleMs, includeTools, excludeTools, secrets };
}

function entryOf(written: WrittenServer, home: Home): ServerEntry {
  const known = { name: written.name, disabled: isDisabled(written.entry) };
  let warnings: readonly string[] = [];
  try {
    if (written.unreadKey !== undefined)
      throw invalid(`The top-level ${unreadRestriction(written.unreadKey)}`);
    const template = readTemplate(written);
    warnings = template.warnings;
    return { ...known, warnings, setup: specOf(template, home) };
  } catch (error) {
    return { ...known, warnings, setup: { problem: `In config.json: ${messageOf(error)}` } };
  }
}

/** Every configured server, in the order written. A faulty entry carries its problem and affects no other. */
export function serverEntries(config: Config, home: Home): ServerEntry[] {
  return (config.servers ?? []).map((written) => entryOf(written, home));
}
