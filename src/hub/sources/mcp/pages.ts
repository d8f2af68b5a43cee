import { isObject, type JsonObject } from '../../../base/json/values.js';

const MAX_PAGES = 1000;
/** JSON-RPC's own codes end here. The hub uses lower ones for answers that did not arrive. */
const LOWEST_SERVER_CODE = -32_768;

const isRefusal = (error: unknown): boolean =>
  isObject(error) && typeof error.code === 'number' && error.code >= LOWEST_SERVER_CODE;

const namesOf = ({ name, uri, uriTemplate }: JsonObject): unknown[] =>
  [name, uri, uriTemplate].filter((value) => typeof value === 'string');

/**
 * Joins the pages of a list, whose items are in `member`. An empty cursor is a cursor. Some servers end with one
 * all the same, and when it is sent back they refuse it or repeat a page, so either of those ends the list.
 */
export async function allPages(
  member: string,
  fetchPage: (cursor: unknown) => Promise<JsonObject>,
): Promise<JsonObject> {
  const pages = new Map<string, JsonObject[]>();
  let cursor: unknown;
  do {
    if (pages.size === MAX_PAGES)
      throw new Error(`its pagination did not terminate after ${MAX_PAGES} pages`);
    const page = await fetchPage(cursor).catch((error: unknown): JsonObject => {
      if (cursor === '' && isRefusal(error)) return {};
      throw error;
    });
    const items = Array.isArray(page[member]) ? page[member].filter(isObject) : [];
    cursor = page.nextCursor === '' ? '' : page.nextCursor || undefined;
    const identity = JSON.stringify([cursor, items.map(namesOf)]);
    if (pages.has(identity)) break;
    pages.set(identity, items);
  } while (cursor !== undefined);
  return { [member]: [...pages.values()].flat() };
}
