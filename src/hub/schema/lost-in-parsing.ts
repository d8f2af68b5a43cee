// A tool gets its arguments as they were written, while the check reads them as JavaScript parses them. That
// keeps only the last of two equal keys, and rounds long numbers. Here both are kept from slipping through.
import type { ValidateFunction } from 'ajv';
import { bytesOf } from '../../base/json/members.js';
import type { RawJson } from '../../base/json/raw-json.js';
import { Scanner } from '../../base/json/scan.js';
import { describeErrors } from './describe-errors.js';
import { compare, decimalOf, MAX_ALIKE, numbersInText, type Decimal } from './written-numbers.js';

/** An `enum` of numbers alone that starts with a long one, such as ids that differ only in their last digits. */
const ID_LIST = /("enum"\s*:\s*\[\s*\d{16}[\d,\s]*\])/;
const REPEATED_KEY = 'an object in them has the same key twice';
const TOO_LONG = 'is too large, or has too many digits, to be checked exactly';

function countValues(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  let count = 1;
  if (Array.isArray(value)) for (const item of value) count += countValues(item);
  else for (const key in value) count += countValues((value as Record<string, unknown>)[key]);
  return count;
}

/** The next number that JavaScript has, above or below. */
function neighbourOf(value: number, side: number): number {
  if (value === 0) return side * Number.MIN_VALUE;
  const number = new Float64Array([value]);
  new BigInt64Array(number.buffer)[0]! += BigInt(side * Math.sign(value));
  return number[0]!;
}

/** The schema's numbers, keyed by what they round to. In each list, to equal one is as good as to equal all. */
function boundsIn(schemaText: string): Map<number, Decimal[][]> {
  const bounds = new Map<number, Decimal[][]>();
  const add = (rounded: number, choices: Decimal[]): unknown =>
    bounds.get(rounded)?.push(choices) ?? bounds.set(rounded, [choices]);
  const parts = schemaText.split(ID_LIST);
  for (const list of parts.filter((_, index) => index % 2 === 1))
    for (const [rounded, alike] of numbersInText(list)) add(rounded, alike);
  for (const [rounded, alike] of numbersInText(parts.filter((_, index) => index % 2 === 0).join()))
    for (const bound of alike) add(rounded, [bound]);
  return bounds;
}

function sidesOf(exact: Decimal, choices: Decimal[]): number[] {
  const sides = choices.map((choice) => compare(exact, choice));
  return sides.includes(0) ? [0] : sides;
}

/**
 * For a number that rounding could have brought into line with some rule, the returned function gives another to
 * check as well: one on the same side of every number in the schema, or NaN if there is none.
 */
function standInsFor(schemaText: string): (written: string) => number | undefined {
  const wantsWholeNumbers = /"(integer|multipleOf)"/.test(schemaText);
  const bounds = boundsIn(schemaText);
  return (written) => {
    const rounded = Number(written);
    if (!Number.isFinite(rounded)) return NaN;
    // Rounding keeps the order of numbers, so it can take one onto a bound but never past it.
    const met = bounds.get(rounded) ?? [];
    const looksWhole = wantsWholeNumbers && Number.isInteger(rounded);
    if (met.length === 0 && !looksWhole) return undefined;
    const exact = decimalOf(written);
    if ((looksWhole && exact.power < 0) || met.length > MAX_ALIKE) return NaN;
    const [side, ...otherSides] = new Set(met.flatMap((choices) => sidesOf(exact, choices)));
    if (otherSides.length > 0) return NaN;
    if (!side) return undefined;
    const neighbour = neighbourOf(rounded, side);
    return bounds.has(neighbour) ? NaN : neighbour;
  };
}

/** Why arguments that have passed `validate` as `parsed` must be refused all the same, if they must. */
export function lostInParsing(
  args: RawJson,
  parsed: unknown,
  schema: RawJson,
  validate: ValidateFunction,
): string | undefined {
  const values = countValues(parsed);
  if (values === args.maxValues && !args.mayHaveLongNumbers) return undefined;

  const bytes = bytesOf(args);
  let standInFor: ReturnType<typeof standInsFor> | undefined;
  let [marked, copiedTo, isAnyNaN, isAnyInfinite] = ['', 0, false, false];
  const scanner = new Scanner(bytes, (start, end) => {
    const written = bytes.toString('latin1', start, end);
    const standIn = (standInFor ??= standInsFor(schema.text()))(written);
    if (standIn === undefined) return;
    isAnyNaN ||= !Number.isFinite(standIn);
    isAnyInfinite ||= !Number.isFinite(Number(written));
    // JSON has no NaN, so infinity carries it.
    marked += bytes.toString('utf8', copiedTo, start) + (Number.isFinite(standIn) ? standIn : '1e999');
    copiedTo = end;
  });
  scanner.skipValue(0);
  if (scanner.values !== values) return REPEATED_KEY;
  if (!marked) return undefined;

  // NaN breaks every rule on a number's value, so it passes only where the schema does not look at that.
  const withNaN = (_key: string, value: unknown): unknown => (value === Infinity ? NaN : value);
  if (!validate.call(args, JSON.parse(marked + bytes.toString('utf8', copiedTo), withNaN))) {
    const { instancePath } = validate.errors![0]!;
    return describeErrors(
      [{ instancePath, schemaPath: '', keyword: '', params: {}, message: TOO_LONG }],
      'the number',
    );
  }
  // Under these keywords a broken rule can be a pass. And to Ajv, NaN and infinity are numbers.
  const provesNothing = isAnyInfinite
    ? /"(not|if|oneOf|maxContains|number)"/
    : /"(not|if|oneOf|maxContains)"/;
  return isAnyNaN && provesNothing.test(schema.text()) ? `a number in them ${TOO_LONG}` : undefined;
}
