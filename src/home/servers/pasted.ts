// Reads servers from another client's file, or from a piece of a README.
import { findNodeAtLocation } from 'jsonc-parser';
import { HubError } from '../../protocol/errors.js';
import { errorAt, isBlank, isComment, parseJsonc, propertiesOf, tokensOf, type JsoncDocument, type Property, type Source } from '../jsonc.js';
import { invalid } from './fields.js';
import { isAutoApproval } from './keys.js';
import { locateServers, looksLikeServer, type ServerPlaces } from './locate.js';
import { readTemplate } from './template.js';
import { writtenServers } from './written.js';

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
    if (looksLikeServer(value) && !entries.has(name))
      return [`${name}: it stands outside the list of servers. If it is one, paste it on its own.`];
    const hasServers = (project: Property): boolean =>
      propertiesOf(findNodeAtLocation(project.value, ['mcpServers'])).length > 0;
    return name === 'projects' && propertiesOf(value).some(hasServers)
      ? ['The servers under "projects" were not read. Paste each project\'s "mcpServers" on its own.']
      : [];
  });
}

/**
 * Fills in no variable and reads no file. A faulty entry is skipped with a note, unless there is no other:
 * then this throws `INVALID_CONFIG` with the line and the cause, or `INVALID_URI` for a malformed URL.
 */
export function parsePastedServers(text: string, sourceName: string = 'The pasted text'): PastedServers {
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
  for (const written of writtenServers(document, places)) {
    const { name } = written;
    try {
      for (const warning of readTemplate(written).warnings) notes.push(`${name}: ${warning}`);
      const kept = Object.entries(written.entry as object).filter(([key]) => !isAutoApproval(key));
      entries.set(name, Object.fromEntries(kept));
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
