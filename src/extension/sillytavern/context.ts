// The part of SillyTavern 1.19 that the extension uses.

export interface Invocation {
  id: string;
  name: string;
  /** JSON text, as the model wrote it. */
  parameters: string;
  result: string;
  error?: boolean;
}

/** What came of one reply's tool calls. With any `stealthCalls`, SillyTavern saves nothing and ends the turn. */
export interface RoundResult {
  invocations: Invocation[];
  errors: Error[];
  stealthCalls: string[];
}

export interface Media {
  type: string;
  url: string;
  title?: string;
  /** The extension's own field: what the image may cost in a prompt. */
  mcpHubTokens?: number;
}

export interface ChatMessage {
  name: string;
  mes: string;
  is_user: boolean;
  extra?: {
    tool_invocations?: Invocation[];
    media?: Media[];
    media_display?: string;
    inline_image?: boolean;
    [flag: symbol]: boolean;
  };
}

export interface PromptMessage {
  role: string;
  name?: string;
  content?: string | object[];
}

export interface FunctionTool {
  type: 'function';
  function: { name: string; description: string; parameters: object };
}

interface ToolManager {
  RECURSE_LIMIT: number;
  readonly tools: { toFunctionOpenAI(): FunctionTool }[];
  registerFunctionToolsOpenAI: (request: { tools?: FunctionTool[] }) => Promise<void>;
  hasToolCalls(reply: unknown): boolean;
  invokeFunctionTools: (reply: unknown, options?: unknown) => Promise<RoundResult>;
  invokeFunctionTool: (name: string, parameters: unknown) => Promise<string | Error>;
  saveFunctionToolInvocations(invocations: Invocation[]): Promise<void>;
}

/** By the names in `eventTypes`. */
interface Events {
  SETTINGS_UPDATED: [];
  MAIN_API_CHANGED: [];
  OAI_PRESET_CHANGED_AFTER: [];
  CHATCOMPLETION_MODEL_CHANGED: [];
  ONLINE_STATUS_CHANGED: [];
  CHAT_CHANGED: [];
  CHAT_RENAMED: [{ oldFileName: string; newFileName: string }];
  GROUP_UPDATED: [];
  CHARACTER_RENAMED: [oldAvatar: string, newAvatar: string];
  CHARACTER_DELETED: [{ character: Character }];
  GENERATION_STARTED: [type: string | undefined, options: unknown, isDryRun: boolean];
  GENERATION_STOPPED: [];
  TOOL_CALLS_PERFORMED: [invocations: Invocation[]];
  CHAT_COMPLETION_PROMPT_READY: [{ chat: PromptMessage[]; dryRun: boolean }];
  WORLDINFO_FORCE_ACTIVATE: [entries: unknown[]];
  WORLDINFO_SCAN_DONE: [];
}

interface Character {
  name: string;
  /** The card's file name, which is what identifies it. */
  avatar: string;
}

export interface Popup {
  /** Resolves when it closes. */
  show(): Promise<unknown>;
  completeCancelled(): Promise<unknown>;
}

/** One command of a script, before its macros are expanded. A value is text or a closure. */
export interface ParsedCommand {
  command: { name: string; callback(named: Record<string, unknown>, text: unknown): unknown };
  namedArgumentList: { name: string; value: unknown }[];
  unnamedArgumentList: { value: unknown }[];
}

interface ScriptParser {
  verifyCommandNames: boolean;
  parseCommand: (this: ScriptParser) => ParsedCommand;
}

interface FromProps {
  fromProps(properties: object): object;
}

export interface Context {
  chat: ChatMessage[];
  chatId: string | undefined;
  chatMetadata: Record<string, unknown>;
  characters: Character[];
  /** In a group, the speaker, and undefined between turns. */
  characterId: string | number | undefined;
  groups: { id: string; members: string[] }[];
  groupId: string | null;
  name1: string;
  mainApi: string;
  extensionSettings: Record<string, unknown> & {
    variables?: { global?: unknown };
    character_attachments?: Record<string, { url: string; name: string }[]>;
  };
  extensionPrompts: Record<string, unknown>;
  powerUserSettings: { pin_examples: boolean };
  chatCompletionSettings: {
    function_calling: boolean;
    custom_prompt_post_processing: string;
    chat_completion_source: string;
    n: number;
    media_inlining: boolean;
    inline_image_quality: string;
  };
  streamingProcessor: { isStopped: boolean } | null;
  symbols: { ignore: symbol };
  eventTypes: Record<keyof Events, string>;
  eventSource: {
    on(event: string, listener: (...args: never) => unknown): void;
    removeListener(event: string, listener: (...args: never) => unknown): void;
    emit(event: string, ...args: unknown[]): Promise<void>;
  };

  saveSettingsDebounced(): void;
  saveMetadata(): Promise<void>;
  saveChat(): Promise<void>;
  getRequestHeaders(): Record<string, string>;
  getTokenCountAsync(text: string): Promise<number>;
  getTokenizerModel(): string;
  generate(type: string, options: { signal: AbortSignal }, isDryRun: true): Promise<unknown>;
  stopGeneration(): void;
  activateSendButtons(): void;

  ToolManager: ToolManager;
  isToolCallingSupported(): boolean;
  canPerformToolCalls(type: string): boolean;
  registerFunctionTool(
    tool: FunctionTool['function'] & {
      displayName: string;
      action(args: unknown): Promise<string>;
      formatMessage(): string;
      shouldRegister(): boolean;
    },
  ): void;
  unregisterFunctionTool(name: string): void;

  Popup: new (content: Element, type: number, input: string, options: object) => Popup;
  POPUP_TYPE: { TEXT: number };
  SlashCommandParser: { addCommandObject(command: object): void; prototype: ScriptParser };
  SlashCommand: FromProps;
  SlashCommandArgument: FromProps;
  SlashCommandNamedArgument: FromProps;
  /** The description is read as HTML. */
  SlashCommandEnumValue: new (value: string, description?: string) => object;
}

/** A jQuery object. */
type Toast = ArrayLike<HTMLElement>;
type ShowToast = (text: string, title?: string, options?: object) => Toast;

declare const SillyTavern: { getContext(): Context };
declare const toastr: Record<'info' | 'warning' | 'error', ShowToast>;

/** A snapshot: ask again after every wait. */
export const context = (): Context => SillyTavern.getContext();

/** SillyTavern waits for the listener. Returns the function that removes it. */
export function onEvent<Name extends keyof Events>(
  name: Name,
  listener: (...args: Events[Name]) => unknown,
): () => void {
  const { eventSource, eventTypes } = context();
  eventSource.on(eventTypes[name], listener);
  return () => eventSource.removeListener(eventTypes[name], listener);
}

/** Toasts show their text as text. */
export function toast(
  kind: keyof typeof toastr,
  text: string,
  options: object = {},
): HTMLElement | undefined {
  return toastr[kind](text, 'MCP Hub', { timeOut: 15_000, escapeHtml: true, ...options })?.[0];
}
