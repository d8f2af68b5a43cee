import { randomId } from '../../protocol/hub-client.js';
import { t } from '../i18n/translate.js';
import type { RenderedResult } from '../model/render-result.js';
import { context, toast, type ChatMessage, type Media, type PromptMessage } from '../sillytavern/context.js';
import { upload } from '../sillytavern/user-files.js';

const CAPTION = '[The images from the tool result above. This is not a message from the user.]';
/** SillyTavern charges an image as OpenAI does: a base price, and more for each tile of a large one. */
const BASE_TOKENS = 85;
const TILE_TOKENS = 170;

function tokensFor({ width, height }: ImageBitmap): number {
  const quality = context().chatCompletionSettings.inline_image_quality;
  const longSide = Math.max(width, height);
  if (quality === 'low' || (quality === 'auto' && longSide <= 512)) return BASE_TOKENS;
  return BASE_TOKENS + TILE_TOKENS * 2 * Math.ceil((1.5 * longSide) / Math.min(width, height));
}

async function saveImage(
  { mimeType, data }: RenderedResult['images'][number],
  title: string,
): Promise<Media> {
  // Decoding finds a broken image here; a provider would refuse the whole request for it.
  const bitmap = await createImageBitmap(await (await fetch(`data:${mimeType};base64,${data}`)).blob());
  const mcpHubTokens = tokensFor(bitmap);
  bitmap.close();
  const format = mimeType.split('/')[1];
  const response = await upload('images', { image: data, format, ch_name: 'mcp-hub', filename: randomId() });
  return { type: 'image', url: ((await response.json()) as { path: string }).path, title, mcpHubTokens };
}

/** Saves a result's images among SillyTavern's files. The text says which could not be. */
export async function saveImages(
  { text, images }: RenderedResult,
  title: string,
): Promise<{ text: string; media: Media[] }> {
  const saved = await Promise.all(images.map((image) => saveImage(image, title).catch(() => undefined)));
  const notes = saved.map((media, index) =>
    media ? '' : `[Image ${index + 1} could not be read or saved.]\n`,
  );
  return { text: notes.join('') + text, media: saved.filter((media) => media !== undefined) };
}

export function showImages(message: ChatMessage, media: Media[]): void {
  if (media.length > 0) Object.assign(message.extra!, { media, media_display: 'list', inline_image: true });
}

/**
 * Providers take images only from the user, so each tool message from `start` on gets a user message with its
 * images, as far as `tokens` reach. `history` is the prompt's copy of the chat. Returns what they cost.
 */
export function addImageMessages(history: ChatMessage[], start: number, tokens: number): number {
  const { name1, chatCompletionSettings } = context();
  if (!chatCompletionSettings.media_inlining) return 0;
  let spent = 0;
  let skipped = 0;
  for (let index = history.length - 1; index >= start; index--) {
    const media: Media[] = [];
    for (const image of history[index]!.extra?.media ?? []) {
      if (!image.mcpHubTokens) continue;
      const cost = image.mcpHubTokens + CAPTION.length / 3;
      if (spent + cost > tokens) skipped++;
      else {
        spent += cost;
        media.push(image);
      }
    }
    const message = { name: name1, is_user: true, mes: CAPTION, extra: { media, media_display: 'list' } };
    if (media.length > 0) history.splice(index + 1, 0, message);
  }
  if (skipped > 0) {
    const text = t(
      'The model cannot see every image from the tool. Raise the context size to send them all.',
    );
    toast('warning', text, { preventDuplicates: true });
  }
  return spent;
}

/** For a model without vision SillyTavern leaves out the images, and their caption would stand alone. */
export function dropBareCaptions(prompt: PromptMessage[]): void {
  for (let index = prompt.length - 1; index >= 0; index--) {
    const { role, content } = prompt[index]!;
    if (role === 'user' && typeof content === 'string' && content.endsWith(CAPTION)) prompt.splice(index, 1);
  }
}
