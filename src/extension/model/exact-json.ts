import { parseJson } from '../../base/json/values.js';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

const isTooLarge = (token: string): boolean => Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER;

/**
 * Parsing rounds a number past 2^53, and a rounded id names something else; version 3.10 becomes 3.1.
 * So each number that parsing would respell gets a stand-in.
 */
export class ExactJson {
  private readonly originals = new Map<string, string>();

  /** Undefined for text that is not JSON. */
  parse(text: string): unknown {
    if (parseJson(text) === undefined) return undefined;
    return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => this.standIn(token)));
  }

  /** A number or boolean from `parse`, as it was written. */
  asWritten(value: number | boolean): string {
    return this.originals.get(String(value)) ?? String(value);
  }

  /** `5.0` as 5, since some servers refuse the first for an integer. A large number keeps its stand-in. */
  plain(value: number): number {
    const written = this.asWritten(value);
    return isTooLarge(written) ? value : Number(written);
  }

  stringify(value: unknown, indent = 0): string {
    return JSON.stringify(value, null, indent).replace(
      STRING_OR_NUMBER,
      (token) => this.originals.get(token) ?? token,
    );
  }

  private standIn(token: string): string {
    if (token.startsWith('"') || (String(Number(token)) === token && !isTooLarge(token))) return token;
    // Past 2^53 itself, so no number that stays can be taken for it.
    const standIn = String((this.originals.size + 1) * 1e16);
    this.originals.set(standIn, token);
    return standIn;
  }
}
