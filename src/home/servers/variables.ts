import { homedir } from 'node:os';
import { sep } from 'node:path';
import { invalid } from './fields.js';

/** A doubled `$` keeps the rest as it is. */
const PLACEHOLDER = /\$(\$?)\{([^{}]*)\}/g;
/** OpenCode's forms, which have no `$`. */
const BRACED = /(?<!\$)\{(env:[A-Za-z_]\w*|file:[\w~-]*[./\\:][^{}\s,]*)\}/g;
const VARIABLE = /^(?:env:\s*)?([A-Za-z_]\w*)(?::-(.*))?$/s;
/** Gemini CLI's form. Only as a whole value and in capitals, since a password may hold a `$`. */
const BARE_VARIABLE = /^(\w+ )?\$([A-Z_][A-Z0-9_]+)$/;

/** Variables that refer to one another could otherwise double in size with each line. */
const MAX_FILLED_IN = 1024 * 1024;

const EDITOR_VALUES = new Map<string, () => string>([
  ['userHome', homedir],
  ['pathSeparator', () => sep],
  ['/', () => sep],
]);

export const holdsVariable = (text: string): boolean =>
  text.includes('${') || text.search(BRACED) !== -1 || BARE_VARIABLE.test(text);

function refuseOtherClients(inside: string): void {
  const kind = /^([A-Za-z]+):(?![-=?+\d])/.exec(inside)?.[1];
  if (kind === 'input')
    throw invalid(`\${${inside}} is a value that VS Code would ask for. Write the value in its place.`);
  if (kind === 'cmd' || kind === 'command')
    throw invalid(`The hub never runs \${${kind}:…}. Write the value in its place, or use \${VARIABLE}.`);
  if (kind !== undefined && kind !== 'env')
    throw invalid(`The hub cannot fill in \${${kind}:…}. Write the value in its place, or use \${VARIABLE}.`);
  if (/^workspace(Folder|Root)/.test(inside))
    throw invalid(
      `\${${inside}} has no meaning outside an editor. Write the folder's full path in its place.`,
    );
}

/** Fills in `${…}` from an entry's own variables, then from the hub's environment. */
export class Variables {
  /** Whatever has been filled in so far. */
  readonly used: Set<string> = new Set();
  readonly own: Map<string, string> = new Map();
  private filledIn = 0;

  expand(text: string): string {
    const expanded = text
      .replace(BRACED, '$$$&')
      .replace(PLACEHOLDER, (whole, isEscaped: string, inside: string) =>
        isEscaped ? whole.slice(1) : (this.valueOf(inside.trim()) ?? whole),
      );
    if (expanded.includes('\0')) throw invalid('A value holds the character \\u0000. Remove it.');
    return expanded;
  }

  /** For a value in `env` or `headers`. */
  expandSetting(text: string): string {
    return this.expand(text.replace(BARE_VARIABLE, '$1$${$2}'));
  }

  /** Undefined for what is no variable, such as a shell's `${1}`. */
  private valueOf(inside: string): string | undefined {
    if (EDITOR_VALUES.has(inside)) return EDITOR_VALUES.get(inside)!();
    refuseOtherClients(inside);
    const [, name, fallback] = VARIABLE.exec(inside) ?? [];
    if (name === undefined) return undefined;
    if (name.toUpperCase() === 'MCP_HUB_TOKEN')
      throw invalid("The hub's own token is never given to a server. Remove ${MCP_HUB_TOKEN}.");
    const found = this.own.get(name) ?? (Object.hasOwn(process.env, name) ? process.env[name] : undefined);
    const value = found || (fallback ?? found);
    if (value === undefined) {
      const remedy = 'Set it and start the hub again, or write the value in its place.';
      throw invalid(`The variable ${name} is not set. ${remedy}`);
    }
    this.filledIn += value.length;
    if (this.filledIn > MAX_FILLED_IN) throw invalid('Its variables come to more than 1 MiB. Shorten them.');
    this.used.add(value);
    return value;
  }
}
