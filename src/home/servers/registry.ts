// Turns a `server.json`, the MCP registry's description of one server, into an entry.
import { isObject, recordOf, type JsonObject } from '../../base/json/values.js';
import { properSpelling } from '../spelling.js';
import { invalid } from './fields.js';

export interface RegistryServer {
  readonly name: string;
  readonly entry: object;
  readonly notes: string[];
}

interface Launcher {
  readonly words: readonly string[];
  /** What joins a package's name and its version. */
  readonly versionMark: string;
  /** The registry that the launcher uses. In another, the same name may be somebody else's package. */
  readonly registry?: RegExp;
}

const LAUNCHERS = new Map<string, Launcher>([
  ['npm', { words: ['npx', '-y'], versionMark: '@', registry: /^https:\/\/registry\.npmjs\.org\/?$/ }],
  ['pypi', { words: ['uvx'], versionMark: '@', registry: /^https:\/\/pypi\.org(\/|$)/ }],
  ['nuget', { words: ['dnx', '--yes'], versionMark: '@', registry: /^https:\/\/api\.nuget\.org(\/|$)/ }],
  ['oci', { words: ['docker', 'run', '-i', '--rm'], versionMark: ':' }],
]);

/** Early versions of the format wrote `is_required` for `isRequired`. */
const field = (object: unknown, name: string): unknown =>
  Object.entries(recordOf(object)).find(([key]) => properSpelling(key, [name]))?.[1];

function text(object: unknown, name: string): string | undefined {
  const value = field(object, name);
  return ['string', 'number', 'boolean'].includes(typeof value) && value !== '' ? String(value) : undefined;
}

const objects = (object: unknown, name: string): JsonObject[] =>
  [field(object, name)].flat().filter(isObject);

/** Gives each input its value. A required one that has none becomes a variable, for the user to set. */
class Inputs {
  readonly variables = new Set<string>();

  constructor(private readonly serverName: string) {}

  valueOf(input: unknown, variable: string): string | undefined {
    const written = text(input, 'value') ?? text(input, 'default');
    const isRequired = field(input, 'isRequired') === true;
    if (written === undefined) return isRequired ? this.ask(variable) : undefined;
    return this.filledIn(written, field(input, 'variables'), isRequired);
  }

  /** Undefined if the text may be left out, and one of its `{names}` has no value. */
  filledIn(template: string, variables: unknown, isRequired: boolean): string | undefined {
    let isComplete = true;
    const filled = template.replace(/\$?\{([\w.-]+)\}/g, (whole, name: string) => {
      const input = isObject(variables) && Object.hasOwn(variables, name) ? variables[name] : undefined;
      if (input === undefined) return whole.startsWith('$') ? `$${whole}` : whole;
      const value = this.valueOf(input, this.variableFor(name));
      if (value === undefined && !isRequired) isComplete = false;
      return value ?? (isRequired ? this.ask(this.variableFor(name)) : '');
    });
    return isComplete ? filled : undefined;
  }

  pairs(inputs: JsonObject[], variableOf: (name: string) => string): Record<string, string> {
    const pairs = inputs.flatMap((input) => {
      const name = text(input, 'name') ?? '';
      const value = this.valueOf(input, variableOf(name));
      return value === undefined ? [] : [[name, value] as const];
    });
    return Object.fromEntries(pairs);
  }

  words(inputs: JsonObject[]): string[] {
    return inputs.flatMap((input) => {
      const flag = text(input, 'type') === 'named' ? text(input, 'name') : undefined;
      const isSwitch = flag && text(input, 'format') === 'boolean';
      if (isSwitch) {
        const setting = text(input, 'value') ?? text(input, 'default') ?? text(input, 'isRequired');
        return setting === 'true' ? [flag] : [];
      }
      const value = this.valueOf(input, this.variableFor(flag ?? text(input, 'valueHint') ?? 'argument'));
      if (value !== undefined) return flag ? [flag, value] : [value];
      // Such as "--init". With more said of it, it is an option that has not been given a value.
      return flag && Object.keys(input).length === 2 ? [flag] : [];
    });
  }

  /** With the server's name, so that an input called "path" is not taken from PATH. */
  variableFor(name: string): string {
    return `${this.serverName}_${name}`
      .toUpperCase()
      .replace(/[^A-Z\d]+/g, '_')
      .replace(/^\d/, '_$&');
  }

  private ask(variable: string): string {
    this.variables.add(variable);
    return `\${${variable}}`;
  }
}

function remoteEntry(remote: JsonObject, inputs: Inputs): object {
  const headers = inputs.pairs(objects(remote, 'headers'), (name) => inputs.variableFor(name));
  return {
    type: (text(remote, 'type') ?? text(remote, 'transportType')) === 'sse' ? 'sse' : 'http',
    url: inputs.filledIn(text(remote, 'url') ?? '', remote.variables, true),
    ...(Object.keys(headers).length > 0 && { headers }),
  };
}

function launcherOf(item: JsonObject): Launcher | undefined {
  const launcher = LAUNCHERS.get(text(item, 'registryType') ?? '');
  const registry = text(item, 'registryBaseUrl');
  const isStdio = (text(item.transport, 'type') ?? 'stdio') === 'stdio';
  const isElsewhere = registry !== undefined && launcher?.registry?.test(registry) === false;
  return isStdio && !isElsewhere && /^[\w@]/.test(text(item, 'identifier') ?? '') ? launcher : undefined;
}

function packageEntry(item: JsonObject, inputs: Inputs): object {
  const { words, versionMark } = launcherOf(item)!;
  const [command, ...leading] = words;
  const isImage = command === 'docker';
  const [identifier, version] = [text(item, 'identifier')!, text(item, 'version')];
  const host = isImage ? text(item, 'registryBaseUrl')?.replace(/^https?:\/\/|\/$/g, '') : undefined;
  const name = host && !identifier.startsWith(`${host}/`) ? `${host}/${identifier}` : identifier;
  const isPinned = version === undefined || /.[@:][^/]*$/.test(identifier);
  const env = inputs.pairs(objects(item, 'environmentVariables'), (variable) =>
    /^[A-Za-z_]\w*$/.test(variable) ? variable : inputs.variableFor(variable),
  );
  const own = inputs.words(objects(item, 'packageArguments'));
  const args = [
    ...leading,
    ...inputs.words(objects(item, 'runtimeArguments')).filter((word) => !leading.includes(word)),
    ...(isImage ? Object.keys(env).flatMap((variable) => ['-e', variable]) : []),
    isPinned ? name : name + versionMark + version,
    ...(command === 'dnx' && own.length > 0 ? ['--', ...own] : own),
  ];
  return { command, args, ...(Object.keys(env).length > 0 && { env }) };
}

/** `io.github.someone/weather` is "weather", and `com.example/mcp` is "example". */
function shortName(fullName: string): string {
  const [owner = '', name = owner] = fullName.split('/');
  return /^(mcp|server|mcp-server)$/i.test(name) ? owner.split('.').at(-1)! : name;
}

/** Undefined if `file` is something else. The registry's own answers wrap the description in `server`. */
export function readRegistryServer(file: unknown): RegistryServer | undefined {
  const server = field(file, 'server') ?? file;
  const fullName = text(server, 'name');
  const [remotes, packages] = [objects(server, 'remotes'), objects(server, 'packages')];
  if (fullName === undefined || remotes.length + packages.length === 0) return undefined;

  const name = shortName(fullName);
  const inputs = new Inputs(name);
  const remote = remotes.find((item) => text(item, 'type') === 'streamable-http') ?? remotes[0];
  const item = packages.find(launcherOf);
  const entry = remote ? remoteEntry(remote, inputs) : item && packageEntry(item, inputs);
  if (!entry) {
    const remedy = `On the server's web page, copy the block that holds "mcpServers".`;
    throw invalid(
      `This server.json has no remote, and no stdio package from npm, PyPI, NuGet or a container registry. ${remedy}`,
    );
  }
  const notes = Array.from(
    inputs.variables,
    (variable) =>
      `${name}: it needs a value for \${${variable}}. Write that in its place in config.json, or set the variable.`,
  );
  return { name, entry, notes };
}
