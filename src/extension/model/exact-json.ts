import { parseJson } from '../../base/json/values.js';

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** Parsing rounds a number past 2^53, and a rounded id names something else. So each gets a stand-in. */
export class ExactJson {
  private readonly originals = new Map<string, string>();

  readonly parse = (text: string): unknown =>
    parseJson(text) === undefined ? undefined : JSON.parse(text.replace(STRING_OR_NUMBER, this.standIn));

  stringify(value: unknown, indent = 0): string {
    return JSON.stringify(value, null, indent).replace(
      STRING_OR_NUMBER,
      (token) => this.originals.get(token) ?? token,
    );
  }

  private readonly standIn = (token: string): string => {
    if (!(Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER)) return token;
    // Past 2^53 itself, so no number that stays can be taken for it.
    const standIn = String((this.originals.size + 1) * 1e16);
    this.originals.set(standIn, token);
    return standIn;
  };
}
