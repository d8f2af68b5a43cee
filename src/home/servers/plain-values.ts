// Tells a path or a package's name from a key. "Cannot open [hidden]" would show nobody their typo.
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';

const PATH_START = /^(\.{0,2}|~|[A-Za-z]:)[\\/]/;
const LAUNCHER = /(^|[\\/])(npx|bunx|pnpx|uvx|node|python[\d.]*|py)(\.exe|\.cmd)?$/i;
const PACKAGE_OR_SCRIPT = /^[\w@./\\-]+$/;
const SECRET_LABEL = /key|token|secret|pass|pwd|auth|cookie|credential/i;
/** Such as `v2`, `notes`, `SillyTavern` or `backup2027`. Random characters hardly ever fit. */
const WORD = /^(.{0,4}|(?=.{5,24}$)([A-Z]?[a-z]{2,}|[A-Z]{2,}){0,3}\d{0,8})$/;

export const existsAsPath = (value: string): boolean => isAbsolute(value) && existsSync(value);

const isPlainName = (name: string): boolean =>
  /^([A-Za-z]:|[\p{L}\p{M}\p{N} ._@~'()&,-]*)$/u.test(name) &&
  name.split(/[^A-Za-z\d]/).every((word) => WORD.test(word));

/** Whatever part of it does not exist on this computer consists of words. */
function readsAsWords(path: string): boolean {
  const names = path.split(/[\\/]/);
  const lastOdd = names.findLastIndex((name) => !isPlainName(name));
  return lastOdd === -1 || existsAsPath(names.slice(0, lastOdd + 1).join('/'));
}

/** `label` is the variable or option that the value belongs to. */
export function isPlainPath(value: string, label: string): boolean {
  return SECRET_LABEL.test(label) ? existsAsPath(value) : PATH_START.test(value) && readsAsWords(value);
}

/** The arguments of a command line, without paths, and without the package or script that a launcher runs. */
export function doubtfulArguments([program = '', ...args]: readonly string[]): string[] {
  let lastOperand = program;
  return args.filter((arg, index) => {
    const [, option, value = ''] = /^(-[\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (option) return !isPlainPath(value, option);
    const label = /^-[\w-]+$/.exec(args[index - 1] ?? '')?.[0] ?? '';
    const isLaunched = LAUNCHER.test(lastOperand) && PACKAGE_OR_SCRIPT.test(arg) && !SECRET_LABEL.test(label);
    lastOperand = arg;
    return !(isLaunched ? readsAsWords(arg) : isPlainPath(arg, label));
  });
}
