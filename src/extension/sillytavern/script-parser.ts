// A command is given only its expanded text. What the script wrote can be seen only while it is parsed.
import type { HubConnection } from '../connection/hub-connection.js';
import type { ToolSets } from '../tools/tool-sets.js';
import { context, type ParsedCommand } from './context.js';
import { fenceJson, fenceValues, readJson, type Written } from './script-arguments.js';

/** Stands for a closure, `{: … :}()`, which gives text just as a macro does. */
const CLOSURE = '{{\ue002}}';

/** For this one place in the script. */
function changeNamed(
  parsed: ParsedCommand,
  change: (named: Record<string, unknown>) => object | Promise<object>,
): void {
  const { command } = parsed;
  const callback: typeof command.callback = async (named, text) =>
    command.callback({ ...named, ...(await change(named)) }, text);
  parsed.command = Object.assign(Object.create(command) as typeof command, { callback });
}

function prepareCall(parsed: ParsedCommand): void {
  const parts = parsed.unnamedArgumentList;
  const written: Written = {
    keys: parsed.namedArgumentList.map(({ name }) => name),
    hasText: parts.length > 0,
  };
  changeNamed(parsed, () => ({ _written: written }));
  const closures = parts.filter(({ value }) => typeof value !== 'string');
  const text = parts.map(({ value }) => (typeof value === 'string' ? value : CLOSURE)).join('');
  if (!written.hasText) return;
  parsed.unnamedArgumentList = fenceValues(text)
    .split(CLOSURE)
    .flatMap((value, index) => [{ value }, ...closures.slice(index, index + 1)]);
}

/** SillyTavern's own /tools-invoke parses the JSON before the tool sees it. */
function prepareInvoke(parsed: ParsedCommand, connection: HubConnection, toolSets: ToolSets): void {
  const isOurs = connection.tools.has(String(parsed.unnamedArgumentList[0]?.value));
  for (const argument of parsed.namedArgumentList) {
    if (isOurs && typeof argument.value === 'string') argument.value = fenceJson(argument.value);
  }
  changeNamed(parsed, async ({ parameters }) => {
    await toolSets.refresh();
    return typeof parameters === 'string' ? { parameters: readJson(parameters) } : {};
  });
}

export function watchParser(connection: HubConnection, toolSets: ToolSets): void {
  const { prototype } = context().SlashCommandParser;
  const { parseCommand } = prototype;
  prototype.parseCommand = function () {
    const parsed = parseCommand.call(this);
    // Autocompletion parses too, without verifying, and needs the text as it is.
    if (!this.verifyCommandNames) return parsed;
    if (['mcp-call', 'mcp-prompt'].includes(parsed.command.name)) prepareCall(parsed);
    if (parsed.command.name === 'tools-invoke') prepareInvoke(parsed, connection, toolSets);
    return parsed;
  };
}
