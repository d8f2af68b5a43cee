// Every command's name, options and help. Each one's code is loaded only when it runs, to keep starts quick.
import { Command, type Option, type ParseOptionsResult } from 'commander';
import { VERSION } from '../base/package.js';
import type { CallOptions } from './call.js';
import type { StartOptions } from './embedded/start.js';
import { addMcpCommands } from './mcp/commands.js';
import {
  parseTimeout,
  subcommand,
  withClientOptions,
  withExamples,
  withHomeOption,
  type ClientOptions,
} from './options.js';
import { addServerCommands } from './server/commands.js';
import type { TokenOptions } from './token.js';

const optionsFrom = (command: Command): Option[] => [
  ...command.options,
  ...command.commands.flatMap(optionsFrom),
];

/** Turns `--home x server list` into `server list --home x`. Options with no command ask for the help. */
function commandFirst(parent: Command, words: readonly string[]): string[] {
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

/** Commander takes an option only after the command that has it. */
class Program extends Command {
  override parseOptions(words: string[]): ParseOptionsResult {
    return super.parseOptions(commandFirst(this, words));
  }
}

export function createProgram(): Command {
  const program = new Program('mcp-hub')
    .description('Tools for SillyTavern characters: dice, search, memory, files and any MCP server.')
    .version(VERSION)
    .showHelpAfterError('Add --help to see how to use this command.')
    .exitOverride();
  withExamples(program, ['start', 'tools', 'call roll_dice notation=2d6']);
  const add = (usage: string, description: string, examples: string[]): Command =>
    subcommand(program, usage, description, examples);

  withHomeOption(add('start', 'run the hub until Ctrl+C', ['start', 'start --port 5006 --log-level debug']))
    .option('--port <number>', 'the port to listen on; 0 picks a free one (default: 5005)')
    .option('--host <address>', 'the address to listen on (default: this computer only)')
    .option('--tools-dir <folder>', 'the folder of tool modules (default: tools in the home folder)')
    .option('--log-level <level>', 'debug, info, warn or error (default: info)')
    .option('--no-guests', 'require the token even from programs on this computer')
    .option('--engine <name>', 'uws or node (default: uws wherever it loads)')
    .action(async (options: StartOptions) => (await import('./embedded/start.js')).start(options));

  withClientOptions(
    add('status', 'show whether the hub runs, and how busy it is', ['status', 'status --json']),
  ).action(async (options: ClientOptions) => (await import('./status.js')).status(options));

  withClientOptions(add('tools', 'list the tools', ['tools', 'tools --json'])).action(
    async (options: ClientOptions) => (await import('./status.js')).tools(options),
  );

  const callExamples = ['call roll_dice notation=2d6+3', `call roll_dice '{"notation": "4d6kh3"}'`];
  withClientOptions(
    add('call <name> [arguments...]', 'call a tool with key=value pairs or one JSON object', callExamples),
  )
    .option('--timeout <ms>', 'how long to wait without progress', parseTimeout)
    .option('--state <file>', "the file that keeps a stateful tool's state from call to call")
    .action(async (name: string, words: string[], options: CallOptions) =>
      (await import('./call.js')).call(name, words, options),
    );

  withClientOptions(
    add('watch', 'show calls and tool changes as they happen', ['watch', 'watch --json']),
  ).action(async (options: ClientOptions) => (await import('./watch.js')).watch(options));

  withHomeOption(add('token', "print the hub's token", ['token', 'token --rotate']))
    .option('--rotate', 'replace it first; every browser must then pair again')
    .action(async (options: TokenOptions) => (await import('./token.js')).token(options));

  withClientOptions(add('pair', 'print a new pairing code for SillyTavern', ['pair'])).action(
    async (options: ClientOptions) => (await import('./token.js')).pair(options),
  );

  addServerCommands(program);
  addMcpCommands(program);
  return program;
}
