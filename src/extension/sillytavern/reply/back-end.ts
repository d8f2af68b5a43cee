// Sends each round as SillyTavern would have sent the first: to its own server, with its own settings.
import { isObject, listOf, parseJson, type JsonObject } from '../../../base/json/values.js';
import type { Chunk, Request } from '../../reply/conversation.js';
import { googleSearchBody } from '../../reply/native/google-search.js';
import type { Provider } from '../../reply/native/provider.js';
import { nativeBody } from '../../reply/native/write.js';
import { textOf } from '../../reply/pieces.js';
import { callGrammar, callSchema } from '../../reply/text/constrain.js';
import { context } from '../context.js';
import { modules, type EventParser, type StreamState } from './modules.js';

const HORDE_ROUTE = '/api/horde/generate-text';
const CHAT_ROUTE = '/api/backends/chat-completions/generate';

const RESULT_OPENING = '<tool_response>';
/** OpenAI's limit, which servers that copy its interface often keep. */
const MOST_CHAT_STOPS = 4;

/** The parts of streamed events that SillyTavern reads, of any back end. */
interface StreamEvent {
  error?: unknown;
  token?: string;
  content?: string;
  logprobs?: unknown;
  completion_probabilities?: unknown;
  choices?: { text?: string; reasoning?: string; thinking?: string; logprobs?: { content?: Logprob[] } }[];
}

interface Logprob {
  token: string;
  logprob: number;
  top_logprobs?: Logprob[];
}

function causeOf(answer: unknown): string | undefined {
  if (typeof answer === 'string') return answer;
  if (Array.isArray(answer)) return causeOf(answer[0]);
  if (!isObject(answer)) return undefined;
  return causeOf(answer.error) ?? causeOf(answer.message ?? answer.detail ?? answer.response);
}

/** An error in place of an answer. */
export class Refusal extends Error {
  constructor(
    readonly body: string,
    readonly response: Pick<Response, 'ok' | 'status' | 'statusText'>,
  ) {
    super(causeOf(parseJson(body)) ?? (response.statusText || `HTTP ${response.status}`));
  }
}

async function wholeAnswer(response: Response): Promise<string> {
  const json = await response.text();
  if (!response.ok || (parseJson(json) as StreamEvent | undefined)?.error) throw new Refusal(json, response);
  return json;
}

async function* eventsOf(body: ReadableStream<Uint8Array>, parser: EventParser): AsyncIterable<string> {
  const reader = body.pipeThrough(parser).getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value.data;
}

/** Smooth streaming repeats an event for each of its letters, with any call or signature that it holds. */
function smoothed(json: string): AsyncIterable<string> | string[] {
  if (!context().powerUserSettings.smooth_streaming) return [json];
  return eventsOf(
    new Blob([`${json.replace(/^/gm, 'data: ')}\n\n`]).stream(),
    modules.getEventSourceStream(),
  );
}

function chatLogprobs({ choices }: StreamEvent): object[] {
  return (choices?.[0]?.logprobs?.content ?? []).map(({ token, logprob, top_logprobs: best = [] }) => ({
    token,
    topLogprobs: [...new Map([...best, { token, logprob }].map((one) => [one.token, one.logprob]))],
  }));
}

export class BackEnd {
  readonly isChat: boolean;
  readonly isHorde: boolean;
  readonly isStreamed: boolean;
  /** What the answers so far hold beside their text. */
  readonly state: StreamState = { reasoning: '', images: [], signature: '', toolSignatures: {} };
  /** Those that SillyTavern has not been given yet. */
  readonly logprobs: unknown[] = [];
  /** The last answer that was not streamed. */
  lastAnswer: JsonObject = {};
  /** Waited for once a request has been accepted, before its answer is read. */
  onAccepted: () => Promise<void> = async () => {};

  /** `template` is the body of SillyTavern's own request. */
  constructor(
    private readonly route: string,
    readonly template: JsonObject,
  ) {
    this.isChat = route === CHAT_ROUTE;
    this.isHorde = route === HORDE_ROUTE;
    this.isStreamed = Boolean(template.stream || template.streaming);
  }

  get provider(): Provider {
    return { source: String(this.template.chat_completion_source), model: String(this.template.model) };
  }

  /** NovelAI has a name of its own for the prompt. */
  get promptKey(): 'input' | 'prompt' {
    return 'input' in this.template ? 'input' : 'prompt';
  }

  async *send(request: Request, signal: AbortSignal): AsyncIterable<Chunk> {
    const body = this.isChat ? this.chatBody(request) : this.textBody(request);
    if (this.state.reasoning) this.state.reasoning = `${this.state.reasoning.trimEnd()}\n\n`;
    if (this.isHorde) {
      const params = { ...(body.params as object), ...this.stops(body.params as JsonObject) };
      yield this.readWhole(
        JSON.stringify(await modules.generateHorde(String(body.prompt), params, signal, true)),
      );
      return;
    }
    const unwanted = new AbortController();
    const stop = (): void => unwanted.abort(signal.reason);
    signal.addEventListener('abort', stop);
    try {
      signal.throwIfAborted();
      const response = await this.post(body, unwanted.signal);
      if (response.ok && this.isStreamed) {
        await this.onAccepted();
        yield* this.readStream(response);
        return;
      }
      yield this.readWhole(await wholeAnswer(response));
    } finally {
      signal.removeEventListener('abort', stop);
      // SillyTavern's server then stops the model, which may be making up a result.
      unwanted.abort();
    }
  }

  async searchGoogle(args: string, signal: AbortSignal): Promise<string> {
    const response = await this.post(googleSearchBody(this.template, args), signal);
    return context().extractMessageFromData(JSON.parse(await wholeAnswer(response))) ?? '';
  }

  private post(body: JsonObject, signal: AbortSignal): Promise<Response> {
    const headers = context().getRequestHeaders();
    return fetch(this.route, { method: 'POST', headers, body: JSON.stringify(body), signal });
  }

  private chatBody({ messages, definitions, isNative, calling, isFollowUp }: Request): JsonObject {
    const { tools: _tools, tool_choice: _choice, ...template } = this.template;
    if (isNative) {
      const request = { messages, definitions, mayCall: calling !== 'forbidden', isFollowUp };
      return nativeBody(template, request, this.provider);
    }
    // Many hosted models refuse stop strings, and SillyTavern has left the list out for those.
    const stop = listOf(template.stop);
    const takesStop = this.provider.source === 'custom' && stop.length < MOST_CHAT_STOPS;
    return { ...template, messages, ...(takesStop && { stop: [...stop, RESULT_OPENING] }) };
  }

  private textBody(request: Request): JsonObject {
    return {
      ...this.template,
      ...this.stops(this.template),
      ...(request.calling === 'required' && this.constraint(request)),
      [this.promptKey]: request.messages.map(textOf).join(''),
    };
  }

  /** Ours goes last, since some back ends keep only the first four. */
  private stops(settings: JsonObject): JsonObject {
    const lists = ['stop', 'stopping_strings', 'stop_sequence'].filter((key) => Array.isArray(settings[key]));
    return Object.fromEntries(lists.map((key) => [key, [...listOf(settings[key]), RESULT_OPENING]]));
  }

  private constraint({ definitions }: Request): JsonObject {
    const { api_type: type } = this.template;
    const none = { grammar: undefined, grammar_string: undefined, guided_grammar: undefined };
    if (type === 'llamacpp' || type === 'tabby') return { ...none, json_schema: callSchema(definitions) };
    if (type === 'aphrodite' || type === 'vllm') return { ...none, guided_json: callSchema(definitions) };
    if (type === 'ooba') return { grammar_string: callGrammar(definitions) };
    // With KoboldAI, SillyTavern sends this key only to a server that takes it.
    const takesGrammar = type === 'koboldcpp' || (type === undefined && 'grammar' in this.template);
    return takesGrammar ? { grammar: callGrammar(definitions), grammar_retain_state: undefined } : {};
  }

  private readWhole(json: string): Chunk {
    this.lastAnswer = JSON.parse(json) as JsonObject;
    this.state.reasoning += modules.extractReasoningFromData(this.lastAnswer) ?? '';
    return { text: context().extractMessageFromData(this.lastAnswer) ?? '', json };
  }

  private async *readStream(response: Response): AsyncIterable<Chunk> {
    for await (const json of eventsOf(response.body!, new modules.EventSourceStream())) {
      if (json === '[DONE]') return;
      if ((JSON.parse(json) as StreamEvent).error) throw new Refusal(json, response);
      let unread = json;
      for await (const piece of smoothed(json)) {
        yield { text: this.readEvent(JSON.parse(piece) as StreamEvent), json: unread };
        unread = '{}';
      }
    }
  }

  private readEvent(event: StreamEvent): string {
    if (this.isChat) {
      this.logprobs.push(...chatLogprobs(event));
      return modules.getStreamingReply(event, this.state);
    }
    const [choice] = event.choices ?? [];
    const text = choice?.text || event.content || event.token || '';
    this.state.reasoning += choice?.reasoning ?? choice?.thinking ?? '';
    this.logprobs.push(
      this.promptKey === 'input'
        ? modules.parseNovelAILogprobs(event.logprobs)
        : modules.parseTextgenLogprobs(text, choice?.logprobs || event.completion_probabilities),
    );
    return text;
  }
}
