import { existsSync, statSync } from 'node:fs';
import { delimiter, dirname, win32 } from 'node:path';
import { childEnvironment, type Environment } from '../../base/platform/environment.js';
import { findCommand, isProgram } from '../../base/platform/find-program.js';
import type { Home } from '../home.js';
import type { StdioConnection } from './entry.js';

export interface Launch {
  readonly program: string;
  readonly args: readonly string[];
  readonly env: Environment;
  readonly cwd: string;
}

const SOURCES: readonly [names: RegExp, advice: string][] = [
  [/^uvx?$/, 'It comes with uv: https://docs.astral.sh/uv/getting-started/installation/'],
  [/^(node|npx|npm)$/, 'It comes with Node.js: https://nodejs.org'],
  [
    /^(python[\d.]*|py|pip3?)$/,
    'It comes with Python, where it may be "python3" or "py": https://www.python.org',
  ],
  [/^pipx$/, 'Get it from https://pipx.pypa.io'],
  [/^docker$/, 'Get it from https://docs.docker.com/get-docker/'],
  [/^bunx?$/, 'It comes with Bun: https://bun.sh'],
  [/^deno$/, 'Get it from https://deno.com'],
  [/^(pnpm|pnpx)$/, 'It comes with pnpm: https://pnpm.io/installation'],
  [/^java$/, 'Get it from https://adoptium.net'],
  [/^cmd$/, 'It exists only on Windows: elsewhere, leave out "cmd" and "/c".'],
];

function missingProgram(name: string): string {
  // Neither is repeated, since either may hold a key.
  if (/^[^\\/]*=/.test(name)) {
    return 'Its "command" begins by setting a variable, which only a shell can do. Move that to "env", as in "env": { "API_KEY": "…" }.';
  }
  if (name.includes('://'))
    return 'Its "command" is a URL. Put that in "url" instead, and leave out "command".';
  if (/[\\/]/.test(name) && existsSync(name)) {
    return `"${name}" is not a program that may be run. Make it executable (chmod +x), or put the program that runs it, such as "node", in "command" and this file in "args".`;
  }
  const bareName = win32
    .basename(name)
    .toLowerCase()
    .replace(/\.(exe|cmd|bat)$/, '');
  const advice =
    SOURCES.find(([names]) => names.test(bareName))?.[1] ?? "The server's README says how to get it.";
  return `The program "${name}" was not found. If the name is mistyped, remove the server and add it again. Otherwise install it and start the hub again from a new terminal, or put its full path in "command". ${advice}`;
}

/** A service manager's PATH often lacks the Node.js that runs the hub, and with it `npx`. */
function withNodeOnPath(): Environment {
  const folders = [process.env.PATH, dirname(process.execPath)];
  return { ...process.env, PATH: folders.filter(Boolean).join(delimiter) };
}

/** How to start a server's program, or why that is not possible and what to do. Starts nothing. */
export function planLaunch(connection: StdioConnection, home: Home): Launch | { readonly problem: string } {
  const { command, cwd = home.serverFiles } = connection;
  if (connection.cwd !== undefined && !(existsSync(cwd) && statSync(cwd).isDirectory())) {
    return { problem: `Its working folder ${cwd} does not exist. Make that folder, or correct "cwd".` };
  }
  const env = childEnvironment(connection.env, withNodeOnPath());
  const { name, path, args } = findCommand(command, { env, cwd, platform: process.platform, isProgram });
  if (!path) return { problem: missingProgram(name) };
  return { program: path, args: [...args, ...connection.args], env, cwd };
}
