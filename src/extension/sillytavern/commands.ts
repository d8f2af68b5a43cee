import type { HubClient } from '../../protocol/hub-client.js';
import type { ToolInfo } from '../../protocol/messages.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { promptArguments, promptText } from '../model/prompts.js';
import { askWith } from '../question/open.js';
import type { Runner } from '../tools/runner.js';
import { unlessStopped } from '../tools/stopping.js';
import type { ToolSets } from '../tools/tool-sets.js';
import { showInPopup } from '../ui/question-form.js';
import { context } from './context.js';
import { exact, inert, inertJson } from './inert.js';
import { readCall, type Written } from './script-arguments.js';
import { watchParser } from './script-parser.js';
import { pipedText, runScriptStep, type ScriptStopper } from './script-step.js';

/** SillyTavern's own entries begin with `_`. */
type Named = Record<string, unknown> & {
  _abortController?: ScriptStopper;
  _written?: Written;
};

interface Command {
  name: string;
  help: string;
  example: string;
  argument: string;
  /** SillyTavern completes a required argument by itself, and any other on Ctrl+Space. */
  isRequired?: boolean;
  completions: () => object[];
  named: object[];
  run(named: Named, text: string, signal: AbortSignal): Promise<string>;
}

const LIST_FRESH_MS = 10_000;

const completion = (value: string, description: unknown): object =>
  new (context().SlashCommandEnumValue)(value, typeof description === 'string' ? inert(description) : '');

const isRaw = ({ raw }: Named): boolean => /^(true|on|1)$/i.test(String(raw));

const output = (result: unknown, named: Named): string =>
  isRaw(named) ? inertJson(result) : pipedText(result);

function addCommand(command: Command): void {
  const { SlashCommandParser, SlashCommand, SlashCommandArgument } = context();
  const callback = (named: Named, text: unknown): Promise<string> =>
    runScriptStep((signal) => {
      if (Array.isArray(text)) throw new Error(t('To use what a closure gives, put () after it.'));
      return command.run(named, typeof text === 'string' ? text.trim() : '', signal);
    }, named._abortController);
  SlashCommandParser.addCommandObject(
    SlashCommand.fromProps({
      name: command.name,
      callback,
      helpString: `<div>${command.help}</div><pre><code>${command.example}</code></pre>`,
      namedArgumentList: command.named,
      unnamedArgumentList: [
        SlashCommandArgument.fromProps({
          description: command.argument,
          isRequired: command.isRequired,
          enumProvider: command.completions,
        }),
      ],
    }),
  );
}

/** Completion cannot wait, so it shows the last list while it fetches the next. */
function completionsFrom(
  connection: HubConnection,
  fetchList: (client: HubClient) => Promise<object[]>,
): () => object[] {
  let known: object[] = [];
  let askedAt = 0;
  return () => {
    if (connection.client && Date.now() - askedAt > LIST_FRESH_MS) {
      askedAt = Date.now();
      fetchList(connection.client).then(
        (list) => (known = list),
        () => (known = []),
      );
    }
    return known;
  };
}

export function addCommands(connection: HubConnection, toolSets: ToolSets, runner: Runner): void {
  const { SlashCommandNamedArgument } = context();
  const toolsOn = (): ToolInfo[] => {
    const isOn = toolSets.resolve();
    return [...connection.tools.values()].filter(({ name }) => isOn(name));
  };
  const toolCompletions = (): object[] =>
    toolsOn().map(({ name, description }) => completion(name, description));
  const findTool = (name: string): ToolInfo => {
    connection.requireClient();
    const tool = connection.tools.get(name);
    if (tool) return tool;
    throw new Error(t('The hub has no tool named “{name}”. To list them, type /mcp-tools | /echo', { name }));
  };
  const raw = SlashCommandNamedArgument.fromProps({
    name: 'raw',
    description: t('pipe the exact result as JSON'),
    typeList: ['bool'],
    defaultValue: 'false',
  });

  watchParser(connection, toolSets);

  addCommand({
    name: 'mcp-call',
    help: t('Runs a tool of the hub and pipes its result.'),
    example: '/mcp-call roll_dice notation=2d6 | /echo',
    argument: t('the tool, then its arguments as key=value or JSON'),
    isRequired: true,
    completions: toolCompletions,
    named: [
      SlashCommandNamedArgument.fromProps({
        name: 'tool',
        description: t('the tool, if its arguments are piped in or named'),
        enumProvider: toolCompletions,
      }),
      raw,
    ],
    async run(named, text, signal) {
      await unlessStopped(toolSets.refresh(), signal);
      const { tool, argsJson } = readCall(named, text, findTool, named._written);
      return output((await runner.run(tool, argsJson, signal)).result, named);
    },
  });

  addCommand({
    name: 'mcp-tools',
    help: t('Pipes the names of the tools that are on, or one tool’s description and schema, as JSON.'),
    example: '/mcp-tools | /echo',
    argument: t('a tool'),
    completions: toolCompletions,
    named: [],
    async run(_named, text) {
      connection.requireClient();
      await toolSets.refresh();
      return inertJson(text ? findTool(exact(text)) : toolsOn().map(({ name }) => name));
    },
  });

  addCommand({
    name: 'mcp-resource',
    help: t('Pipes the text of an MCP server’s resource. Without an address, lists the resources as JSON.'),
    example: '/mcp-resource file:///notes.txt | /echo',
    argument: t('the resource’s address'),
    completions: completionsFrom(connection, async (client) =>
      (await client.request('list_resources', {})).resources.map(({ uri, name }) =>
        completion(String(uri), name),
      ),
    ),
    named: [raw],
    async run(named, text, signal) {
      const uri = exact(text);
      const client = connection.requireClient();
      if (!uri)
        return inertJson((await unlessStopped(client.request('list_resources', {}), signal)).resources);
      const onInput = askWith(showInPopup, uri, signal);
      const { contents } = await unlessStopped(client.request('read_resource', { uri }, { onInput }), signal);
      return output({ contents }, named);
    },
  });

  const promptCompletions = completionsFrom(connection, async (client) =>
    (await client.request('list_prompts', {})).prompts.map(({ name, description }) =>
      completion(String(name), description),
    ),
  );
  addCommand({
    name: 'mcp-prompt',
    help: t('Pipes the text of an MCP server’s prompt. Without a name, lists the prompts as JSON.'),
    example: '/mcp-prompt weather__forecast city=Oslo | /send',
    argument: t('the prompt, then its arguments as key=value or JSON'),
    completions: promptCompletions,
    named: [
      SlashCommandNamedArgument.fromProps({
        name: 'prompt',
        description: t('the prompt, if its arguments are piped in or named'),
        enumProvider: promptCompletions,
      }),
      raw,
    ],
    async run(named, text, signal) {
      const client = connection.requireClient();
      if (!text && named.prompt === undefined)
        return inertJson((await unlessStopped(client.request('list_prompts', {}), signal)).prompts);
      const call = readCall(named, text, (name) => ({ name, schema: undefined }), named._written, 'prompt');
      const { name } = call.tool;
      const request = { name, args: promptArguments(call.argsJson) };
      const onInput = askWith(showInPopup, name, signal);
      const prompt = await unlessStopped(client.request('get_prompt', request, { onInput }), signal);
      return isRaw(named) ? inertJson(prompt) : inert(promptText(prompt.messages));
    },
  });
}
