// Where `call --state` keeps a stateful tool's state between calls.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { RawJson } from '../base/json/raw-json.js';
import { isObject, parseJson } from '../base/json/values.js';
import { readText, writePrivateFile } from '../home/private-file.js';
import { CommandError, EXIT_USAGE } from './command-error.js';

/** The state as JSON text. A file that is missing or empty is a fresh start. */
export function readState(path: string): string {
  if (!existsSync(dirname(path))) {
    throw new CommandError(`There is no folder ${dirname(path)} for the state. Create it.`, EXIT_USAGE);
  }
  const text = readText(path)?.trim() || '{}';
  if (isObject(parseJson(text))) return text;
  const remedy = 'Correct it, or name a new file to start afresh.';
  throw new CommandError(`${path} does not hold a state, which is one JSON object. ${remedy}`, EXIT_USAGE);
}

export function saveState(path: string, state: RawJson): void {
  writePrivateFile(path, `${state.text()}\n`);
}
