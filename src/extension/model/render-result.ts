import { isObject, stringOf, type JsonObject } from '../../base/json/values.js';
import { withoutRepeats } from './structured-content.js';

export interface RenderedResult {
  text: string;
  /** Images and sounds. `label` is what the text calls each. */
  media: { mimeType: string; data: string; label: string }[];
}

/** By their data, so that an image that a result repeats is kept once. */
type Kept = Map<string, { mimeType: string; label: string }>;

/** What browsers show and vision models take. SVG is left out, since it can carry script. */
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;
const AUDIO_TYPE = /^audio\/(mpeg|mp3|mp4|aac|ogg|opus|webm|flac|wav|wave|x-wav)$/;
const DATA_URL = /data:([\w.+-]{1,64}\/[\w.+-]{1,128})(?:;[\w-]{1,32}=[\w-]{1,32}){0,4};base64,([\w+/=-]+)/gi;
const NOTHING = '(The tool returned no content.)';

/** Keeps an image or a sound aside, and gives the words that stand for binary content in the text. */
function binary(base64: string, declaredType: unknown, kept: Kept, uri?: unknown): string {
  const mimeType = stringOf(declaredType).split(';')[0]!.trim().toLowerCase().replace('/jpg', '/jpeg');
  const data = base64
    .replace(/^data:[^,]*,|\s/g, '')
    .replaceAll('-', '+')
    .replaceAll('_', '/');
  const bytes = Math.floor((data.replaceAll('=', '').length * 3) / 4);
  const details = [stringOf(uri), mimeType, `${bytes} bytes`].filter(Boolean).join(', ');
  const kind = IMAGE_TYPE.test(mimeType) ? 'Image' : AUDIO_TYPE.test(mimeType) && 'Audio';
  if (!kind || bytes === 0 || /[^A-Za-z0-9+/=]/.test(data)) return `[Binary content, not shown: ${details}]`;
  if (!kept.has(data)) kept.set(data, { mimeType, label: `${kind} ${kept.size + 1}` });
  return `[${kept.get(data)!.label}: ${details}]`;
}

/** The words for an MCP image, audio clip or blob; undefined for any other object. */
function binaryBlock({ type, data, blob, mimeType, uri }: JsonObject, kept: Kept): string | undefined {
  if (typeof blob === 'string' && (uri ?? mimeType)) return binary(blob, mimeType, kept, uri);
  const isMedia = type === 'image' || type === 'audio' || IMAGE_TYPE.test(stringOf(mimeType));
  return isMedia && typeof data === 'string' && mimeType ? binary(data, mimeType, kept) : undefined;
}

function plain(value: unknown, kept: Kept): string {
  const withoutBinary = (part: unknown): unknown => {
    if (isObject(part)) return binaryBlock(part, kept) ?? part;
    if (typeof part !== 'string') return part;
    return part.replace(DATA_URL, (_url, mimeType: string, data: string) => binary(data, mimeType, kept));
  };
  const top = withoutBinary(value ?? null);
  return typeof top === 'string' ? top : JSON.stringify(top, (_key, part) => withoutBinary(part));
}

function resource(contents: unknown, kept: Kept, isNamed: boolean): string {
  if (!isObject(contents) || typeof contents.text !== 'string') return plain(contents, kept);
  const text = plain(contents.text, kept);
  return isNamed ? `[Resource: ${plain(stringOf(contents.uri), kept)}]\n${text}` : text;
}

function block(content: JsonObject, kept: Kept): string {
  if (content.type === 'text' && 'text' in content) return plain(content.text, kept);
  if (content.type === 'resource') return resource(content.resource, kept, true);
  if (content.type !== 'resource_link') return plain(content, kept);
  const details = [content.uri, content.name, content.description].map(stringOf).filter(Boolean);
  return `[Resource link: ${plain(details.join(', '), kept)}]`;
}

/** A plain result may have a `content` or `contents` of its own, and then keeps the fields beside it. */
function hasOnly(result: JsonObject, keys: readonly string[]): boolean {
  const envelope = ['_meta', 'resultType', 'ttlMs', 'cacheScope', ...keys];
  return Object.keys(result).every((key) => envelope.includes(key));
}

function pieces(result: unknown, kept: Kept): string[] {
  if (!isObject(result)) return [plain(result, kept)];
  const { content, contents, structuredContent, ...others } = result;
  if (Array.isArray(contents) && contents.every((item) => isObject(item) && 'uri' in item)) {
    if (hasOnly(result, ['contents', 'uri'])) {
      return contents.map((item) => resource(item, kept, contents.length > 1));
    }
  }
  const isBlock = (item: unknown): item is JsonObject => isObject(item) && typeof item.type === 'string';
  if (!Array.isArray(content) || !content.every(isBlock) || contents !== undefined) {
    return [plain(result, kept)];
  }
  const texts = content.map((item) => block(item, kept));
  const unsaid = withoutRepeats(structuredContent, content);
  if (unsaid !== undefined) texts.push(plain(unsaid, kept));
  if (!hasOnly(others, ['isError'])) texts.push(plain(others, kept));
  return texts;
}

/** A tool's result or a resource's contents, as text for a model and the media that go with it. */
export function renderResult(result: unknown): RenderedResult {
  const kept: Kept = new Map();
  const text = pieces(result, kept).filter(Boolean).join('\n');
  // Some providers refuse an empty tool message.
  return { text: text || NOTHING, media: [...kept].map(([data, content]) => ({ ...content, data })) };
}
