import { applyEdits, findNodeAtLocation, getNodeValue, modify, type JSONPath, type Node } from 'jsonc-parser';
import { readText, writePrivateFile } from '../files/private-file.js';
import { errorAt, parseJsonc } from './jsonc.js';
import { configSchema, LIMIT_NAMES, type Config } from './schema.js';

/** Sets the value at `path`, or removes it if `value` is undefined. */
export interface ConfigEdit {
  readonly path: JSONPath;
  readonly value: unknown;
}

const TOP_LEVEL_KEYS = Object.keys(configSchema.shape);

/** `LogLevel` and `log_level` can only mean `logLevel`. */
const bareSpelling = (key: string): string => key.replace(/[-_]/g, '').toLowerCase();

const keyNodes = (object: Node | undefined): Node[] =>
  object?.type === 'object' ? object.children!.map((property) => property.children![0]!) : [];

/** Renames the object's keys in the tree to their proper spelling, and refuses unknown and repeated ones. */
function normaliseKeys(object: Node | undefined, known: readonly string[], text: string, path: string): void {
  const seen = new Set<string>();
  for (const node of keyNodes(object)) {
    const written = node.value as string;
    const key = known.find((candidate) => bareSpelling(candidate) === bareSpelling(written));
    if (key === undefined) {
      const problem = `"${written}" is not a setting. Remove it, or use one of: ${known.join(', ')}.`;
      throw errorAt(text, node.offset, path, problem);
    }
    if (seen.has(key))
      throw errorAt(text, node.offset, path, `"${key}" is set twice. Merge the two into one.`);
    seen.add(key);
    Object.assign(node, { value: key });
  }
}

function parseConfig(text: string, path: string): Config | undefined {
  const tree = parseJsonc(text, path);
  if (!tree) return undefined;
  normaliseKeys(tree, TOP_LEVEL_KEYS, text, path);
  normaliseKeys(findNodeAtLocation(tree, ['limits']), LIMIT_NAMES, text, path);
  const { data, error } = configSchema.safeParse(getNodeValue(tree));
  if (data) return data;
  const issue = error.issues[0]!;
  const node = findNodeAtLocation(tree, issue.path as JSONPath) ?? tree;
  const subject = issue.path.length > 0 ? `"${issue.path.join('.')}"` : 'the whole file';
  throw errorAt(text, node.offset, path, `${subject} ${issue.message}. Correct it and try again.`);
}

/** Undefined if the file is missing or empty. Throws `INVALID_CONFIG` with the line and the cause. */
export function readConfig(path: string): Config | undefined {
  return parseConfig(readText(path) ?? '', path);
}

function applyEdit(text: string, { path, value }: ConfigEdit, fileName: string): string {
  const [key, ...rest] = path;
  const asWritten = keyNodes(parseJsonc(text, fileName))
    .map((node) => node.value as string)
    .find((written) => bareSpelling(written) === bareSpelling(String(key)));
  const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: 2 };
  return applyEdits(text, modify(text, [asWritten ?? key!, ...rest], value, { formattingOptions }));
}

/** Saves all of the edits or none, keeping comments and layout. A broken file is left as it is. */
export function editConfig(path: string, edits: readonly ConfigEdit[]): void {
  const before = readText(path) ?? '';
  const start = parseConfig(before, path) ? before : `${before}\n{}\n`.trimStart();
  const after = edits.reduce((text, edit) => applyEdit(text, edit, path), start);
  parseConfig(after, path);
  writePrivateFile(path, after);
}
