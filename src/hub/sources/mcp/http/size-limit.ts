/** An event ends with an empty line. */
const EVENT_ENDS = ['\n\n', '\n\r\n', '\r\r'];

export const isEventStream = ({ headers }: Response): boolean =>
  /^text\/event-stream/i.test(headers.get('content-type') ?? '');

/** Cuts a response off once one message in it passes the limit: the body, or one event of a stream. */
export function limitMessages(response: Response, maxBytes: number, onOversize: () => void): Response {
  if (!response.body) return response;
  const isStream = isEventStream(response);
  let size = 0;
  let carried = Buffer.alloc(0);
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const bytes = isStream ? Buffer.concat([carried, chunk]) : Buffer.alloc(0);
      const firstEnd = Math.min(...EVENT_ENDS.map((end) => bytes.indexOf(end)).filter((at) => at >= 0));
      if (size + Math.min(firstEnd, chunk.length) > maxBytes) {
        onOversize();
        return controller.error(new Error('A message is over limits.maxMessageBytes.'));
      }
      const lastEnd = Math.max(...EVENT_ENDS.map((end) => bytes.lastIndexOf(end)));
      size = lastEnd < 0 ? size + chunk.length : bytes.length - lastEnd;
      carried = bytes.subarray(-2);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}
