// Reads servers from another client's file, or from a piece of a README.
import { findNodeAtLocation } from 'jsonc-parser';
import { isAbsolute } from 'node:path';
import { HubError } from '../../protocol/errors.js';
import {
  errorAt,
  isBlank,
  isComment,
  parseJsonc,
  propertiesOf,
  tokensOf,
  valueOf,
  type JsoncDocument,
  type Property,
  type Source,
} from '../jsonc.js';
import { invalid } from './fields.js';
import { fieldOf, isAutoApproval } from './keys.js';
import { locateServers, looksLikeServer, type ServerPlaces } from './locate.js';
import { readRegistryServer } from './registry.js';
import { readTemplate } from './template.js';
import { writtenServers } from './written.js';
import { type WrittenServer } from './entry.js';

export interface PastedServers {
  /** By name, as they will be saved: variables not filled in, auto-approvals dropped. Never empty. */
  readonly entries: Map<string, unknown>;
  /** What was dropped, ignored or skipped, for the user to read. */
  readonly notes: string[];
  /** How many faulty entries were left out. */
  readonly skipped: number;
}

/** Claude Code's file, the largest kind, also holds its history. */
const MAX_LENGTH = 4 * 1024 * 1024;
/** Past this, skipped entries are only counted, since finding each one's line costs a pass over the text. */
const MAX_FAULTS_NAMED = 20;
const EXAMPLE = '"memory": { "command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"] }';

/** The first fenced block with JSON in it, on the lines where it stood. Without a fence, all of the text. */
function unfenced(text: string, notes: string[]): string {
  const pieces = text.split(/^[ \t]*(?:```|~~~)[`~]*[\w-]*/m);
  const [first, ...others] = pieces.flatMap((piece, index) =>
    index % 2 === 1 && piece.includes('{') ? [index] : [],
  );
  if (first === undefined) return pieces[0]!;
  if (others.length > 0)
    notes.push('Only the first block of JSON was read. Paste each other one on its own.');
  const linesBefore = pieces
    .slice(0, first)
    .join(' ')
    .replace(/[^\r\n]/g, ' ');
  return linesBefore + pieces[first]!.trimEnd().replace(/```$/, '');
}

/** READMEs often leave out the outer braces. */
function withBraces(name: string, text: string): Source {
  for (const token of tokensOf(text)) {
    if (isBlank(token) || isComment(token)) continue;
    if (token.text.startsWith('"')) return { name, text: `{${text}\n}`, added: 1 };
    break;
  }
  return { name, text };
}

/** Servers that stand outside the file's list, which would otherwise be left out without a word. */
function notesOnStrays({ root }: JsoncDocument, { entries }: ServerPlaces): string[] {
  return propertiesOf(root).flatMap(({ name, value }) => {
    if (looksLikeServer(value) && !entries.has(name) && !/^(repository|author|bugs|funding)$/.test(name))
      return [`${name}: it stands outside the list of servers. If it is one, paste it on its own.`];
    const hasServers = (project: Property): boolean =>
      propertiesOf(findNodeAtLocation(project.value, ['mcpServers'])).length > 0;
    return name === 'projects' && propertiesOf(value).some(hasServers)
      ? ['The servers under "projects" were not read. Paste each project\'s "mcpServers" on its own.']
      : [];
  });
}

/** Whether a key of an entry holds a path that means nothing without the file that it came from. */
export function isRelativePath(key: string, value: unknown): value is string {
  const isPath = ['cwd', 'envFile'].includes(fieldOf(key) ?? '') && typeof value === 'string' && value !== '';
  return isPath && !isAbsolute(value) && !/^(~|\$\{|\{env:)/.test(value);
}

/** Copilot, whose entries have `tools`, also fills in a `$NAME` in the middle of a text. */
function withCopilotVariables(entry: Record<string, unknown>): Record<string, unknown> {
  if (!Array.isArray(entry.tools)) return entry;
  const isVariable = (name: string): boolean =>
    name.startsWith('COPILOT_MCP_') || Object.hasOwn(entry.env ?? {}, name);
  const braced = (text: string): string =>
    text.replace(/\$(\w+)/g, (whole, name: string) => (isVariable(name) ? `\${${name}}` : whole));
  return JSON.parse(JSON.stringify(entry), (_key, value: unknown) =>
    typeof value === 'string' ? braced(value) : value,
  ) as Record<string, unknown>;
}

function entryToSave({ entry, unreadKey }: WrittenServer, isFile: boolean): object {
  const fields = Object.entries(entry as object).filter(([key]) => !isAutoApproval(key));
  const [relative] = fields.find(([key, value]) => isRelativePath(key, value)) ?? [];
  if (relative && !isFile)
    throw invalid(
      `"${relative}" is relative to a folder that is not known here. Write the full path, or run "mcp-hub server import" on the file.`,
    );
  const kept = withCopilotVariables(Object.fromEntries(fields));
  return unreadKey === undefined ? kept : { ...kept, disabled: true };
}

/**
 * Fills in no variable and reads no file. A faulty entry is skipped with a note, unless there is no other:
 * then this throws `INVALID_CONFIG` with the line and the cause, or `INVALID_URI` for a malformed URL.
 * Relative paths are faults too, unless `isFile` says that the caller knows where they start.
 */
export function parsePastedServers(
  text: string,
  sourceName: string = 'The pasted text',
  isFile: boolean = false,
): PastedServers {
  if (text.length > MAX_LENGTH)
    throw invalid(`${sourceName} is over 4 MiB. Copy just its "mcpServers" part.`);
  const notes: string[] = [];
  const advice = `One looks like this: ${EXAMPLE}`;
  const json = unfenced(text.replace(/^\ufeff/, ''), notes);
  // Such as a command line, or the address of the server's page.
  if (/^\s*\w/.test(json) && !json.includes('{')) {
    const remedy = `On the server's web page, copy the block that holds "mcpServers".`;
    throw invalid(`${sourceName} holds no server. ${remedy} ${advice}`);
  }
  const document = parseJsonc(withBraces(sourceName, json));
  const described = document && readRegistryServer(valueOf(document.root, document.text));
  if (described) {
    readTemplate(described);
    return {
      entries: new Map([[described.name, described.entry]]),
      notes: [...notes, ...described.notes],
      skipped: 0,
    };
  }
  if (document && looksLikeServer(document.root))
    throw errorAt(
      document,
      document.root.offset,
      `this server has no name. Put one before it, as in: ${EXAMPLE}`,
    );
  if (!document) throw invalid(`${sourceName} holds no server. ${advice}`);
  const places = locateServers(document, true);
  for (const note of notesOnStrays(document, places)) notes.push(note);
  if (places.entries.size === 0) throw invalid(`${sourceName} holds no server. ${notes[0] ?? advice}`);

  const entries = new Map<string, unknown>();
  const faults: HubError[] = [];
  const servers = writtenServers(document, places);
  const { unreadKey } = servers[0]!;
  if (unreadKey !== undefined)
    notes.push(
      `"${unreadKey}" might switch tools off, and the hub cannot read it, so the servers are added disabled. Give them any "includeTools" or "excludeTools" that you need, then enable them.`,
    );
  for (const written of servers) {
    const { name } = written;
    try {
      for (const warning of readTemplate(written).warnings) notes.push(`${name}: ${warning}`);
      entries.set(name, entryToSave(written, isFile));
    } catch (error) {
      if (!(error instanceof HubError)) throw error;
      if (faults.length === MAX_FAULTS_NAMED) continue;
      const { offset } = places.entries.get(name)!.at(-1)!.key;
      faults.push(
        new HubError(error.code, errorAt(document, offset, `server "${name}": ${error.message}`).message),
      );
    }
  }
  if (entries.size === 0) throw faults[0]!;
  const skipped = places.entries.size - entries.size;
  notes.push(...faults.map(({ message }) => `Skipped: ${message}`));
  if (skipped > faults.length) notes.push(`Skipped ${skipped - faults.length} more faulty entries.`);
  return { entries, notes, skipped };
}
