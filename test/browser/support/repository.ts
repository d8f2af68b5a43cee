// The working tree as a git repository on loopback, for SillyTavern's "Install extension".
import { execFileSync, spawn } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { packagePath } from '../../../src/base/package.js';
import { temporaryFolder, type Scope } from '../../support/hub.js';
import { listen } from './listen.js';

export interface Repository {
  url: string;
  folder: string;
}

const git = (cwd: string, ...args: string[]) => execFileSync('git', args, { cwd, encoding: 'utf8' });

/** Holds uncommitted work too, and an extension built from it. */
function snapshot(folder: string) {
  const paths = git(packagePath('.'), 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const path of paths.split('\0')) {
    if (path && existsSync(packagePath(path))) cpSync(packagePath(path), join(folder, path));
  }
  const build = packagePath('scripts/build-extension.js');
  execFileSync(process.execPath, [build, '--out', join(folder, 'bin/extension')]);
  const identity = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'];
  git(folder, 'init', '--quiet', '--initial-branch=main');
  git(folder, 'add', '--all');
  git(folder, ...identity.flatMap((setting) => ['-c', setting]), 'commit', '--quiet', '--message=Snapshot');
}

export async function serveRepository(scope: Scope): Promise<Repository> {
  const folder = temporaryFolder(scope);
  snapshot(folder);
  const server = createServer((request, response) => {
    const isGreeting = request.method === 'GET';
    const kind = isGreeting ? 'advertisement' : 'result';
    response.writeHead(200, { 'content-type': `application/x-git-upload-pack-${kind}` });
    if (isGreeting) response.write('001e# service=git-upload-pack\n0000');
    const flags = isGreeting ? ['--advertise-refs'] : [];
    const upload = spawn('git', ['upload-pack', '--stateless-rpc', ...flags, folder]);
    request.pipe(upload.stdin.on('error', () => {}));
    upload.stdout.pipe(response);
  });
  return { url: `http://127.0.0.1:${await listen(scope, server)}/mcp-hub.git`, folder };
}
