// A tool gets its arguments as they were written, while the check reads them as JavaScript parses them. That
// keeps only the last of two equal keys, and rounds long numbers. Here both are kept from slipping through.
import type { ValidateFunction } from 'ajv';
import type { RawJson } from '../../base/json/raw-json.js';
import { Scanner } from '../../base/json/scan.js';
import { describeErrors } from './describe-errors.js';

const NUMBER = /(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?/gi;
const REPEATED_KEY = 'an object in them has the same key twice';
const TOO_LONG = 'is too large, or has too many digits, to be checked exactly';

function countValues(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  let count = 1;
  if (Array.isArray(value)) for (const item of value) count += countValues(item);
  else for (const key in value) count += countValues((value as Record<string, unknown>)[key]);
  return count;
}

/** One spelling for each value: its digits without zeros around them, and a power of ten. */
function exactly([, sign, whole, fraction = '', power = '0']: RegExpMatchArray): string {
  const digits = (whole + fraction).replace(/^0+/, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return end === 0
    ? '0'
    : `${sign}${digits.slice(0, end)}e${Number(power) - fraction.length + digits.length - end}`;
}

/** Returns the test for a number that rounding could have brought into line with some rule of the schema. */
function doubtsOf(schemaText: string): (written: string) => boolean {
  const wantsWholeNumbers = /"(integer|multipleOf)"/.test(schemaText);
  const bounds = new Map<number, Set<string>>();
  for (const bound of schemaText.matchAll(NUMBER)) {
    const rounded = Number(bound[0]);
    bounds.set(rounded, (bounds.get(rounded) ?? new Set<string>()).add(exactly(bound)));
  }
  return (written) => {
    const rounded = Number(written);
    if (!Number.isFinite(rounded)) return true;
    // Rounding keeps the order of numbers, so it can take one onto a bound but never past it.
    const met = bounds.get(rounded);
    const looksWhole = wantsWholeNumbers && Number.isInteger(rounded);
    if (!met && !looksWhole) return false;
    const exact = exactly([...written.matchAll(NUMBER)][0]!);
    return (looksWhole && exact.includes('e-')) || [...(met ?? [])].some((bound) => bound !== exact);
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

  const bytes = typeof args.source === 'string' ? Buffer.from(args.source) : args.source;
  let isDoubtful: ((written: string) => boolean) | undefined;
  let [marked, copiedTo, isAnyInfinite] = ['', 0, false];
  const scanner = new Scanner(bytes, (start, end) => {
    const written = bytes.toString('latin1', start, end);
    if (!(isDoubtful ??= doubtsOf(schema.text()))(written)) return;
    isAnyInfinite ||= !Number.isFinite(Number(written));
    marked += `${bytes.toString('utf8', copiedTo, start)}1e999`;
    copiedTo = end;
  });
  scanner.skipValue(0);
  if (scanner.values !== values) return REPEATED_KEY;
  if (!marked) return undefined;

  // NaN breaks every rule on a number's value, so it passes only where the schema does not look at that.
  const withNaN = (_key: string, value: unknown): unknown => (value === Infinity ? NaN : value);
  if (!validate(JSON.parse(marked + bytes.toString('utf8', copiedTo), withNaN))) {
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
  return provesNothing.test(schema.text()) ? `a number in them ${TOO_LONG}` : undefined;
}
