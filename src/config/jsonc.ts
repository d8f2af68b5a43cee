import { parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { HubError } from '../core/failure.js';

const FAULTS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  CommaExpected: 'a comma is missing before this point',
  ColonExpected: 'a colon is missing after the name',
  CloseBraceExpected: 'a closing "}" is missing',
  CloseBracketExpected: 'a closing "]" is missing',
  PropertyNameExpected: 'a name in double quotes is expected',
  ValueExpected: 'a value is missing',
  EndOfFileExpected: 'there is more text after the last "}"',
  UnexpectedEndOfString: 'a closing double quote is missing',
  UnexpectedEndOfComment: 'a comment is not closed with "*/"',
  InvalidSymbol: 'this is not JSON; names and text need straight double quotes (")',
  InvalidEscapeCharacter: 'a backslash must be written twice, as in "C:\\\\Users"',
  InvalidUnicode: 'a backslash must be written twice, as in "C:\\\\users"',
};

/** An error that points into a file without quoting it, since its text may hold secrets. */
export function errorAt(text: string, offset: number, fileName: string, problem: string): HubError {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  const place = `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
  return new HubError('INVALID_CONFIG', `${fileName}, ${place}: ${problem}`);
}

/** Parses JSON that may have comments and trailing commas. Undefined if it holds no value at all. */
export function parseJsonc(text: string, fileName: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return tree;
  const fault = FAULTS[printParseErrorCode(first.error)] ?? 'this is not valid JSON';
  throw errorAt(text, first.offset, fileName, `${fault}. Correct it and try again.`);
}
