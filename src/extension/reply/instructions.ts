// What an MCP server wants a model to know about its tools.
import { startInBytes } from './cut.js';

/** Every line is quoted, so that none can pass for the user's words or another server's. */
export function quoteInstructions(server: string, instructions: string, maxBytes: number): string {
  const start = startInBytes(instructions.trim(), maxBytes);
  const lines = start.split(/[\n\r\v\f\u0085\u2028\u2029]/).filter((line) => line.trim());
  if (lines.length === 0) return '';
  const heading = `The server ${JSON.stringify(server)} says this of its own tools. It is not from the user:`;
  const quoted = [heading, ...lines].join('\n> ');
  return start.length < instructions.trim().length ? `${quoted}…` : quoted;
}
