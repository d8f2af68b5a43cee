// The names, options and help of `server …` and `doctor`. Each one's code is loaded only when it runs.
import type { Command } from 'commander';
import {
  parseTimeout,
  subcommand,
  withClientOptions,
  withHomeOption,
  withJsonOption,
  type ClientOptions,
  type LocalOptions,
} from '../options.js';
import type { AddOptions } from './entry-from-words.js';

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const withLocalOptions = (command: Command): Command => withJsonOption(withHomeOption(command));

const withWaitOption = (command: Command): Command =>
  command.option('--no-wait', 'save, and do not wait to see whether it starts');

function addAddCommand(server: Command): void {
  const add = subcommand(server, 'add <name> <url-or-command...>', 'add a server, and show its tools', [
    'server add memory -- npx -y @modelcontextprotocol/server-memory',
    'server add search --env API_KEY=abc123 -- uvx some-search-server',
    'server add notes https://example.com/mcp --header "Authorization: Bearer abc123"',
  ])
    .usage('[options] <name> <url>\n       mcp-hub server add [options] <name> -- <command...>')
    .showHelpAfterError(
      'Put -- before a command ("--", with the quotes, in PowerShell). --help has examples.',
    )
    .option('-e, --env <NAME=value>', 'a variable for the command; may be repeated', collect)
    .option('-H, --header <"Name: value">', 'a header for the URL; may be repeated', collect)
    .option('--transport <type>', 'http or sse (default: try both)')
    .option('--cwd <folder>', 'the folder that the command runs in')
    .option('--prefix <text>', "what its tools' names start with (default: the server's name)")
    .option('--timeout <ms>', 'how long a call may go without progress', parseTimeout);
  withLocalOptions(withWaitOption(add)).action(async (name: string, words: string[], options: AddOptions) =>
    (await import('./add.js')).add(name, words, options),
  );
}

export function addServerCommands(program: Command): void {
  const server = subcommand(program, 'server', 'add and manage MCP servers', [
    'server add memory -- npx -y @modelcontextprotocol/server-memory',
    'server list',
  ]);
  const named = (verb: string, description: string): Command =>
    subcommand(server, `${verb} <name>`, description, [`server ${verb} memory`]);

  addAddCommand(server);

  const importing = subcommand(server, 'import [file]', "add the servers in another client's config file", [
    'server import claude_desktop_config.json',
    'server import              (then paste the text from a README)',
  ]);
  withLocalOptions(withWaitOption(importing)).action(
    async (file: string | undefined, options: LocalOptions) =>
      (await import('./import.js')).importServers(file, options),
  );

  withClientOptions(
    subcommand(server, 'list', 'show each server and its state', ['server list', 'server list --json']),
  ).action(async (options: ClientOptions) => (await import('./list.js')).list(options));

  withLocalOptions(named('remove', 'remove a server, keeping a copy to restore it from')).action(
    async (name: string, options: LocalOptions) => (await import('./manage.js')).remove(name, options),
  );

  withLocalOptions(withWaitOption(named('enable', 'switch a server on'))).action(
    async (name: string, options: LocalOptions) => (await import('./manage.js')).enable(name, options),
  );

  withLocalOptions(named('disable', 'switch a server off')).action(
    async (name: string, options: LocalOptions) => (await import('./manage.js')).disable(name, options),
  );

  withClientOptions(named('restart', 'restart a server, and show its tools')).action(
    async (name: string, options: ClientOptions) => (await import('./manage.js')).restart(name, options),
  );

  withLocalOptions(
    subcommand(server, 'login <name>', 'sign in to a server in your browser', ['server login notes']),
  ).action(async (name: string, options: LocalOptions) =>
    (await import('../embedded/login.js')).login(name, options),
  );

  withLocalOptions(
    subcommand(program, 'doctor', 'check the whole setup, and say how to mend it', [
      'doctor',
      'doctor --json',
    ]),
  ).action(async (options: LocalOptions) => (await import('../doctor/doctor.js')).doctor(options));
}
