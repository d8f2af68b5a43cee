import { accessSync, constants, statSync, type Stats } from 'node:fs';
import { posix, win32 } from 'node:path';
import { parseArgsStringToArgv } from 'string-argv';
import { expandTilde, type Environment } from './environment.js';

export interface SearchPlace {
  readonly env: Environment;
  readonly cwd: string;
  readonly platform: NodeJS.Platform;
  readonly isProgram: (path: string) => boolean;
}

export interface FoundCommand {
  /** The program as it was written. */
  readonly name: string;
  /** Undefined if there is no such program. */
  readonly path: string | undefined;
  /** The rest, if the command was a whole command line. */
  readonly args: readonly string[];
}

export function isProgram(path: string, stat: (path: string) => Stats = statSync): boolean {
  try {
    accessSync(path, constants.X_OK);
  } catch {
    return false;
  }
  try {
    return stat(path).isFile();
  } catch (error) {
    // A program from the Microsoft Store is on the PATH as an alias, which can be run but not examined.
    return ['EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}

function locate(written: string, { env, cwd, platform, isProgram }: SearchPlace): string | undefined {
  const isWindows = platform === 'win32';
  const paths = isWindows ? win32 : posix;
  const name = expandTilde(written);
  const onPath = (env.PATH ?? '').split(paths.delimiter).map((folder) => folder.replace(/^"(.*)"$/, '$1'));
  const folders = paths.basename(name) === name ? onPath.filter(Boolean) : [cwd];
  // Beside npx.cmd lies a shell script named npx, which Windows cannot run.
  const suffixes = isWindows ? (env.PATHEXT ?? '.COM;.EXE;.BAT;.CMD').split(';').filter(Boolean) : [''];
  if (isWindows && paths.extname(name)) suffixes.unshift('');
  return folders
    .flatMap((folder) => suffixes.map((suffix) => paths.resolve(cwd, folder, name + suffix)))
    .find((path) => isProgram(path));
}

/** A command is split into words only when it is not itself a program, since a path may have spaces. */
export function findCommand(command: string, place: SearchPlace): FoundCommand {
  const whole = locate(command, place);
  if (whole) return { name: command, path: whole, args: [] };
  const [name = command, ...args] = parseArgsStringToArgv(command);
  const path = locate(name, place);
  if (!path && /[\\/]/.test(name)) {
    // A command line whose program has spaces in its path, but no quotes around it.
    for (const { index } of command.matchAll(/\s+/g)) {
      const head = command.slice(0, index);
      const found = locate(head, place);
      if (found) return { name: head, path: found, args: parseArgsStringToArgv(command.slice(index)) };
    }
  }
  return { name, path, args };
}
