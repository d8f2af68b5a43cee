import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { t } from '../i18n/translate.js';
import { renderResult } from '../model/render-result.js';
import type { Media } from '../reply/transcript.js';
import { Button } from './controls.js';

/** Laying out megabytes of text would freeze the page. */
const MAX_SHOWN = 250_000;
const DOWNLOAD_MS = 60_000;

function download(text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'text/plain' }));
  Object.assign(document.createElement('a'), { href, download: 'mcp-hub.txt' }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

export function LongText({ text }: { text: string }): VNode {
  const isCut = text.length > MAX_SHOWN;
  return (
    <div>
      <pre tabIndex={0}>{isCut ? `${text.slice(0, MAX_SHOWN)}…` : text}</pre>
      {isCut && <Button onClick={() => download(text)}>{t('Download the whole text')}</Button>}
    </div>
  );
}

export const MediaView = ({ type, url }: Media): VNode =>
  type === 'audio' ? (
    <audio src={url} controls preload="metadata" />
  ) : (
    <img src={url} alt={t('Image from the tool')} />
  );

/** As the model would get it, but never cut to fit. */
export function ResultView({ result }: { result: unknown }): VNode {
  return useMemo(() => {
    const { text, media } = renderResult(result);
    return (
      <div>
        <LongText text={text} />
        {media.map(({ mimeType, data }) => (
          <MediaView
            type={mimeType.startsWith('audio/') ? 'audio' : 'image'}
            url={`data:${mimeType};base64,${data}`}
          />
        ))}
      </div>
    );
  }, [result]);
}
