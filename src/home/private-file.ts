import { existsSync, readFileSync, readlinkSync, realpathSync, writeFileSync } from 'node:fs';
import { messageOf } from '../base/errors.js';
import { removeFile, renameFile, whenReleased } from '../base/files/held.js';
import { HubError } from '../protocol/errors.js';

/** Throws for a link that leads nowhere: its target may be back soon, so it must not pass for a missing file. */
function fileExists(path: string): boolean {
  if (existsSync(path)) return true;
  let target: string;
  try {
    target = readlinkSync(path);
  } catch {
    return false;
  }
  const message = `${path} is a link to ${target}, which is not there. Put that file back, or delete the link.`;
  throw new HubError('INVALID_CONFIG', message);
}

/** The file's text without a byte-order mark, or undefined if there is no such file. */
export function readText(path: string): string | undefined {
  if (!fileExists(path)) return undefined;
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(whenReleased(() => readFileSync(path)));
  } catch (error) {
    const remedy = 'Check that it is a file you may read, saved with the encoding UTF-8.';
    throw new HubError('INVALID_CONFIG', `Could not read ${path} (${messageOf(error)}). ${remedy}`);
  }
}

/**
 * Replaces the file whole or not at all, readable by its owner alone. The package write-file-atomic
 * does not notice a short write, and so would put half a file in place on a nearly full disk.
 */
export function writePrivateFile(path: string, text: string): void {
  const target = fileExists(path) ? realpathSync(path) : path;
  const draft = `${target}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    renameFile(draft, target);
  } catch (error) {
    if (existsSync(draft)) removeFile(draft);
    const remedy =
      'Check that the disk has room, that you may write to that folder, and that no other program has the file open.';
    throw new HubError('SERVER_ERROR', `Could not save ${path} (${messageOf(error)}). ${remedy}`);
  }
}
