import type { Command } from 'commander';
import { CommandError, EXIT_USAGE } from './command-error.js';

export interface HomeOptions {
  readonly home?: string;
}

export interface ClientOptions extends HomeOptions {
  readonly url?: string;
  readonly json?: boolean;
}

/** For commands that work on this computer's files, and so take no --url. */
export interface LocalOptions extends HomeOptions {
  readonly json?: boolean;
  readonly wait?: boolean;
}

export function withHomeOption(command: Command): Command {
  return command.option('--home <folder>', "the hub's home folder (default: ~/.mcp-hub)");
}

export function withUrlOption(command: Command): Command {
  return command.option('--url <address>', "the hub's address (default: read from the home folder)");
}

export function withJsonOption(command: Command): Command {
  return command.option('--json', 'print JSON, for scripts');
}

/** For commands that talk to a running hub. */
export function withClientOptions(command: Command): Command {
  return withJsonOption(withUrlOption(withHomeOption(command)));
}

export function withExamples(command: Command, examples: readonly string[]): Command {
  return command.addHelpText(
    'after',
    `\nExamples:\n${examples.map((line) => `  mcp-hub ${line}`).join('\n')}`,
  );
}

export function subcommand(parent: Command, usage: string, description: string, examples: string[]): Command {
  return withExamples(parent.command(usage).description(description), examples);
}

export function parseTimeout(typed: string): number {
  if (/^[1-9]\d*$/.test(typed)) return Number(typed);
  throw new CommandError('--timeout takes a number of milliseconds, such as 120000.', EXIT_USAGE);
}
