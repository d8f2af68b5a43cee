// JSON.parse and JSON.stringify alter some values without a word. These two refuse them instead.
import { QUOTE, skipBareValue, skipString, wordsOf } from '../../../../base/json/tokens.js';
import { clip } from '../../../../base/text/clip.js';
import { HubError } from '../../../../protocol/errors.js';

/** A number this short, without an exponent, always survives. */
const SAFE_NUMBER_LENGTH = 15;
/** Other languages write a floating-point number with up to this many digits. */
const FLOAT_DIGITS = 17;
const MAX_QUOTED_LENGTH = 100;
const POINT = 0x2e;

const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;

function significantDigits(number: string): string {
  const digits = number.replace(/e.*|\./gi, '').replace(/^0+/, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end);
}

function survivesParsing(number: string): boolean {
  const value = Number(number);
  const digits = significantDigits(number);
  const isFloat = value > 0 && value <= Number.MAX_SAFE_INTEGER && digits.length <= FLOAT_DIGITS;
  return isFloat || digits === significantDigits(String(value));
}

/** `json` must be valid. */
export function parseExactly(json: Buffer): unknown {
  const words = wordsOf(json);
  for (let at = 0; at < json.length;) {
    if (json[at] === QUOTE) at = skipString(json, at, words);
    else if (!isDigit(json[at]!)) at++;
    else {
      const start = at;
      while (isDigit(json[at] ?? 0) || json[at] === POINT) at++;
      const plainEnd = at;
      at = skipBareValue(json, start);
      if (at === plainEnd && at - start <= SAFE_NUMBER_LENGTH) continue;
      const number = json.toString('latin1', start, at);
      if (survivesParsing(number)) continue;
      const message = `The number ${clip(number, MAX_QUOTED_LENGTH)} is beyond the precision of a JavaScript tool, which would get a different one. Send it as text, in quotes, or round it.`;
      throw new HubError('INVALID_ARGUMENTS', message);
    }
  }
  return JSON.parse(json.toString());
}

interface Loss {
  readonly what: string;
  readonly path: string;
}

/** What an object is, if its fields are not all there is to it. */
function opaqueKind(value: object): string | undefined {
  const prototype = Object.getPrototypeOf(value) as { constructor?: Function } | null;
  if (prototype === Object.prototype) return undefined;
  const tag = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (tag !== 'Object') return tag;
  // An instance of a class that shows no fields keeps them private.
  const className = prototype?.constructor?.name;
  return className && className !== 'Object' && Object.keys(value).length === 0 ? className : undefined;
}

function findLoss(given: unknown): Loss | undefined {
  if (typeof given === 'string') return undefined;
  if (given instanceof Date && Number.isNaN(given.getTime())) return { what: 'an invalid Date', path: '' };
  const convertible = given as { toJSON?: () => unknown } | null | undefined;
  const value = typeof convertible?.toJSON === 'function' ? convertible.toJSON() : given;
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : { what: `${value}`, path: '' };
  if (typeof value === 'function' || typeof value === 'symbol')
    return { what: `a ${typeof value}`, path: '' };
  if (typeof value !== 'object' || value === null) return undefined;

  const isArray = Array.isArray(value);
  const kind = isArray ? undefined : opaqueKind(value);
  if (kind === 'Promise') return { what: 'a Promise that lacks its "await" or Promise.all', path: '' };
  if (kind) return { what: `${/^[AEIO]/.test(kind) ? 'an' : 'a'} ${kind}`, path: '' };
  for (const key of isArray ? value.keys() : Object.keys(value)) {
    const loss = findLoss((value as Record<string | number, unknown>)[key]);
    if (loss) return { what: loss.what, path: (isArray ? `[${key}]` : `.${key}`) + loss.path };
  }
  return undefined;
}

/** `undefined` is no loss: a field that holds it is left out, and elsewhere it is `null`. */
export function stringifyExactly(value: unknown): string {
  // First, since it throws for a BigInt and for a circle, which `findLoss` would follow for ever.
  const json = JSON.stringify(value) ?? 'null';
  const loss = findLoss(value);
  if (!loss) return json;
  const place = loss.path && `, at ${clip(loss.path.replace(/^\./, ''), MAX_QUOTED_LENGTH)}`;
  throw new Error(`it holds ${loss.what}${place}`);
}
