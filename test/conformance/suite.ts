import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sync as runCommand } from 'cross-spawn';
import { packagePath } from '../../src/base/package.js';
import { cleanEnvironment } from '../support/hub.js';

const FOLDER = packagePath('test/conformance');
const SUITE = join(FOLDER, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
const NODE = process.env.CONFORMANCE_NODE || process.execPath;
/** The suite's mock servers would listen on every interface. */
const PRELOAD = new URL('../support/servers/loopback-preload.js', import.meta.url).href;

export function prepareSuite() {
  const version = spawnSync(NODE, ['-p', 'process.versions.node'], { encoding: 'utf8' }).stdout;
  if (!(parseInt(version) >= 22)) {
    throw new Error('The conformance suite needs Node 22 or later. Set CONFORMANCE_NODE to the path of one.');
  }
  if (!existsSync(SUITE) && runCommand('npm', ['ci'], { cwd: FOLDER, stdio: 'inherit' }).status !== 0) {
    throw new Error('The conformance suite could not be installed. Run "npm ci" in test/conformance.');
  }
}

/** True if all went as the expected failures say. A passing client scenario, one of dozens, prints nothing. */
export async function runSuite(args: string[]): Promise<boolean> {
  const suite = spawn(NODE, ['--import', PRELOAD, SUITE, ...args], { env: cleanEnvironment() });
  let output = '';
  for (const stream of [suite.stdout, suite.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  const [status] = await once(suite, 'close');
  if (status !== 0 || args[0] === 'server') console.log(output);
  return status === 0;
}
