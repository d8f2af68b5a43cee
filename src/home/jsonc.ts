import { createScanner, parseTree, printParseErrorCode, type Node, type ParseError } from 'jsonc-parser';
import { HubError } from '../protocol/errors.js';

export interface Source {
  /** How error messages name the text, such as by its path. */
  readonly name: string;
  readonly text: string;
  /** How many characters at the start the user did not write. */
  readonly added?: number;
}

export interface JsoncDocument extends Source {
  readonly root: Node;
}

export interface Token {
  readonly offset: number;
  readonly text: string;
}

export interface Property {
  readonly name: string;
  readonly key: Node;
  readonly value: Node;
}

/** The parser recurses, so a deeper file could exhaust the stack. */
const MAX_DEPTH = 128;

/** Text copied from a web page is often indented with no-break spaces. */
const ODD_SPACE = /[\p{Zs}\u200b\ufeff]/gu;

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
  InvalidSymbol:
    'this is not JSON; names and text need straight double quotes ("), and true and false small letters',
  InvalidEscapeCharacter: 'a backslash must be written twice, as in "C:\\\\Users"',
  InvalidUnicode: 'a backslash must be written twice, as in "C:\\\\users"',
};

function placeOf({ text, added = 0 }: Source, offset: number): string {
  const lines = text.slice(added, offset).split(/\r\n?|\n/);
  return `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
}

/** An error that points into a file without quoting it, since its text may hold secrets. */
export function errorAt(source: Source, offset: number, problem: string): HubError {
  return new HubError('INVALID_CONFIG', `${source.name}, ${placeOf(source, offset)}: ${problem}`);
}

/** Every piece of the text from `start` on, white space and comments included. */
export function* tokensOf(text: string, start: number = 0, end: number = text.length): Generator<Token> {
  const scanner = createScanner(text);
  scanner.setPosition(start);
  for (let offset = start; offset < end; offset = scanner.getPosition()) {
    scanner.scan();
    yield { offset, text: text.slice(offset, scanner.getPosition()) };
  }
}

export const isComment = (token: Token): boolean => /^\/[/*]/.test(token.text);

export const isBlank = (token: Token): boolean => token.text.replace(ODD_SPACE, '').trim() === '';

function readableText(source: Source): string {
  let depth = 0;
  const pieces = Array.from(tokensOf(source.text), (token) => {
    if (token.text === '{' || token.text === '[') depth += 1;
    if (token.text === '}' || token.text === ']') depth = Math.max(depth - 1, 0);
    if (depth > MAX_DEPTH)
      throw errorAt(source, token.offset, `brackets are nested more than ${MAX_DEPTH} deep. Remove some.`);
    return token.text.startsWith('"') || isComment(token) ? token.text : token.text.replace(ODD_SPACE, ' ');
  });
  return pieces.join('');
}

/** Parses JSON that may have comments and trailing commas. Undefined if it holds no value at all. */
export function parseJsonc(source: Source): JsoncDocument | undefined {
  const text = readableText(source);
  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch (error) {
    // Brackets that do not match can slip past the depth check.
    if (errors.length === 0) throw error;
  }
  const [first] = errors;
  if (!first) return root && { ...source, text, root };
  if (text.startsWith('```', first.offset))
    throw errorAt(
      source,
      first.offset,
      'this is a code fence from a README. Delete each line that starts with ```.',
    );
  const fault = FAULTS[printParseErrorCode(first.error)] ?? 'this is not valid JSON';
  throw errorAt(source, first.offset, `${fault}. Correct it and try again.`);
}

export const endOf = (node: Node): number => node.offset + node.length;

/** In the order written, repeats included. Empty for anything but an object. */
export function propertiesOf(node: Node | undefined): Property[] {
  if (node?.type !== 'object') return [];
  return node.children!.map(({ children }) => {
    const [key, value] = children as [Node, Node];
    return { name: key.value as string, key, value };
  });
}

/** A number that JavaScript would alter, such as a 20-digit id or the version 1.10, becomes text. */
export function valueOf(node: Node, text: string): unknown {
  if (node.type === 'array') return node.children!.map((item) => valueOf(item, text));
  if (node.type === 'object')
    return Object.fromEntries(propertiesOf(node).map(({ name, value }) => [name, valueOf(value, text)]));
  const written = text.slice(node.offset, endOf(node));
  return node.type === 'number' && String(node.value) !== written ? written : node.value;
}
