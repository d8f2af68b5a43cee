import { findNodeAtLocation, getNodeValue, type JSONPath } from 'jsonc-parser';
import { messageOf } from '../base/errors.js';
import { appendProperties, replaceValue } from './jsonc-edit.js';
import { errorAt, parseJsonc, propertiesOf, type JsoncDocument, type Property } from './jsonc.js';
import { readText, writePrivateFile } from './private-file.js';
import { configSchema, LIMIT_NAMES, type Config } from './schema.js';
import { locateServers } from './servers/locate.js';
import { writtenServers } from './servers/written.js';
import { properSpelling } from './spelling.js';
import { knownProperties, sortTopLevelKeys } from './top-level-keys.js';

const valuesOf = (properties: Map<string, Property>): Record<string, unknown> =>
  Object.fromEntries(Array.from(properties, ([name, { value }]) => [name, getNodeValue(value)]));

function configIn(document: JsoncDocument): Config {
  if (document.root.type !== 'object')
    throw errorAt(document, document.root.offset, 'the whole file must be an object, in { and }.');
  const { settings, ignoredKeys } = sortTopLevelKeys(document, Object.keys(configSchema.shape));
  const limitsNode = settings.get('limits')?.value;
  const limits = knownProperties(document, propertiesOf(limitsNode), LIMIT_NAMES);
  const { data, error } = configSchema.safeParse({
    ...valuesOf(settings),
    ...(limits.size > 0 && { limits: valuesOf(limits) }),
  });
  if (error) {
    const { path, message } = error.issues[0]!;
    const [name, ...rest] = path as JSONPath;
    const setting = settings.get(name as string)!.value;
    const node = limits.get(rest[0] as string)?.value ?? findNodeAtLocation(setting, rest) ?? setting;
    throw errorAt(document, node.offset, `"${path.join('.')}" ${message}. Correct it and try again.`);
  }
  const servers = writtenServers(document, locateServers(document));
  return { ...data, ...(servers.length > 0 && { servers }), ...(ignoredKeys.length > 0 && { ignoredKeys }) };
}

/** Undefined if the file is missing or empty. Throws `INVALID_CONFIG` with the line and the cause. */
export function readConfig(path: string): Config | undefined {
  const document = parseJsonc({ name: path, text: readText(path) ?? '' });
  return document && configIn(document);
}

/** Why a running hub cannot take up the file as it is now, if it cannot. */
export function configProblem(path: string): string | undefined {
  try {
    return readConfig(path) ? undefined : emptyConfigProblem(path);
  } catch (error) {
    return messageOf(error);
  }
}

export const emptyConfigProblem = (path: string): string =>
  `${path} is empty or gone. For default settings, write {} in it.`;

/** Returns the new text. */
export type Rewrite = (document: JsoncDocument) => string;

export const afterRewrite = (document: JsoncDocument, rewrite: Rewrite): JsoncDocument =>
  parseJsonc({ name: document.name, text: rewrite(document) })!;

/**
 * Reads the file afresh, and saves all of the changes or none. A broken file is left as it is.
 * Run every edit within `withEditLock`.
 */
export function rewriteConfig(path: string, rewrites: readonly Rewrite[]): void {
  const text = readText(path) ?? '';
  const before =
    parseJsonc({ name: path, text }) ?? parseJsonc({ name: path, text: `${text}\n{}\n`.trimStart() })!;
  configIn(before);
  const after = rewrites.reduce(afterRewrite, before);
  configIn(after);
  if (after.text !== before.text) writePrivateFile(path, after.text);
}

function setting([name, value]: [string, unknown]): Rewrite {
  return ({ text, root }) => {
    const present = propertiesOf(root).find((property) => properSpelling(property.name, [name]));
    return present ? replaceValue(text, present.value, value) : appendProperties(text, root, [[name, value]]);
  };
}

/** Sets top-level settings, and keeps comments and layout. */
export function editConfig(path: string, settings: Readonly<Record<string, unknown>>): void {
  rewriteConfig(path, Object.entries(settings).map(setting));
}
