import type { Command, Option } from 'commander';

const optionsFrom = (command: Command): Option[] => [
  ...command.options,
  ...command.commands.flatMap(optionsFrom),
];

/** Turns `--home x server list` into `server list --home x`. Options with no command ask for the help. */
export function commandFirst(parent: Command, words: readonly string[]): string[] {
  if (parent.commands.length === 0) return [...words];
  const options = parent.commands.flatMap(optionsFrom);
  let at = 0;
  while (words[at]?.startsWith('-')) {
    const [flag, value] = words[at]!.split('=');
    const option = options.find(({ long, short }) => flag === long || flag === short);
    if (!option) return [...words];
    at += option.required && value === undefined ? 2 : 1;
  }
  const name = words[at];
  if (name === undefined) return [];
  const rest = words.toSpliced(at, 1);
  const command = parent.commands.find((candidate) => candidate.name() === name);
  return [name, ...(command ? commandFirst(command, rest) : rest)];
}
