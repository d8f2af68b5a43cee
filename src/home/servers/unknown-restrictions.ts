// Clients keep inventing ways to switch tools off. One that the hub cannot read must not leave them on.
import { isObject } from '../../base/json/values.js';
import { bareSpelling } from '../spelling.js';

const DENIES =
  /den(y|ied)|block|exclud|disabl|disallow|blacklist|forbid|hid(e|den)|ignor|restrict|filter|only/;
const ALLOWS = /allow|enabl|includ|whitelist|permitted|access|active|availab|select|expose/;
const TOOLS = /tool(s|sets?|list|names|permissions|policy|choice)?$|^permissions?$/;
const ABOUT_TOOLS = /tool(?!tip|bar|chain|kit)|mcp|servers|permission/;
/** Approvals only spare a question, and the rest do not decide which tools there are. */
const HARMLESS = /approv|alwaysallow|bypass|timeout|prompts|resources|sandbox|cache/;

const isEmpty = (value: unknown): boolean => value === '' || (Array.isArray(value) && value.length === 0);
const meansAll = (value: unknown): boolean =>
  [value].flat().some((item) => item === true || ['*', 'all', 'allow', 'ask'].includes(item as string));

/** `keys` lead to `value`, and are in bare spelling. */
function valueRestricts(keys: readonly string[], value: unknown): boolean {
  const [key = '', parent = ''] = keys.toReversed();
  if (value === null || typeof value === 'number') return false;
  if (keys.some((name) => DENIES.test(name))) return value !== false && !isEmpty(value);
  if (ALLOWS.test(key) || TOOLS.test(key)) return !meansAll(value);
  if (value === false) return ALLOWS.test(parent) || TOOLS.test(parent);
  return /"(deny|denied|disabled|blocked)"/.test(JSON.stringify(value));
}

function search(keys: readonly string[], value: unknown, isAboutTools: boolean): boolean {
  const key = keys.at(-1)!;
  if (HARMLESS.test(key)) return false;
  const isRelevant = isAboutTools || ABOUT_TOOLS.test(key);
  if (!isObject(value)) return isRelevant && valueRestricts(keys, value);
  return Object.entries(value).some(([name, item]) =>
    search([...keys, bareSpelling(name)], item, isRelevant),
  );
}

/** For a key in a server's entry, which is about that server whatever its name. */
export const mightRestrictServer = (key: string, value: unknown): boolean =>
  search([bareSpelling(key)], value, true);

/** For a key among a client's other settings, most of which have nothing to do with tools. */
export function mightRestrictTools(key: string, value: unknown): boolean {
  const bare = bareSpelling(key);
  const namesNoSubject =
    /^(disabled|enabled|readonly|(deny|allow|block|black|white)(ed|list)?|(ex|in)cluded?)$/;
  return search([bare], value, namesNoSubject.test(bare));
}
