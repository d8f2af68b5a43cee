// A result's images and sounds: files for the chat, and pictures that any provider takes.
import { randomId } from '../../../protocol/hub-client.js';
import type { RenderedResult } from '../../model/render-result.js';
import type { Media } from '../../reply/transcript.js';
import { context } from '../context.js';
import { modules } from './modules.js';

/**
 * Beside the characters' sprites. Clean-Up deletes any image or file that the open swipe of no message names, and
 * does not look here.
 */
const FOLDER = 'mcp-hub-media';
/** Providers shrink a larger picture themselves, or refuse it. */
const LONGEST_SIDE = 1568;
/** One result cannot fill the disk or the chat. */
const MOST_FILES = 16;

type Content = RenderedResult['media'][number];

const EXTENSIONS: Record<string, string> = { mpeg: 'mp3', mp4: 'm4a', 'x-wav': 'wav', wave: 'wav' };

async function saveFile(blob: Blob): Promise<string> {
  const [label, kind] = [randomId(), blob.type.split('/')[1]!];
  const name = `${label}.${EXTENSIONS[kind] ?? kind}`;
  const body = new FormData();
  body.set('name', FOLDER);
  body.set('label', label);
  body.set('avatar', blob, name);
  const headers = context().getRequestHeaders({ omitContentType: true });
  const response = await fetch('/api/sprites/upload', { method: 'POST', headers, body });
  if (!response.ok) throw new Error(response.statusText);
  return `/characters/${FOLDER}/${name}`;
}

/** Drawn anew, so that its size and type are right whatever the tool said. */
function forModel(picture: ImageBitmap): string {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = document.createElement('canvas');
  canvas.width = Math.ceil(picture.width * scale);
  canvas.height = Math.ceil(picture.height * scale);
  const surface = canvas.getContext('2d')!;
  surface.fillStyle = 'white';
  surface.fillRect(0, 0, canvas.width, canvas.height);
  surface.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL('image/jpeg', 0.9);
}

async function keep({ mimeType, data }: Content): Promise<{ media: Media; image?: string }> {
  const blob = await (await fetch(`data:${mimeType};base64,${data}`)).blob();
  if (mimeType.startsWith('audio/')) return { media: { type: 'audio', url: await saveFile(blob) } };
  // Decoding finds a broken image here. A provider would refuse the whole request for it.
  const picture = await createImageBitmap(blob);
  const image = modules.isImageInliningSupported() ? forModel(picture) : undefined;
  picture.close();
  return { media: { type: 'image', url: await saveFile(blob) }, image };
}

/** The text says which could not be kept. */
export async function keepMedia(
  result: RenderedResult,
): Promise<{ text: string; media: Media[] | undefined; images: string[] }> {
  const kept = await Promise.all(
    result.media.map(async (content, index) =>
      index < MOST_FILES ? keep(content).catch(() => {}) : undefined,
    ),
  );
  const notes = result.media.map(({ label }, index) =>
    kept[index] ? '' : `[${label} could not be read or saved.]\n`,
  );
  return {
    text: notes.join('') + result.text,
    media: kept.length > 0 ? kept.flatMap((item) => item?.media ?? []) : undefined,
    images: kept.flatMap((item) => item?.image ?? []),
  };
}
