// What a reply needs of SillyTavern's own modules, beyond `getContext()`.

export interface StreamState {
  reasoning: string;
  images: string[];
  signature: string;
  toolSignatures: Record<string, string>;
}

export type EventParser = ReadableWritablePair<{ data: string }, Uint8Array>;

interface Modules {
  // script.js
  cleanUpMessage(options: {
    getMessage: string;
    isContinue: boolean;
    displayIncompleteSentences: true;
  }): string;
  syncMesToSwipe(index: number): void;
  saveChat(): Promise<void>;
  setSendButtonState(isGenerating: true): void;
  deactivateSendButtons(): void;
  // group-chats.js
  saveGroupChat(groupId: string, isGroupSavedToo: false): Promise<void>;
  // openai.js
  getStreamingReply(event: unknown, state: StreamState): string;
  isImageInliningSupported(): boolean;
  // sse-stream.js
  EventSourceStream: new () => EventParser;
  getEventSourceStream(): EventParser;
  // textgen-settings.js, nai-settings.js
  parseTextgenLogprobs(token: string, logprobs: unknown): unknown;
  parseNovelAILogprobs(logprobs: unknown): unknown;
  // horde.js
  generateHorde(prompt: string, params: object, signal: AbortSignal, showsProgress: true): Promise<object>;
  // reasoning.js
  extractReasoningFromData(answer: unknown): string;
  parseReasoningFromString(text: string): { reasoning: string; content: string } | null;
  // tokenizers.js
  countTokensOpenAIAsync(message: object): Promise<number>;
  // user.js
  getCurrentUserHandle(): string;
  // instruct-mode.js
  formatInstructModeChat(
    name: string,
    text: string,
    isUser: false,
    isNarrator: true,
    ...rest: string[]
  ): string;
}

const NAMES =
  'group-chats openai sse-stream textgen-settings nai-settings horde reasoning tokenizers instruct-mode user';

/** Empty until `loadModules` has resolved. */
export const modules = {} as Modules;

let loading: Promise<unknown> | undefined;

/** The page has them all, so this fetches nothing. */
export function loadModules(): Promise<unknown> {
  const paths = ['/script.js', ...NAMES.split(' ').map((name) => `/scripts/${name}.js`)];
  const load = async (path: string): Promise<void> => {
    const exported = await import(path);
    Object.assign(modules, exported, path.includes('sse-stream') && { EventSourceStream: exported.default });
  };
  return (loading ??= Promise.all(paths.map(load)));
}
