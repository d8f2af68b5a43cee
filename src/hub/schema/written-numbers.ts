// Numbers as they were written, before JavaScript rounds them.
import { bytesOf } from '../../base/json/members.js';
import type { RawJson } from '../../base/json/raw-json.js';
import { Scanner } from '../../base/json/scan.js';

const NUMBER = /(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?/gi;

/** `sign` × `digits` × 10^`power`. The digits have no zeros around them, so each value has one form. */
export interface Decimal {
  readonly sign: number;
  readonly digits: string;
  readonly power: number;
}

export function decimalOf(written: string): Decimal {
  const [, minus, whole, fraction = '', power = '0'] = [...written.matchAll(NUMBER)][0]!;
  const digits = (whole + fraction).replace(/^0+/, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  if (end === 0) return { sign: 0, digits: '', power: 0 };
  return {
    sign: minus ? -1 : 1,
    digits: digits.slice(0, end),
    power: Number(power) - fraction.length + digits.length - end,
  };
}

/** -1, 0 or 1, as the first is less than, equal to or greater than the second. */
export function compare(first: Decimal, second: Decimal): number {
  if (first.sign !== second.sign) return Math.sign(first.sign - second.sign);
  const bySize = Math.sign(first.power + first.digits.length - (second.power + second.digits.length));
  return first.sign * (bySize || Number(first.digits > second.digits) - Number(first.digits < second.digits));
}

/** For numbers that JavaScript takes as finite. */
export function isMultiple(value: Decimal, wholeDivisor: Decimal): boolean {
  const wholeOf = ({ digits, power }: Decimal): bigint => BigInt(digits) * 10n ** BigInt(power);
  return value.power >= 0 && wholeOf(value) % wholeOf(wholeDivisor) === 0n;
}

/** Keyed by what each rounds to. */
export type WrittenNumbers = Map<number, Decimal[]>;

/** Of more different numbers that round alike, nothing can be proved. This keeps checks quick. */
export const MAX_ALIKE = 16;

function note(numbers: WrittenNumbers, written: string): void {
  const [rounded, exact] = [Number(written), decimalOf(written)];
  const alike = numbers.get(rounded) ?? [];
  if (alike.length <= MAX_ALIKE && alike.every((other) => compare(exact, other) !== 0)) alike.push(exact);
  numbers.set(rounded, alike);
}

/** Also those inside strings. */
export function numbersInText(text: string): WrittenNumbers {
  const numbers: WrittenNumbers = new Map();
  for (const [written] of text.matchAll(NUMBER)) note(numbers, written);
  return numbers;
}

const scanned = new WeakMap<RawJson, WrittenNumbers>();

/** Those that JavaScript might round. */
export function longNumbersIn(json: RawJson): WrittenNumbers {
  const known = scanned.get(json);
  if (known) return known;
  const numbers: WrittenNumbers = new Map();
  const bytes = bytesOf(json);
  new Scanner(bytes, (start, end) => note(numbers, bytes.toString('latin1', start, end))).skipValue(0);
  scanned.set(json, numbers);
  return numbers;
}
