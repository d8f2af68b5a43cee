import { randomInt, timingSafeEqual } from 'node:crypto';

export const CODE_LIFETIME_MS: number = 10 * 60_000;

/** Without the characters that are read as one another: 0 and O, 1 and I. */
const CODE_ALPHABET = 'ABCDEFGHJKLMNPQRSTUVWXYZ23456789';

/** A one-time code for a person to copy, as `XXXX-XXXX`. */
export function newCode(): string {
  const characters = Array.from({ length: 8 }, () => CODE_ALPHABET[randomInt(CODE_ALPHABET.length)]).join('');
  return `${characters.slice(0, 4)}-${characters.slice(4)}`;
}

export function isSameSecret(offered: string, actual: string): boolean {
  const [first, second] = [Buffer.from(offered), Buffer.from(actual)];
  return first.length === second.length && timingSafeEqual(first, second);
}

/** Letter case, dashes and spaces do not matter. */
export function isSameCode(typed: string, code: string): boolean {
  const bare = (text: string): string => text.replace(/[-\s]/g, '').toUpperCase();
  return isSameSecret(bare(typed), bare(code));
}
