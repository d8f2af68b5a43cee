import { t } from '../i18n/translate.js';
import { renderResult } from '../model/render-result.js';
import { box, button, el } from './dom.js';

/** Laying out megabytes of text would freeze the page. */
const MAX_SHOWN = 250_000;
const DOWNLOAD_MS = 60_000;

function download(text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'text/plain' }));
  el('a', { href, download: 'mcp-hub.txt' }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

export function longText(text: string): HTMLElement {
  const isCut = text.length > MAX_SHOWN;
  const shown = el('pre', { tabIndex: 0 }, isCut ? `${text.slice(0, MAX_SHOWN)}…` : text);
  return box('', shown, isCut && button(t('Download the whole text'), () => download(text)));
}

/** As the model would get it, but never cut to fit. */
export function resultView(result: unknown): HTMLElement {
  const { text, images } = renderResult(result);
  const pictures = images.map(({ mimeType, data }) =>
    el('img', { src: `data:${mimeType};base64,${data}`, alt: t('Image from the tool') }),
  );
  return box('', longText(text), ...pictures);
}
