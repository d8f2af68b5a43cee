// Reads the calls in a provider's answer, in any of the four shapes that SillyTavern's server passes on.
import {
  isObject,
  listOf,
  parseJson,
  recordOf,
  stringOf,
  type JsonObject,
} from '../../../base/json/values.js';
import { ExactJson } from '../../model/exact-json.js';
import type { Echo, RequestedCall } from '../transcript.js';
import { addressOf, keepsReasoning, wireName, type Provider } from './provider.js';

/** These refuse their own thinking once anything before it has changed, as the tools do after a search. */
const BINDS_THINKING = /claude-[a-z]+-(5[.-]\d\b|[6-9])/;

const objectsOf = (value: unknown): JsonObject[] => listOf(value).filter(isObject);

interface Draft {
  id: string;
  name: string;
  args: string;
  /** Arguments that came as an object, not as text. */
  input?: unknown;
  /** What goes back on the call itself. */
  extras?: JsonObject | undefined;
}

type Block = Record<string, unknown>;

/** Adds a streamed piece to a block of reasoning. */
function extend(block: Block, piece: JsonObject): void {
  for (const [key, value] of Object.entries(piece)) {
    const isJoined = ['thinking', 'text', 'summary', 'signature'].includes(key);
    if (isJoined && typeof value === 'string') block[key] = stringOf(block[key]) + value;
    else block[key] ??= value;
  }
}

export class NativeReader {
  private readonly exact = new ExactJson();
  private readonly drafts: Draft[] = [];
  /** The calls, and Claude's thinking blocks, by the index that their later pieces will bear. */
  private readonly openCalls = new Map<unknown, Draft>();
  private readonly thinking = new Map<unknown, Block>();
  private readonly details: Block[] = [];
  private readonly reasoning = { reasoning_content: '', reasoning: '' };

  /** `names` are those of the tools that are on. */
  constructor(
    private readonly provider: Provider,
    private readonly names: readonly string[],
  ) {}

  /** Takes the data of one event of a stream, or the whole of an answer that is not streamed. */
  read(json: string): void {
    const data = recordOf(/\d{16}/.test(json) ? this.exact.parse(json) : parseJson(json));
    const choice = recordOf(listOf(data.choices)[0]);
    const delta = recordOf(data.delta);
    // Cohere's whole answer is OpenAI's without the choices.
    this.readOpenAi(recordOf(choice.delta ?? choice.message ?? data.message));
    const cohereCall = recordOf(delta.message).tool_calls;
    if (isObject(cohereCall)) this.readCallPiece(cohereCall, data.index);

    for (const [index, block] of objectsOf(data.content).entries()) this.readClaudeBlock(block, index);
    if (data.type === 'content_block_start') this.readClaudeBlock(recordOf(data.content_block), data.index);
    if (data.type === 'content_block_delta') this.readClaudeDelta(delta, data.index);

    const content = data.responseContent ?? recordOf(listOf(data.candidates)[0]).content;
    for (const part of objectsOf(recordOf(content).parts)) this.readGeminiPart(part);
  }

  get calls(): RequestedCall[] {
    return this.named.map(({ id, name, args, input }) => ({
      id: id || undefined,
      name: this.names.find((known) => wireName(known, this.provider) === name) ?? name,
      args: args.trim() || this.exact.stringify(input ?? {}),
    }));
  }

  get echo(): Echo | undefined {
    const { reasoning_content, reasoning } = this.reasoning;
    const { details, provider } = this;
    const extras = this.named.map((draft) => draft.extras ?? {});
    const fields = { ...(keepsReasoning(provider) && reasoning_content && { reasoning_content }) };
    const fresh = {
      ...(reasoning_content && { reasoning_content }),
      ...(details.length > 0 ? { reasoning_details: details } : reasoning && { reasoning }),
      ...(this.thinking.size > 0 && { thinking: [...this.thinking.values()] }),
      ...(this.named.some((draft) => draft.extras) && { extras }),
    };
    if (Object.keys(fresh).length === 0 || BINDS_THINKING.test(provider.model)) return undefined;
    return { model: addressOf(provider), fields, fresh };
  }

  private get named(): Draft[] {
    return this.drafts.filter((draft) => draft.name);
  }

  private start(index: unknown, fields: Partial<Draft> = {}): Draft {
    const draft = { id: '', name: '', args: '', ...fields };
    this.drafts.push(draft);
    this.openCalls.set(index, draft);
    return draft;
  }

  private readOpenAi(message: JsonObject): void {
    this.reasoning.reasoning_content += stringOf(message.reasoning_content);
    this.reasoning.reasoning += stringOf(message.reasoning);
    for (const detail of objectsOf(message.reasoning_details)) {
      const last = this.details.at(-1);
      const goesOn = last && last.type === detail.type && last.index === detail.index;
      if (goesOn && !last.signature && !last.data) extend(last, detail);
      else this.details.push({ ...detail });
    }
    for (const [position, piece] of objectsOf(message.tool_calls).entries()) {
      this.readCallPiece(piece, piece.index ?? position);
    }
  }

  private readCallPiece(piece: JsonObject, index: unknown): void {
    const { name, arguments: args } = recordOf(piece.function);
    const open = this.openCalls.get(index);
    // Some give all calls one index, and some repeat the id and the name in each piece.
    const isAnother = (draft: Draft): boolean =>
      piece.id && draft.id && piece.id !== draft.id
        ? true
        : isObject(draft.input ?? parseJson(draft.args)) &&
          (isObject(args) || stringOf(args).startsWith('{'));
    const draft = !open || (name && open.name && isAnother(open)) ? this.start(index) : open;
    draft.id ||= stringOf(piece.id);
    draft.name ||= stringOf(name);
    if (typeof args === 'string') draft.args += args;
    else draft.input ??= args;
    // Gemini's signature, where it is reached as if it were OpenAI.
    if (piece.extra_content) draft.extras = { extra_content: piece.extra_content };
  }

  private readClaudeBlock(block: JsonObject, index: unknown): void {
    const { type, id, name, input } = block;
    if (type === 'tool_use') this.start(index, { id: stringOf(id), name: stringOf(name), input });
    if (type === 'thinking' || type === 'redacted_thinking') this.thinking.set(index, { ...block });
  }

  private readClaudeDelta(delta: JsonObject, index: unknown): void {
    const draft = this.openCalls.get(index);
    if (draft) draft.args += stringOf(delta.partial_json);
    const block = this.thinking.get(index);
    if (block) extend(block, delta);
  }

  private readGeminiPart({ functionCall, thoughtSignature: signature }: JsonObject): void {
    if (!isObject(functionCall)) return;
    const { id, name, args: input } = functionCall;
    const extras = signature ? { signature } : undefined;
    this.start(undefined, { id: stringOf(id), name: stringOf(name), input, extras });
  }
}
