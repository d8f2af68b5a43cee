// Changes JSON with comments in place. The `modify` of jsonc-parser is not used, since it deletes the
// comments next to whatever it removes and moves a line's comment to whatever it appends.
import type { Node } from 'jsonc-parser';
import { endOf, isBlank, isComment, tokensOf, type Token } from './jsonc.js';

const splice = (text: string, start: number, end: number, put: string): string =>
  text.slice(0, start) + put + text.slice(end);

const lineBreakIn = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? '\n';

function lineStart(text: string, offset: number): number {
  const before = text.slice(0, offset);
  return Math.max(before.lastIndexOf('\n'), before.lastIndexOf('\r')) + 1;
}

const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset))![0];

function commaAfter(text: string, node: Node): Token | undefined {
  for (const token of tokensOf(text, endOf(node))) {
    if (!isBlank(token) && !isComment(token)) return token.text === ',' ? token : undefined;
  }
  return undefined;
}

/** The comments within a node, each on a line that the next text can follow. */
function commentsIn(text: string, node: Node): string {
  const newLine = lineBreakIn(text) + indentAt(text, node.offset);
  const comments = [...tokensOf(text, node.offset, endOf(node))].filter(isComment);
  return comments.map((comment) => comment.text + newLine).join('');
}

export function replaceValue(text: string, node: Node, value: unknown): string {
  return splice(text, node.offset, endOf(node), commentsIn(text, node) + JSON.stringify(value));
}

/** Adds properties at the end of an object, laid out like those around them. */
export function appendProperties(text: string, object: Node, added: Iterable<[string, unknown]>): string {
  const last = object.children!.at(-1);
  const inside = text.slice(object.offset, endOf(object) - 1);
  const contentEnd = object.offset + inside.trimEnd().length;
  const isOneLine = !/[\r\n]/.test(inside);
  const lineBreak = lineBreakIn(text);
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const outerIndent = indentAt(text, object.offset);
  const staysOneLine = isOneLine && last !== undefined && object.parent !== undefined;
  const lastIndent = last ? indentAt(text, last.offset) : '';
  const newLine = lineBreak + (lastIndent.length > outerIndent.length ? lastIndent : outerIndent + step);
  const items = Array.from(added, ([name, value]) =>
    staysOneLine
      ? ` ${JSON.stringify(name)}: ${JSON.stringify(value)}`
      : `\n${JSON.stringify(name)}: ${JSON.stringify(value, undefined, step)}`.replaceAll('\n', newLine),
  );
  const closing = isOneLine && !staysOneLine ? lineBreak + outerIndent : '';
  // A line comment owns the white space at its end.
  const lastToken = [...tokensOf(text, last ? endOf(last) : object.offset, contentEnd)].at(-1);
  const at = lastToken ? lastToken.offset + lastToken.text.length : contentEnd;
  const longer = splice(text, at, closing ? endOf(object) - 1 : at, items.join(',') + closing);
  return last && !commaAfter(text, last) ? splice(longer, endOf(last), endOf(last), ',') : longer;
}

/** Removes an array's item, or an object's property given its value. Every comment stays. */
export function removeItem(text: string, value: Node): string {
  const item = value.parent!.type === 'property' ? value.parent! : value;
  const siblings = item.parent!.children!;
  const previous = siblings[siblings.indexOf(item) - 1];
  const ownComma = commaAfter(text, item);
  const comma = ownComma ?? (previous && commaAfter(text, previous));
  const shorter = comma ? splice(text, comma.offset, comma.offset + 1, '') : text;
  const start = item.offset - (comma && !ownComma ? 1 : 0);
  const kept = commentsIn(text, item);
  const rest = splice(shorter, start, start + item.length, kept);
  return withoutBlankLine(rest, start + kept.length);
}

function withoutBlankLine(text: string, offset: number): string {
  const start = lineStart(text, offset);
  const blankLine = /^[ \t]*(\r\n?|\n)/.exec(text.slice(start));
  return blankLine ? splice(text, start, start + blankLine[0].length, '') : text;
}
