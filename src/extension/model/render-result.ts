import { isObject, type JsonObject } from '../../base/json/values.js';
import { withoutRepeats } from './structured-content.js';

export interface RenderedResult {
  text: string;
  images: { mimeType: string; data: string }[];
}

/** By their data, so that an image that a result repeats is kept once. */
type Images = Map<string, { mimeType: string; number: number }>;

/** What browsers show and vision models take. SVG is left out, since it can carry script. */
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;
const DATA_URL = /data:([\w.+-]{1,64}\/[\w.+-]{1,128})(?:;[\w-]{1,32}=[\w-]{1,32}){0,4};base64,([\w+/=-]+)/gi;
const NOTHING = '(The tool returned no content.)';

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** Keeps an image aside, and gives the words that stand for binary content in the text. */
function binary(base64: string, declaredType: unknown, images: Images, uri?: unknown): string {
  const mimeType = textOf(declaredType).split(';')[0]!.trim().toLowerCase().replace('/jpg', '/jpeg');
  const data = base64
    .replace(/^data:[^,]*,|\s/g, '')
    .replaceAll('-', '+')
    .replaceAll('_', '/');
  const bytes = Math.floor((data.replaceAll('=', '').length * 3) / 4);
  const details = [textOf(uri), mimeType, `${bytes} bytes`].filter(Boolean).join(', ');
  const isImage = IMAGE_TYPE.test(mimeType) && bytes > 0 && !/[^A-Za-z0-9+/=]/.test(data);
  if (!isImage) return `[Binary content, not shown: ${details}]`;
  if (!images.has(data)) images.set(data, { mimeType, number: images.size + 1 });
  return `[Image ${images.get(data)!.number}: ${details}]`;
}

/** The words for an MCP image, audio clip or blob; undefined for any other object. */
function binaryBlock({ type, data, blob, mimeType, uri }: JsonObject, images: Images): string | undefined {
  if (typeof blob === 'string' && (uri ?? mimeType)) return binary(blob, mimeType, images, uri);
  const isMedia = type === 'image' || type === 'audio' || IMAGE_TYPE.test(textOf(mimeType));
  return isMedia && typeof data === 'string' && mimeType ? binary(data, mimeType, images) : undefined;
}

function plain(value: unknown, images: Images): string {
  const withoutBinary = (part: unknown): unknown => {
    if (isObject(part)) return binaryBlock(part, images) ?? part;
    if (typeof part !== 'string') return part;
    return part.replace(DATA_URL, (_url, mimeType: string, data: string) => binary(data, mimeType, images));
  };
  const top = withoutBinary(value ?? null);
  return typeof top === 'string' ? top : JSON.stringify(top, (_key, part) => withoutBinary(part));
}

function resource(contents: unknown, images: Images, isNamed: boolean): string {
  if (!isObject(contents) || typeof contents.text !== 'string') return plain(contents, images);
  const text = plain(contents.text, images);
  return isNamed ? `[Resource: ${plain(textOf(contents.uri), images)}]\n${text}` : text;
}

function block(content: JsonObject, images: Images): string {
  if (content.type === 'text' && 'text' in content) return plain(content.text, images);
  if (content.type === 'resource') return resource(content.resource, images, true);
  if (content.type !== 'resource_link') return plain(content, images);
  const details = [content.uri, content.name, content.description].map(textOf).filter(Boolean);
  return `[Resource link: ${plain(details.join(', '), images)}]`;
}

/** A plain result may have a `content` or `contents` of its own, and then keeps the fields beside it. */
function hasOnly(result: JsonObject, keys: readonly string[]): boolean {
  const envelope = ['_meta', 'resultType', 'ttlMs', 'cacheScope', ...keys];
  return Object.keys(result).every((key) => envelope.includes(key));
}

function pieces(result: unknown, images: Images): string[] {
  if (!isObject(result)) return [plain(result, images)];
  const { content, contents, structuredContent, ...others } = result;
  if (Array.isArray(contents) && contents.every((item) => isObject(item) && 'uri' in item)) {
    if (hasOnly(result, ['contents', 'uri'])) {
      return contents.map((item) => resource(item, images, contents.length > 1));
    }
  }
  const isBlock = (item: unknown): item is JsonObject => isObject(item) && typeof item.type === 'string';
  if (!Array.isArray(content) || !content.every(isBlock) || contents !== undefined) {
    return [plain(result, images)];
  }
  const texts = content.map((item) => block(item, images));
  const unsaid = withoutRepeats(structuredContent, content);
  if (unsaid !== undefined) texts.push(plain(unsaid, images));
  if (!hasOnly(others, ['isError'])) texts.push(plain(others, images));
  return texts;
}

/** A tool's result or a resource's contents, as text for a model and the images that go with it. */
export function renderResult(result: unknown): RenderedResult {
  const images: Images = new Map();
  const text = pieces(result, images).filter(Boolean).join('\n');
  // Some providers refuse an empty tool message.
  return { text: text || NOTHING, images: [...images].map(([data, { mimeType }]) => ({ mimeType, data })) };
}
