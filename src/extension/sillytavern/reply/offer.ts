// The tools of one reply, under the names that the model knows them by.
import type { ServerStatus, ToolInfo } from '../../../protocol/messages.js';
import { safeName } from '../../../protocol/safe-name.js';
import { MEMORY_TOOL } from '../../memory/tool.js';
import { portableSchema } from '../../model/portable-schema.js';
import { shortName } from '../../reply/catalog-summary.js';
import { READ_LINK } from '../../reply/links.js';
import { GOOGLE_SEARCH, wantsGoogleSearch } from '../../reply/native/google-search.js';
import { READ_MORE } from '../../reply/pager.js';
import { FIND_TOOLS, type Candidate } from '../../reply/selection.js';
import type { Definition } from '../../reply/transcript.js';
import { SHEET } from '../../story/sheet.js';
import { serverOf } from '../../tools/naming.js';
import { context, type FunctionTool } from '../context.js';

/** On AI Horde strangers run the model. These read nothing of the user's, and change nothing outside the chat. */
const HARMLESS = ['roll_dice', 'current_time'];

export const isHarmless = ({
  name,
  source,
  stateful,
}: Pick<ToolInfo, 'name' | 'source' | 'stateful'>): boolean =>
  source === 'module' && (HARMLESS.includes(name) || (name === SHEET && stateful === true));

const schemas = new WeakMap<ToolInfo, Definition['parameters']>();

const plainName = (tool: ToolInfo): string =>
  tool === MEMORY_TOOL ? MEMORY_TOOL.title : safeName(tool.name);

function definitionOf(tool: ToolInfo, name = plainName(tool)): Definition {
  if (!schemas.has(tool)) schemas.set(tool, portableSchema(tool.schema));
  return { name, description: tool.description || tool.name, parameters: schemas.get(tool)! };
}

/** What the tool adds to a request while it is in view. SillyTavern remembers its counts. */
export const tokenCost = (tool: ToolInfo): Promise<number> =>
  context().getTokenCountAsync(JSON.stringify(definitionOf(tool)));

/** Those that SillyTavern itself would send now, and the search that any tool makes it drop. */
export async function otherExtensionsTools(): Promise<Definition[]> {
  const { ToolManager, chatCompletionSettings } = context();
  const request: { tools?: FunctionTool[] } = {};
  if (!ToolManager.isToolCallingSupported()) return [];
  await ToolManager.registerFunctionToolsOpenAI(request);
  const search = wantsGoogleSearch({ ...chatCompletionSettings }) ? [GOOGLE_SEARCH] : [];
  return [...(request.tools ?? []).map((tool) => tool.function), ...search];
}

const isServerTool = ({ source }: ToolInfo): number => Number(serverOf(source) !== undefined);

export class Offer {
  /** The tools that are on. The user's own come first. */
  readonly candidates: Candidate[];
  /** Those that are off too, so that a model which names one learns why it does not run. */
  private readonly hubTools = new Map<string, ToolInfo>();
  /** For each name that a model may write, the one that it means. */
  private readonly meanings = new Map<string, string>();

  constructor(
    tools: readonly ToolInfo[],
    private readonly others: readonly Definition[],
    choices: { isOn(name: string): boolean; isAlwaysInView(name: string): boolean },
    servers: readonly ServerStatus[] = [],
  ) {
    const instructions = new Map(servers.map((server) => [server.name, server.instructions]));
    this.candidates = others.map((other) => ({ ...other, isAlwaysInView: true, definition: () => other }));
    const taken = new Set([FIND_TOOLS, READ_MORE.name, READ_LINK.name, ...others.map(({ name }) => name)]);
    const nameOf = (tool: ToolInfo): string => {
      let name = plainName(tool);
      if (tool !== MEMORY_TOOL) return taken.has(name) ? safeName(`hub_${tool.name}`) : name;
      // The user's own tool keeps its name.
      while (taken.has(name) || tools.some((other) => other.name === name)) name = `own_${name}`;
      return name;
    };
    for (const tool of tools.toSorted(
      (a, b) => isServerTool(a) - isServerTool(b) || (a.name < b.name ? -1 : 1),
    )) {
      const name = nameOf(tool);
      this.hubTools.set(name, tool);
      if (!choices.isOn(tool.name)) continue;
      const server = serverOf(tool.source);
      this.candidates.push({
        name,
        server,
        instructions: instructions.get(server!),
        description: tool.description,
        parameters: tool.schema,
        isAlwaysInView: server === undefined || choices.isAlwaysInView(tool.name),
        definition: () => definitionOf(tool, name),
      });
    }
    this.learnNames();
  }

  /** Every name that calls a tool which is on. */
  get names(): ReadonlySet<string> {
    return new Set(this.meanings.keys());
  }

  hubTool(name: string): ToolInfo | undefined {
    return this.hubTools.get(name) ?? this.hubTools.get(this.meanings.get(name)!);
  }

  othersTool(name: string): Definition | undefined {
    return this.others.find((tool) => tool.name === name);
  }

  /** The search lists a server's tools by their short names, so those count too where only one tool has them. */
  private learnNames(): void {
    const owners = new Map<string, string | undefined>();
    for (const tool of this.candidates)
      owners.set(shortName(tool), owners.has(shortName(tool)) ? undefined : tool.name);
    for (const [short, name] of owners) if (name !== undefined) this.meanings.set(short, name);
    for (const { name } of this.candidates) this.meanings.set(name, name);
  }
}
