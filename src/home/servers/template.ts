// Turns an entry in any dialect into one shape. It reads no variable and no file.
import parseCommandLine from 'string-argv';
import { isObject } from '../../base/json/values.js';
import { HubError } from '../../protocol/errors.js';
import { MAX_TIMER_MS } from '../../protocol/limits.js';
import { bareSpelling, properSpelling } from '../spelling.js';
import type { HttpConnection, ServerSpec, WrittenServer } from './entry.js';
import { Fields, invalid } from './fields.js';
import { holdsVariable } from './variables.js';

/** A server whose texts may still hold `${…}`. */
export interface ServerTemplate extends Omit<ServerSpec, 'connection' | 'secrets'> {
  readonly connection: ProgramTemplate | HttpConnection;
  readonly env: readonly (readonly [name: string, value: string])[];
  readonly envFile: string | undefined;
  readonly warnings: readonly string[];
}

export interface ProgramTemplate {
  readonly transport: 'stdio';
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string | undefined;
}

type Transport = ServerTemplate['connection']['transport'];

const TRANSPORTS = new Map<string, Transport>([
  ['stdio', 'stdio'],
  ['local', 'stdio'],
  ['http', 'http'],
  ['streamablehttp', 'http'],
  ['sse', 'sse'],
  ['remote', 'auto'],
]);

export function checkedUrl(text: string): URL {
  if (/^https?:\/\/[^/]/i.test(text) && URL.canParse(text)) return new URL(text);
  const problem = 'The URL must be a whole web address, such as "https://example.com/mcp". Correct it.';
  throw new HubError('INVALID_URI', problem);
}

function transportOf(fields: Fields): Transport {
  const type = fields.text('type');
  if (type !== undefined) {
    const transport = TRANSPORTS.get(bareSpelling(type));
    if (transport) return transport;
    throw invalid('"type" must be "stdio", "http" or "sse". Correct it, or leave it out.');
  }
  const hasCommand = fields.value('command') !== undefined;
  const hasUrl = (fields.value('httpUrl') ?? fields.value('url')) !== undefined;
  if (hasCommand && hasUrl) throw invalid('The entry has both "command" and a URL. Remove one.');
  if (hasCommand) return 'stdio';
  if (hasUrl) return fields.value('httpUrl') === undefined ? 'auto' : 'http';
  throw invalid('The entry needs a "command" to run or a "url" to connect to. Add one.');
}

function programIn(fields: Fields): ProgramTemplate {
  const [command, ...leadingArgs] = [fields.words('command') ?? []].flat();
  if (!command?.trim()) throw invalid('The entry needs a "command", such as "npx". Add one.');
  const args = fields.words('args') ?? [];
  return {
    transport: 'stdio',
    command: command.trim(),
    args: [...leadingArgs, ...(typeof args === 'string' ? parseCommandLine(args) : args)],
    cwd: fields.text('cwd'),
  };
}

function oauthIn(fields: Fields): HttpConnection['oauth'] {
  const written = fields.value('oauth');
  if (!isObject(written)) return undefined;
  const part = (...names: string[]): string | undefined => {
    const [key, value] = Object.entries(written).find(([name]) => names.includes(bareSpelling(name))) ?? [];
    const words: unknown[] = [value ?? []].flat();
    if (words.some((word) => typeof word === 'object'))
      throw invalid(`"${key}" must be text in double quotes.`);
    return words.join(' ') || undefined;
  };
  return { clientId: part('clientid'), clientSecret: part('clientsecret'), scope: part('scope', 'scopes') };
}

function addressIn(fields: Fields, transport: HttpConnection['transport']): HttpConnection {
  const url = fields.text('httpUrl') ?? fields.text('url');
  if (url === undefined)
    throw invalid('With this "type" the entry needs a "url". Add one, or remove "type".');
  if (!holdsVariable(url)) checkedUrl(url);
  const headers = fields.pairs('headers').map(([name, value]) => [name.trim(), value] as const);
  if (headers.some(([name]) => !/^[\w!#$%&'*+.^`|~-]+$/.test(name)))
    throw invalid('A name in "headers" is not valid. Write each as "Authorization": "Bearer …".');
  const oauth = oauthIn(fields);
  return { transport, url, headers: Object.fromEntries(headers), ...(oauth && { oauth }) };
}

function startIn(fields: Fields, transport: Transport): ServerSpec['start'] {
  const written = fields.text('start');
  if (written === undefined) return transport === 'stdio' ? 'on-demand' : 'always';
  const start = properSpelling(written, ['on-demand', 'always']);
  if (start) return start;
  throw invalid('"start" must be "on-demand" or "always". Correct it, or leave it out.');
}

const usesVariables = ({ url, headers, oauth }: HttpConnection): boolean =>
  [url, ...Object.values(headers), ...Object.values(oauth ?? {})].some((text) => text && holdsVariable(text));

/** Throws `INVALID_CONFIG`, or `INVALID_URI` for a malformed URL. */
export function readTemplate({ name, entry, problem }: WrittenServer): ServerTemplate {
  if (problem !== undefined) throw invalid(problem);
  if (name.trim() === '' || /\p{Cc}/u.test(name))
    throw invalid('The name must not be empty or hold control characters. Choose another.');
  const fields = new Fields(entry);
  const transport = transportOf(fields);
  const connection = transport === 'stdio' ? programIn(fields) : addressIn(fields, transport);
  const env = fields.pairs('env');
  if (env.some(([variable]) => !/^[^=\0]+$/.test(variable)))
    throw invalid('A name in "env" is not valid. Write each as "API_KEY": "value".');
  const warnings = [...fields.warnings];
  if (transport === 'stdio' && fields.pairs('headers').length > 0)
    warnings.push('"headers" is ignored, since this server is a program. Give it keys through "env".');
  if (connection.transport !== 'stdio' && env.length > 0 && !usesVariables(connection))
    warnings.push('"env" is ignored, since this server is a URL. Give it keys through "headers".');
  return {
    connection,
    env,
    envFile: fields.text('envFile'),
    prefix: fields.text('prefix') ?? name,
    timeoutMs: fields.wholeNumber('timeoutMs', MAX_TIMER_MS),
    start: startIn(fields, transport),
    idleMs: fields.wholeNumber('idleMs', MAX_TIMER_MS),
    includeTools: fields.toolNames('includeTools'),
    excludeTools: fields.toolNames('excludeTools') ?? [],
    warnings,
  };
}
