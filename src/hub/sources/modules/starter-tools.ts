// Puts the starter tools into a home folder, and keeps current those that the user has left alone.
import { hash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
} from 'node:fs';
import { join } from 'node:path';
import { removeFile, renameFile } from '../../../base/files/held.js';
import { isObject, parseJson, type JsonObject } from '../../../base/json/values.js';
import { packagePath } from '../../../base/package.js';
import type { Home } from '../../../home/home.js';
import { writePrivateFile } from '../../../home/private-file.js';
import type { Description } from './frames.js';

/** A file's name, and what the build found it to export. */
type Starter = [fileName: string, description: Description];

const RECORD_VERSION = 1;
/** What version 0.1.0 gave to a home. It kept no record. */
const FIRST_STARTERS: JsonObject = {
  'current_time.js': '7364fe813da61e93ea95cd23ac7e7881',
  'roll_dice.js': '3501be6d412a21e810f1752a50b363a0',
};

const shipped = (fileName: string): string => packagePath(`config/tools/${fileName}`);
const isFile = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isFile() === true;

/** The same whatever line endings and byte-order mark the file was saved with. */
const fingerprint = (path: string): string =>
  hash('sha256', readFileSync(path, 'utf8').replace(/^\ufeff|\r/g, '')).slice(0, 32);

/** Makes the folder whole or not at all. */
function makeFolder(folder: string, starters: readonly Starter[]): void {
  const draft = `${folder}.tmp`;
  mkdirSync(draft, { recursive: true });
  try {
    // Not by cpSync: on Windows, in Node 22 and 24, a path that is not ASCII makes it end the process.
    for (const [name] of starters) copyFileSync(shipped(name), join(draft, name));
    renameFile(draft, folder);
  } catch (error) {
    for (const [name] of starters) removeFile(join(draft, name));
    rmdirSync(draft);
    throw error;
  }
}

function copyWhole(fileName: string, folder: string): void {
  const draft = join(folder, `.${fileName}.tmp`);
  try {
    copyFileSync(shipped(fileName), draft);
    renameFile(draft, join(folder, fileName));
  } finally {
    removeFile(draft);
  }
}

/** Whether the user has a file of this name, or a module that seems to give its tool this name. */
function isTaken(folder: string, [fileName, { name }]: Starter): boolean {
  const naming = new RegExp(`name\\W{1,9}${name}['"\`]`, 'i');
  return readdirSync(folder).some((other) => {
    const path = join(folder, other);
    if (other.toLowerCase() === fileName) return true;
    return /\.[cm]?js$/i.test(other) && isFile(path) && naming.test(readFileSync(path, 'utf8'));
  });
}

/** The fingerprint of each file as the home was last given it. Undefined if the folder is the user's own making. */
function givenBefore(home: Home, record: string | undefined): JsonObject | undefined {
  if (record === undefined) {
    const traces = [
      ...Object.keys(FIRST_STARTERS).map((name) => join(home.tools, name)),
      join(home.folder, 'tools.cache'),
    ];
    return traces.some((path) => existsSync(path)) ? FIRST_STARTERS : undefined;
  }
  const stored = parseJson(record);
  return isObject(stored) && stored.version === RECORD_VERSION && isObject(stored.files)
    ? stored.files
    : undefined;
}

/** Returns those that it has written. */
export function installStarterTools(home: Home): Starter[] {
  const starters = JSON.parse(readFileSync(packagePath('dist/starter-tools.json'), 'utf8')) as Starter[];
  const files = Object.fromEntries(starters.map(([name]) => [name, fingerprint(shipped(name))]));
  const recordPath = join(home.folder, 'starter-tools.json');
  const record = isFile(recordPath) ? readFileSync(recordPath, 'utf8') : undefined;

  let written = starters;
  if (existsSync(home.tools)) {
    const given = givenBefore(home, record) ?? files;
    written = starters.filter((starter) => {
      const [name] = starter;
      const path = join(home.tools, name);
      if (given[name] === undefined) return !isTaken(home.tools, starter);
      return given[name] !== files[name] && isFile(path) && fingerprint(path) === given[name];
    });
    for (const [name] of written) copyWhole(name, home.tools);
  } else {
    makeFolder(home.tools, starters);
  }
  const newRecord = JSON.stringify({ version: RECORD_VERSION, files });
  if (newRecord !== record) writePrivateFile(recordPath, newRecord);
  return written;
}
