import { Emitter } from '../../base/emitter.js';
import type { ToolInfo } from '../../protocol/messages.js';
import { safeName } from '../../protocol/safe-name.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { portableSchema } from '../model/portable-schema.js';
import { context, onEvent, toast, type FunctionTool } from '../sillytavern/context.js';
import { inert } from '../sillytavern/inert.js';
import { listNames, serverOf } from './naming.js';
import type { Runner } from './runner.js';
import type { ToolSets } from './tool-sets.js';

/** OpenAI refuses a request with more. */
export const MAX_TOOLS = 128;

/** What is known of one revision of a tool. The costly parts are worked out when first needed. */
interface Entry {
  readonly tool: ToolInfo;
  readonly modelName: string;
  definition?: FunctionTool;
  cost?: { tokenizer: string; tokens: Promise<number> };
}

const isServerTool = ({ source }: ToolInfo): number => Number(serverOf(source) !== undefined);

/** The user's own tools first. A fixed order also keeps providers' prompt caches valid. */
const inOfferOrder = (a: ToolInfo, b: ToolInfo): number =>
  isServerTool(a) - isServerTool(b) || (a.name < b.name ? -1 : 1);

function definitionOf(entry: Entry): FunctionTool {
  const { modelName: name, tool } = entry;
  return (entry.definition ??= {
    type: 'function',
    function: { name, description: tool.description || tool.name, parameters: portableSchema(tool.schema) },
  });
}

const countTools = (tools: FunctionTool[]): Promise<number> =>
  context().getTokenCountAsync(JSON.stringify({ tools, tool_choice: 'auto' }));

/** Which of the hub's tools the model is told of. SillyTavern knows only those, however many the hub has. */
export class Offer {
  /** The tools that are on and yet not sent, each with the reason. */
  readonly leftOut = new Map<string, string>();
  readonly changed: Emitter = new Emitter();

  /** By the name that the model uses, in offer order. */
  private entries = new Map<string, Entry>();
  private readonly registered = new Map<string, Entry>();
  /**
   * The exact definitions, by the schema that SillyTavern was given. That also tells the hub's tools from those of
   * other extensions, which may take over a name at any time.
   */
  private readonly exact = new WeakMap<object, FunctionTool>();
  private othersTools: FunctionTool[] = [];
  private tooLarge = new Set<string>();
  private isHidden = false;
  private readonly announced = new Set<string>();
  private isOutageAnnounced = false;

  constructor(
    private readonly connection: HubConnection,
    private readonly toolSets: ToolSets,
    private readonly runner: Runner,
  ) {
    const manager = context().ToolManager;
    const addTools = manager.registerFunctionToolsOpenAI.bind(manager);
    manager.registerFunctionToolsOpenAI = async (request) => {
      await addTools(request);
      request.tools &&= request.tools.map((tool) => this.exact.get(tool.function.parameters) ?? tool);
    };
    connection.toolsChanged.listen(() => this.readCatalog());
    connection.connected.listen(() => (this.isOutageAnnounced = false));
    toolSets.changed.listen(() => this.register());
    onEvent('CHAT_CHANGED', () => {
      this.announced.clear();
      this.tooLarge.clear();
      this.register();
    });
  }

  get isEmpty(): boolean {
    return this.registered.size === 0;
  }

  /** The hub's tool that a model means by this name, even if it is off or left out. */
  find(modelName: string): ToolInfo | undefined {
    return this.othersNames().has(modelName) ? undefined : this.entries.get(modelName)?.tool;
  }

  /** What the tool adds to every prompt. */
  tokenCost(tool: ToolInfo): Promise<number> {
    return this.costOf(this.entryFor(tool));
  }

  /** Offers the tools of whoever speaks now. Resolves to the cost of all tools, other extensions' too. */
  async prepare(): Promise<number> {
    const request: { tools?: FunctionTool[] } = {};
    await this.whileHidden(() => context().ToolManager.registerFunctionToolsOpenAI(request));
    this.othersTools = request.tools ?? [];
    this.tooLarge.clear();
    this.register();
    return this.totalCost();
  }

  /** Leaves tools out until all fit in `tokens`, those in `inUse` last. Resolves to their cost. */
  async limitTo(tokens: number, inUse: ReadonlySet<string>): Promise<number> {
    let left = tokens - (await countTools(this.othersTools));
    const isInUse = ({ modelName }: Entry): number => Number(inUse.has(modelName));
    const entries = [...this.registered.values()].sort((a, b) => isInUse(b) - isInUse(a));
    const costs = await Promise.all(entries.map((entry) => this.costOf(entry)));
    for (const [index, { modelName }] of entries.entries()) {
      if (costs[index]! <= left) left -= costs[index]!;
      else this.tooLarge.add(modelName);
    }
    this.register();
    return this.totalCost();
  }

  /** Tells the user what is left out, once for each chat and selection. */
  announce(): void {
    // Without its tools a model makes up their results, and the panel that says why is closed.
    if (this.connection.isPairedButOffline && !this.isOutageAnnounced) {
      this.isOutageAnnounced = true;
      toast('warning', this.connection.problem!);
    }
    for (const reason of new Set(this.leftOut.values())) {
      const all = [...this.leftOut].filter(([, why]) => why === reason).map(([name]) => name);
      const names = listNames(all);
      const text = `${t('Tools left out ({count}): {names}.', { count: all.length, names })} ${reason}`;
      if (!this.announced.has(text)) toast('warning', text);
      this.announced.add(text);
    }
  }

  async whileHidden<Value>(work: () => Promise<Value>): Promise<Value> {
    this.isHidden = true;
    try {
      return await work();
    } finally {
      this.isHidden = false;
    }
  }

  private totalCost(): Promise<number> {
    const sent = [...this.registered.values()].filter(({ modelName }) => !this.tooLarge.has(modelName));
    return countTools([...this.othersTools, ...sent.map(definitionOf)]);
  }

  private costOf(entry: Entry): Promise<number> {
    const current = context();
    const tokenizer = `${current.mainApi} ${current.getTokenizerModel()}`;
    if (entry.cost?.tokenizer !== tokenizer) {
      const tokens = current.getTokenCountAsync(JSON.stringify(definitionOf(entry)));
      entry.cost = { tokenizer, tokens };
      tokens.catch(() => delete entry.cost);
    }
    return entry.cost.tokens;
  }

  private entryFor(tool: ToolInfo): Entry {
    const modelName = safeName(tool.name);
    const known = this.entries.get(modelName);
    return known?.tool.revision === tool.revision ? known : { tool, modelName };
  }

  private readCatalog(): void {
    const entries = [...this.connection.tools.values()].sort(inOfferOrder).map((tool) => this.entryFor(tool));
    this.entries = new Map(entries.map((entry) => [entry.modelName, entry]));
    this.register();
  }

  private othersNames(): Set<string> {
    const all = context().ToolManager.tools.map((tool) => tool.toFunctionOpenAI().function);
    return new Set(all.filter(({ parameters }) => !this.exact.has(parameters)).map(({ name }) => name));
  }

  private choose(taken: ReadonlySet<string>): Map<string, Entry> {
    const nameTaken = t(
      'Another extension has a tool of this name. Switch that one off, or rename this one.',
    );
    const tooMany = t('A model takes at most 128 tools. Switch off some that you do not need.');
    const noRoom = t('Your message would no longer fit. Raise the context size, or switch off some tools.');
    const isOn = this.toolSets.resolve();
    const chosen = new Map<string, Entry>();
    this.leftOut.clear();
    for (const [modelName, entry] of this.entries) {
      const { name } = entry.tool;
      if (!isOn(name)) continue;
      if (taken.has(modelName)) this.leftOut.set(name, nameTaken);
      else if (chosen.size + this.othersTools.length >= MAX_TOOLS) this.leftOut.set(name, tooMany);
      else {
        chosen.set(modelName, entry);
        if (this.tooLarge.has(modelName)) this.leftOut.set(name, noRoom);
      }
    }
    return chosen;
  }

  private register(): void {
    const current = context();
    const taken = this.othersNames();
    const chosen = this.choose(taken);
    const before = [...this.registered.values()];
    if (before.length !== chosen.size || [...chosen.values()].some((entry, at) => entry !== before[at])) {
      // SillyTavern sends tools in the order of registration.
      for (const name of this.registered.keys()) if (!taken.has(name)) current.unregisterFunctionTool(name);
      this.registered.clear();
      for (const [modelName, entry] of chosen) {
        const definition = definitionOf(entry);
        // SillyTavern reads it as HTML when it completes /tools-invoke, and /tools-list pipes it on.
        const shown = JSON.parse(inert(JSON.stringify(definition.function))) as FunctionTool['function'];
        this.exact.set(shown.parameters, definition);
        this.registered.set(modelName, entry);
        current.registerFunctionTool({
          ...shown,
          displayName: entry.tool.name,
          action: (args) => this.runner.runForScript(entry.tool, args),
          // The runner shows its own notice, with progress.
          formatMessage: () => '',
          shouldRegister: () => !this.isHidden && !this.tooLarge.has(modelName),
        });
      }
    }
    this.changed.emit();
  }
}
