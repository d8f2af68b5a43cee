// Tells a model in few tokens which tools it could find.
import { clip } from '../../base/text/clip.js';

interface ListedTool {
  readonly name: string;
  readonly server?: string | undefined;
}

interface Group {
  readonly label: string;
  readonly names: readonly string[];
  shown: number;
}

const LONGEST_LABEL = 40;
const WITHOUT_SERVER = 'other';

/** Without its `server__`. The prefix is a safe spelling of the server's name, so it may differ from that. */
export const shortName = ({ name, server }: ListedTool): string =>
  server === undefined
    ? name
    : name.replace(name.startsWith(`${server}__`) ? `${server}__` : /^.+?__(?=.)/, '');

function line({ label, names, shown }: Group): string {
  if (shown === 0) return label;
  return `${label}: ${names.slice(0, shown).join(', ')}${shown < names.length ? ', …' : ''}`;
}

/** Sorted, so that the order in which servers started does not change the prompt. */
function groupsOf(tools: readonly ListedTool[]): Group[] {
  const byServer = new Map<string, string[]>();
  for (const tool of tools) {
    const server = tool.server ?? WITHOUT_SERVER;
    if (!byServer.has(server)) byServer.set(server, []);
    byServer.get(server)!.push(shortName(tool));
  }
  return [...byServer.keys()].sort().map((server) => ({
    label: clip(server.replace(/\s+/g, ' '), LONGEST_LABEL),
    names: byServer.get(server)!.sort(),
    shown: 0,
  }));
}

/** As many servers as fit, and the number of the others. */
function someServers(groups: readonly Group[], maxCharacters: number): string {
  let listed = '';
  let text = '';
  for (const [index, { label }] of groups.entries()) {
    const rest = `(${groups.length - index} more servers)`;
    if (listed.length + rest.length > maxCharacters) break;
    text = listed + rest;
    listed += `${label}\n`;
  }
  return text;
}

/** A line for each server. The servers take turns to add a tool's name, until no more fit. */
export function describeCatalog(tools: readonly ListedTool[], maxCharacters: number): string {
  const groups = groupsOf(tools);
  const write = (): string => groups.map(line).join('\n');
  let room = maxCharacters - write().length;
  if (room < 0) return someServers(groups, maxCharacters);

  const grow = (group: Group): boolean => {
    const cost = line({ ...group, shown: group.shown + 1 }).length - line(group).length;
    if (group.shown === group.names.length || cost > room) return false;
    room -= cost;
    group.shown++;
    return true;
  };
  for (let growing = groups; growing.length > 0;) growing = growing.filter(grow);
  return write();
}
