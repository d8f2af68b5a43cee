import { clip } from '../base/text/clip.js';
import { escapeControls, escapeToOneLine } from '../base/text/escape-controls.js';

const MIN_LAST_COLUMN = 20;

// Such as `mcp-hub watch | head`: the reader has all that it wants.
process.stdout.on('error', () => process.exit(0));

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function print(text: string): void {
  process.stdout.write(`${escapeControls(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
}

/** Aligned columns. On a terminal the last one is cut to fit. */
export function printTable(rows: readonly (readonly (string | number)[])[]): void {
  const cells = rows.map((row) => row.map((cell) => escapeToOneLine(String(cell).replace(/\s+/g, ' '))));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const lines = cells.map((row) => {
    const start = row
      .slice(0, -1)
      .map((cell, column) => cell.padEnd(widths[column]! + 2))
      .join('');
    const room = Math.max((process.stdout.columns || Infinity) - start.length, MIN_LAST_COLUMN);
    const last = row.at(-1) ?? '';
    return (start + (last.length > room ? clip(last, room - 1) : last)).trimEnd();
  });
  print(lines.join('\n'));
}

/** A command to copy stays in one piece. */
const WORD = /\s*(?:(?<!")mcp-hub .*|\S+)/g;

function wrapLine(line: string, room: number): string[] {
  const lines = [''];
  for (const word of line.trimEnd().match(WORD) ?? []) {
    const last = lines.at(-1)!;
    if (last !== '' && last.length + word.length > room) lines.push(word.trimStart());
    else lines[lines.length - 1] = last + word;
  }
  return lines;
}

/** Indents every line, and breaks long ones between words if there is a terminal to fit. */
export function indented(
  text: string,
  indent: number,
  columns: number = process.stdout.columns || Infinity,
): string {
  return text
    .split('\n')
    .flatMap((line) => wrapLine(line, columns - indent))
    .map((line) => ' '.repeat(indent) + line)
    .join('\n');
}
