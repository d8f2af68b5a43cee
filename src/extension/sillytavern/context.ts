// The part of SillyTavern 1.19 that the extension uses.

export interface ChatMessage {
  name: string;
  mes: string;
  is_user: boolean;
  send_date?: string;
  /** Also set on a message that the user has hidden from the prompt. */
  is_system?: boolean;
  /** In a group, the speaker's card. */
  original_avatar?: string;
  /** See story/ledger.ts. */
  mcpHubKept?: unknown;
  swipe_id?: number;
  swipes?: string[];
  swipe_info?: { extra?: ChatMessage['extra'] }[];
  /** Of the swipe that is shown. */
  extra?: {
    /** See reply/record.ts. */
    mcpHub?: unknown;
    /** See story/ledger.ts. */
    mcpHubChanges?: unknown;
    /** Set on a record of SillyTavern's own tool loop. */
    tool_invocations?: unknown;
    /** Set on narration and comments. */
    type?: string;
    reasoning?: string;
    [flag: symbol]: boolean;
  };
}

interface StreamingProcessor {
  messageId: number;
  isStopped: boolean;
  result: string;
  readonly continueMessage: string;
  readonly abortController: AbortController;
  onProgressStreaming(index: number, text: string): Promise<void>;
}

type FormatHook = (text: string, about: { messageId: number | string; isReasoning: boolean }) => string;

export interface FunctionTool {
  type: 'function';
  function: { name: string; description: string; parameters: Record<string, unknown> };
}

interface ToolManager {
  RECURSE_LIMIT: number;
  readonly tools: { toFunctionOpenAI(): FunctionTool }[];
  registerFunctionToolsOpenAI(request: { tools?: FunctionTool[] }): Promise<void>;
  invokeFunctionTool: (name: string, parameters: unknown) => Promise<string | Error | undefined>;
  isToolCallingSupported(settings?: object): boolean;
  isStealthTool(name: string): boolean;
  getDisplayName(name: string): string;
}

/** By the names in `eventTypes`. */
interface Events {
  SETTINGS_UPDATED: [];
  MAIN_API_CHANGED: [];
  OAI_PRESET_CHANGED_AFTER: [];
  CHATCOMPLETION_MODEL_CHANGED: [];
  ONLINE_STATUS_CHANGED: [];
  CHAT_CHANGED: [];
  CHAT_RENAMED: [{ avatarId?: string; groupId?: string | null; oldFileName: string; newFileName: string }];
  GROUP_UPDATED: [];
  CHARACTER_RENAMED: [oldAvatar: string, newAvatar: string];
  CHARACTER_DELETED: [{ character: Character }];
  GENERATE_BEFORE_COMBINE_PROMPTS: [
    {
      finalMesSend: { message: string; injected: boolean }[];
      mesExmString: string;
      generatedPromptCache: string;
    },
  ];
  GENERATE_AFTER_DATA: [data: unknown, isDryRun: boolean];
  GENERATION_AFTER_COMMANDS: [type: string];
  GENERATION_STOPPED: [];
  GENERATION_ENDED: [];
  MESSAGE_SENT: [];
  MESSAGE_DELETED: [];
  MESSAGE_RECEIVED: [index: number, type: string];
  CHARACTER_MESSAGE_RENDERED: [index: number, type: string];
  MESSAGE_SWIPED: [index: number];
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
  name2: string;
  mainApi: string;
  extensionSettings: Record<string, unknown> & {
    variables?: { global?: unknown };
    character_attachments?: Record<string, { url: string; name: string }[]>;
  };
  powerUserSettings: {
    pin_examples: boolean;
    collapse_newlines: boolean;
    smooth_streaming: boolean;
    token_padding: number;
    instruct: Record<string, unknown>;
    reasoning: { auto_parse: boolean; prefix: string; suffix: string };
  };
  textCompletionSettings: { type: string; n: number };
  chatCompletionSettings: {
    function_calling: boolean;
    custom_prompt_post_processing: string;
    chat_completion_source: string;
    n: number;
    custom_url: string;
    request_images: boolean;
  };
  streamingProcessor: StreamingProcessor | null;
  messageFormatter: { addHook(hook: FormatHook, options: { stage: string; order: number }): void };
  symbols: { ignore: symbol };
  eventTypes: Record<keyof Events, string>;
  eventSource: {
    on(event: string, listener: (...args: never) => unknown): void;
    makeFirst(event: string, listener: (...args: never) => unknown): void;
    removeListener(event: string, listener: (...args: never) => unknown): void;
    emit(event: string, ...args: unknown[]): Promise<void>;
  };

  saveSettingsDebounced(): void;
  saveMetadata(): Promise<void>;
  saveChat(): Promise<void>;
  saveReply(this: void, reply: { type: string; getMessage: string; fromStreaming: true }): Promise<unknown>;
  addOneMessage(this: void, message: ChatMessage, options: { type?: 'swipe' }): void;
  updateMessageBlock(this: void, index: number, message: ChatMessage): void;
  scrollChatToBottom(this: void): void;
  /** Position 1 is in the chat, `depth` messages from its end. Macros in `text` are run. */
  setExtensionPrompt(key: string, text: string, position: 1, depth: number): void;
  substituteParams(this: void, text: string): string;
  extractMessageFromData(answer: unknown): string | null;
  getChatCompletionModel(this: void): string;
  getRequestHeaders(options?: { omitContentType: true }): Record<string, string>;
  getTokenCountAsync(text: string): Promise<number>;
  getTokenizerModel(): string;
  stopGeneration(this: void): void;
  activateSendButtons(this: void): void;

  ToolManager: ToolManager;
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
  place?: 'first',
): () => void {
  const { eventSource, eventTypes } = context();
  eventSource[place ? 'makeFirst' : 'on'](eventTypes[name], listener);
  return () => eventSource.removeListener(eventTypes[name], listener);
}

export function emit<Name extends keyof Events>(name: Name, ...args: Events[Name]): Promise<void> {
  const { eventSource, eventTypes } = context();
  return eventSource.emit(eventTypes[name], ...args);
}

/** Toasts show their text as text. */
export function toast(
  kind: keyof typeof toastr,
  text: string,
  options: object = {},
): HTMLElement | undefined {
  return toastr[kind](text, 'MCP Hub', { timeOut: 15_000, escapeHtml: true, ...options })?.[0];
}
