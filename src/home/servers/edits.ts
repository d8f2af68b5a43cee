// Changes to the servers in config.json. Each reads the file afresh and keeps every comment in it.
// Run them within `withEditLock`.
import type { Node } from 'jsonc-parser';
import { HubError } from '../../protocol/errors.js';
import { afterRewrite, rewriteConfig, type Rewrite } from '../config-file.js';
import type { Home } from '../home.js';
import { appendProperties, removeItem, replaceValue } from '../jsonc-edit.js';
import { errorAt, propertiesOf, type JsoncDocument } from '../jsonc.js';
import { serverNotFound } from './entry.js';
import { fieldOf } from './keys.js';
import { locateServers, type ServerPlaces } from './locate.js';
import { keepRemoved } from './removed.js';

function placesWith(name: string, document: JsoncDocument): ServerPlaces {
  const places = locateServers(document);
  if (!places.entries.has(name)) throw serverNotFound(name, [...places.entries.keys()]);
  return places;
}

/** One at a time, since each removal moves the rest of the text. */
function removingAll(pick: (places: ServerPlaces) => Node | undefined): Rewrite {
  return (start) => {
    for (let document = start; ;) {
      const node = pick(locateServers(document));
      if (!node) return document.text;
      document = afterRewrite(document, ({ text }) => removeItem(text, node));
    }
  };
}

/** Adds all or none. Throws `SERVER_EXISTS` rather than replace one. */
export function addServers(home: Home, entries: ReadonlyMap<string, unknown>): void {
  const makeGroup: Rewrite = (document) =>
    locateServers(document).groups.length > 0
      ? document.text
      : appendProperties(document.text, document.root, [['mcpServers', {}]]);
  const add: Rewrite = (document) => {
    const places = locateServers(document);
    const taken = [...entries.keys()].find((name) => places.entries.has(name));
    if (taken === undefined) return appendProperties(document.text, places.groups.at(-1)!, entries);
    const remedy = 'Choose another name, or remove that server first.';
    throw new HubError('SERVER_EXISTS', `There is already a server named "${taken}". ${remedy}`);
  };
  rewriteConfig(home.config, [makeGroup, add]);
}

function switched(document: JsoncDocument, text: string, entry: Node, enabled: boolean): string {
  if (entry.type !== 'object')
    throw errorAt(document, entry.offset, 'this entry is not an object. Correct it, or remove the server.');
  const switches = propertiesOf(entry).filter(({ name }) => /^(dis|en)abled$/.test(fieldOf(name) ?? ''));
  if (switches.length === 0) return enabled ? text : appendProperties(text, entry, [['disabled', true]]);
  return switches.reduceRight(
    (later, { name, value }) => replaceValue(later, value, enabled === (fieldOf(name) === 'enabled')),
    text,
  );
}

/** Enabling undoes every way of disabling a server. Throws `SERVER_NOT_FOUND`. */
export function setServerEnabled(home: Home, name: string, enabled: boolean): void {
  // From the end of the file, so that the places before it stay valid.
  const flip: Rewrite = (document) =>
    placesWith(name, document)
      .entries.get(name)!
      .reduceRight((text, { value }) => switched(document, text, value, enabled), document.text);
  const unlist = removingAll((places) => places.disabled.get(name)?.[0]);
  rewriteConfig(home.config, enabled ? [flip, unlist] : [flip]);
}

/**
 * First keeps the entry in a file that `server import` restores, and returns that file's path; one path
 * for each time that the name is written. Throws `SERVER_NOT_FOUND`.
 */
export function removeServer(home: Home, name: string): string[] {
  let keptIn: string[] = [];
  const remove = removingAll(
    ({ entries, disabled, disabledTools }) =>
      entries.get(name)?.[0]?.value ?? disabled.get(name)?.[0] ?? disabledTools.get(name)?.[0],
  );
  rewriteConfig(home.config, [
    (document) => {
      keptIn = keepRemoved(home, name, document, placesWith(name, document));
      return remove(document);
    },
  ]);
  return keptIn;
}
