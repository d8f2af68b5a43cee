const MASK = '[hidden]';
const MAX_QUOTE_LENGTH = 1000;
/** Lines of a multi-line secret that are shorter than this are punctuation. */
const MIN_LINE_LENGTH = 8;

/** The ways in which a program may print a value. */
function spellings(secret: string): string[] {
  const lines = secret.split(/\r?\n/).filter((line) => line.length >= MIN_LINE_LENGTH);
  const inForm = new URLSearchParams({ '': secret }).toString().slice(1);
  return [secret, ...lines, JSON.stringify(secret).slice(1, -1), inForm, inForm.replaceAll('+', '%20')];
}

/** Keeps a server's configured secrets out of text that came from that server. */
export class Secrets {
  /** Text that was cut may begin with this much of a secret. */
  readonly maxLength: number;
  private readonly pattern: RegExp | undefined;

  constructor(values: readonly string[]) {
    const all = [...new Set(values.filter(Boolean).flatMap(spellings))];
    all.sort((first, second) => second.length - first.length);
    this.maxLength = all[0]?.length ?? 0;
    const literals = all.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    this.pattern = all.length > 0 ? new RegExp(literals.join('|'), 'g') : undefined;
  }

  hide(text: string): string {
    return this.pattern ? text.replace(this.pattern, MASK) : text;
  }

  /** For use within one of the hub's own messages. */
  quote(text: string): string {
    const hidden = this.hide(text).trim();
    return hidden.length > MAX_QUOTE_LENGTH ? `${hidden.slice(0, MAX_QUOTE_LENGTH)}…` : hidden;
  }
}
