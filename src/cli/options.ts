import type { Command } from 'commander';

export interface HomeOptions {
  readonly home?: string;
}

export interface ClientOptions extends HomeOptions {
  readonly url?: string;
  readonly json?: boolean;
}

export function withHomeOption(command: Command): Command {
  return command.option('--home <folder>', "the hub's home folder (default: ~/.mcp-hub)");
}

/** For commands that talk to a running hub. */
export function withClientOptions(command: Command): Command {
  return withHomeOption(command)
    .option('--url <address>', "the hub's address (default: read from the home folder)")
    .option('--json', 'print JSON, for scripts');
}

export function withExamples(command: Command, examples: readonly string[]): Command {
  return command.addHelpText(
    'after',
    `\nExamples:\n${examples.map((line) => `  mcp-hub ${line}`).join('\n')}`,
  );
}
