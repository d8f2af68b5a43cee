// On Windows, a file that another program has open can be neither replaced nor deleted.
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import t, { type Test } from 'tap';
import { removeFile } from '../../../src/base/files/held.js';
import { readText, writePrivateFile } from '../../../src/home/private-file.js';
import { temporaryFolder } from '../../support/hub.js';

const WINDOWS = { skip: process.platform !== 'win32' && 'only Windows locks open files' };
/** libuv's UV_FS_O_EXLOCK: opens for reading, and shares the file with nobody. */
const EXCLUSIVE = 0x10000000;

function newFile(t: Test) {
  const folder = temporaryFolder(t);
  const path = join(folder, '设置.json');
  writeFileSync(path, 'old');
  return { folder, path };
}

/** Holds the file as a scanner does, until a moment after `work` has begun. */
async function whileScanned<Result>(t: Test, path: string, work: () => Result) {
  const scan = `
    const { parentPort, workerData } = require('node:worker_threads');
    const file = require('node:fs').openSync(workerData, ${EXCLUSIVE});
    parentPort.once('message', () => setTimeout(() => require('node:fs').closeSync(file), 100));
    parentPort.postMessage('held');`;
  const scanner = new Worker(scan, { eval: true, workerData: path });
  await once(scanner, 'message');
  t.throws(() => renameSync(path, `${path}.moved`), { code: /EBUSY|EPERM/ }, 'it is held');
  scanner.postMessage('begun');
  return work();
}

await t.test('reading, saving and deleting wait for a scanner', WINDOWS, async (t) => {
  const { folder, path } = newFile(t);
  await whileScanned(t, path, () => writePrivateFile(path, 'new'));
  t.equal(await whileScanned(t, path, () => readText(path)), 'new');
  await whileScanned(t, path, () => removeFile(path));
  t.strictSame(readdirSync(folder), []);
});

await t.test('a file that stays held is left whole, and the error says what to do', WINDOWS, async (t) => {
  const { folder, path } = newFile(t);
  const file = openSync(path, EXCLUSIVE);
  t.throws(() => writePrivateFile(path, 'new'), /no other program has the file open/);
  closeSync(file);
  t.equal(readText(path), 'old');
  t.strictSame(readdirSync(folder), ['设置.json']);
});

await t.test('deleting passes over a missing file, but no other fault', async (t) => {
  const { folder, path } = newFile(t);
  removeFile(path);
  t.notOk(existsSync(path));
  t.doesNotThrow(() => removeFile(path));
  t.throws(() => removeFile(folder), { code: /EISDIR|EPERM/ });
});
