import { clip } from '../../../base/text/clip.js';

const MASK = '[hidden]';
const MAX_QUOTE_LENGTH = 1000;
/** Lines of a multi-line secret that are shorter than this are punctuation. */
const MIN_LINE_LENGTH = 8;

type Span = [start: number, end: number];

/** Pieces of text, with the number of a secret wherever one stood. */
export type TextWithGaps = readonly (string | number)[];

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
  /** The longest first, since one may contain another. */
  private readonly texts: readonly string[];

  constructor(values: readonly string[]) {
    this.texts = [...new Set(values.filter(Boolean).flatMap(spellings))].sort((a, b) => b.length - a.length);
    this.maxLength = Math.max(0, ...this.texts.map(({ length }) => length));
  }

  /** Finds them all before it masks any, so that two which overlap leave no piece behind. */
  hide(text: string): string {
    const spans: Span[] = [];
    for (const secret of this.texts) {
      let span: Span | undefined;
      for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + 1)) {
        if (span && at < span[1]) span[1] = at + secret.length;
        else spans.push((span = [at, at + secret.length]));
      }
    }
    let hidden = '';
    let copiedTo = 0;
    for (const [start, end] of spans.sort(([first], [second]) => first - second)) {
      if (start >= copiedTo) hidden += text.slice(copiedTo, start) + MASK;
      copiedTo = Math.max(copiedTo, end);
    }
    return hidden + text.slice(copiedTo);
  }

  cutOut(text: string): TextWithGaps {
    return this.texts.reduce<TextWithGaps>(
      (parts, secret, number) =>
        parts.flatMap((part) =>
          typeof part === 'number'
            ? part
            : part.split(secret).flatMap((piece, at) => (at > 0 ? [number, piece] : piece)),
        ),
      [text],
    );
  }

  putBack(parts: TextWithGaps): string {
    return parts.map((part) => (typeof part === 'number' ? this.texts[part] : part)).join('');
  }

  /** For use within one of the hub's own messages. */
  quote(text: string): string {
    return clip(this.hide(text).trim(), MAX_QUOTE_LENGTH);
  }
}
