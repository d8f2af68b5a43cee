import { LineSplitter } from '../../base/text/line-splitter.js';
import { discard, type HttpResponse } from './http-response.js';

const EVENT_PREFIX = 'data: ';

/** In JSON a line break can only be white space. */
function onOneLine(body: Buffer): Buffer {
  for (const lineBreak of [0x0d, 0x0a]) {
    for (let at = body.indexOf(lineBreak); at !== -1; at = body.indexOf(lineBreak, at)) body.write(' ', at);
  }
  return body;
}

const isJson = ({ headers }: HttpResponse): boolean =>
  (headers.get('content-type') ?? '').startsWith('application/json');

/** The one message of a response, if it has come whole. That spares most calls the cost of `messagesOf`. */
export function wholeMessageOf(response: HttpResponse): Buffer | undefined {
  return Buffer.isBuffer(response.body) && isJson(response) ? onOneLine(response.body) : undefined;
}

/** The JSON-RPC messages of a response, each on one line. The hub writes each event's data as one line. */
export async function* messagesOf(response: HttpResponse): AsyncGenerator<Buffer> {
  const { body, headers, status } = response;
  if (isJson(response)) {
    yield onOneLine(Buffer.isBuffer(body) ? body : Buffer.concat((await body.toArray()) as Buffer[]));
  } else if (headers.get('content-type')?.startsWith('text/event-stream')) {
    const lines: Buffer[] = [];
    const splitter = new LineSplitter(Infinity, { line: (line) => lines.push(line), oversize() {} });
    for await (const chunk of Buffer.isBuffer(body) ? [body] : body) {
      splitter.push(chunk as Buffer);
      for (const line of lines.splice(0)) {
        if (line.toString('latin1', 0, EVENT_PREFIX.length) === EVENT_PREFIX)
          yield line.subarray(EVENT_PREFIX.length);
      }
    }
  } else {
    discard(response);
    throw new Error(`the answer had status ${status} and was not MCP`);
  }
}
