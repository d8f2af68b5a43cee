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
