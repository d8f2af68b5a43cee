import type { IncomingMessage } from 'node:http';
import { LineSplitter } from '../../base/text/line-splitter.js';

const EVENT_PREFIX = 'data: ';

/** Cheaper than the stream's own `toArray`, which makes an iterator for each response. */
function bodyOf(response: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    if (response.destroyed) return reject(response.errored ?? new Error('it was closed'));
    response
      .on('data', (chunk: Buffer) => chunks.push(chunk))
      .on('end', () => resolve(Buffer.concat(chunks)))
      .on('error', reject);
  });
}

/** The JSON-RPC messages of a response, each on one line. The hub writes each event's data as one line. */
export async function* messagesOf(response: IncomingMessage): AsyncGenerator<Buffer> {
  const contentType = response.headers['content-type'] ?? '';
  if (contentType.startsWith('application/json')) {
    // In JSON a line break can only be white space.
    const body = await bodyOf(response);
    for (const lineBreak of '\r\n') {
      for (let at = body.indexOf(lineBreak); at !== -1; at = body.indexOf(lineBreak, at)) body.write(' ', at);
    }
    yield body;
  } else if (contentType.startsWith('text/event-stream')) {
    const lines: Buffer[] = [];
    const splitter = new LineSplitter(Infinity, { line: (line) => lines.push(line), oversize() {} });
    for await (const chunk of response) {
      splitter.push(chunk as Buffer);
      for (const line of lines.splice(0)) {
        if (line.toString('latin1', 0, EVENT_PREFIX.length) === EVENT_PREFIX)
          yield line.subarray(EVENT_PREFIX.length);
      }
    }
  } else {
    response.destroy();
    throw new Error(`the answer had status ${response.statusCode} and was not MCP`);
  }
}
