// Finds where a file lists its servers, in any client's layout.
import type { Node } from 'jsonc-parser';
import { errorAt, propertiesOf, type JsoncDocument, type Property } from '../jsonc.js';
import { properSpelling } from '../spelling.js';
import { addTo } from './fields.js';
import { fieldOf } from './keys.js';

export interface ServerPlaces {
  /** The objects that hold entries by name. */
  readonly groups: Node[];
  /** In the order written. A name may be written more than once. */
  readonly entries: Map<string, Property[]>;
  /** Each mention of a server's name in a top-level list of disabled servers. */
  readonly disabled: Map<string, Node[]>;
  /** Each server's lists in the top-level `disabledTools`. */
  readonly disabledTools: Map<string, Node[]>;
  /** What else is at the top level, or in the `mcp` section under the name `mcp.KEY`. */
  readonly otherProperties: Property[];
}

const GROUP_KEYS = ['mcpServers', 'servers', 'mcp.servers', 'context_servers'];
const DISABLED_KEYS = [
  'disabledServers',
  'disabledMcpServers',
  'disabledMcpjsonServers',
  'excludeMCPServers',
];
const LIST_KEYS = [...GROUP_KEYS, 'mcp', ...DISABLED_KEYS, 'disabledTools'];

export const isServerListKey = (key: string): boolean => properSpelling(key, LIST_KEYS) !== undefined;

export function looksLikeServer(node: Node): boolean {
  return propertiesOf(node).some(
    ({ name, value }) =>
      ['command', 'url', 'httpUrl'].includes(fieldOf(name) ?? '') && value.type !== 'object',
  );
}

const isEmpty = (node: Node): boolean => node.type === 'null' || node.children?.length === 0;

/** With `orBare`, a file that has no list of servers may itself be one. */
export function locateServers(document: JsoncDocument, orBare: boolean = false): ServerPlaces {
  const places: ServerPlaces = {
    groups: [],
    entries: new Map(),
    disabled: new Map(),
    disabledTools: new Map(),
    otherProperties: [],
  };

  function childrenOf({ name, value }: Property, example: string): Property[] {
    if (value.type === 'object' || isEmpty(value)) return propertiesOf(value);
    throw errorAt(document, value.offset, `"${name}" must be an object, such as ${example}. Correct it.`);
  }

  function namesIn({ name, value }: Property): Node[] {
    if (isEmpty(value)) return [];
    if (value.type === 'array' && value.children!.every(({ type }) => type === 'string'))
      return value.children!;
    throw errorAt(
      document,
      value.offset,
      `"${name}" must be a list of names, such as ["one", "two"]. Correct it.`,
    );
  }

  function readGroup(group: Property): void {
    if (looksLikeServer(group.value)) {
      const problem = `the server in "${group.name}" has no name. Write it as "NAME": { "command": … }.`;
      throw errorAt(document, group.value.offset, problem);
    }
    const children = childrenOf(group, '{ "memory": { "command": "npx" } }');
    if (group.value.type === 'object') places.groups.push(group.value);
    for (const child of children) {
      // A README's whole block, pasted where only its entries belong.
      const isNested = properSpelling(child.name, GROUP_KEYS) && child.value.type === 'object';
      if (isNested && !looksLikeServer(child.value)) readGroup(child);
      else addTo(places.entries, child.name, child);
    }
  }

  function readDisabled(list: Property): void {
    for (const node of namesIn(list)) addTo(places.disabled, node.value as string, node);
  }

  /** VS Code's settings keep `servers` under `mcp`, Gemini CLI keeps `excluded`, and OpenCode the entries. */
  function readMcpSection(section: Node): void {
    for (const child of propertiesOf(section)) {
      if (looksLikeServer(child.value)) addTo(places.entries, child.name, child);
      else if (child.name === 'servers') readGroup(child);
      else if (child.name === 'excluded') readDisabled(child);
      else if (child.name === 'allowed' && !isEmpty(child.value)) {
        const remedy = 'Delete it, and list the servers that must stay off in "excluded".';
        throw errorAt(document, child.key.offset, `the hub does not read "allowed". ${remedy}`);
      } else if (child.name !== 'allowed')
        places.otherProperties.push({ ...child, name: `mcp.${child.name}` });
    }
  }

  const topLevel = propertiesOf(document.root);
  // A package.json or the like, whose "repository" and "author" have a "url" too.
  const isManifest = topLevel.some(({ name, value }) => name === 'name' && value.type === 'string');
  const isBare = ({ value }: Property): boolean => orBare && !isManifest && looksLikeServer(value);
  for (const property of topLevel) {
    const key = properSpelling(property.name, LIST_KEYS);
    if (key !== 'mcpServers' && isBare(property)) continue;
    if (key === undefined) places.otherProperties.push(property);
    else if (key === 'mcp') readMcpSection(property.value);
    else if (DISABLED_KEYS.includes(key)) readDisabled(property);
    else if (key !== 'disabledTools') readGroup(property);
    else {
      for (const list of childrenOf(property, '{ "memory": ["delete_entities"] }')) {
        namesIn(list);
        addTo(places.disabledTools, list.name, list.value);
      }
    }
  }
  if (orBare && places.groups.length === 0 && places.entries.size === 0) {
    const isEntry = ({ name, value }: Property): boolean =>
      looksLikeServer(value) ||
      (value.type === 'object' && !isServerListKey(name) && !/^(tools|permissions?)$/.test(name));
    if (topLevel.some(isBare))
      for (const bare of topLevel.filter(isEntry)) addTo(places.entries, bare.name, bare);
  }
  return places;
}
