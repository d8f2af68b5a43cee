import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const PATH = '/callback';

/** Waits on this computer for the browser to come back from the sign-in page. */
export class RedirectListener {
  /** Ties an answer to this sign-in, so that no web page can slip in one of its own. */
  readonly state: string = randomUUID();
  readonly answer: Promise<URLSearchParams>;
  private settle!: (answer: URLSearchParams) => void;
  private readonly server = createServer((request, response) => {
    const isAnswer = this.offer(request.url ?? '');
    response.writeHead(isAnswer ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
    response.end(
      isAnswer
        ? 'mcp-hub has the answer. Close this page and go back to the terminal.'
        : 'This is not the answer that mcp-hub is waiting for. Open the link that it printed last.',
    );
  });

  constructor() {
    this.answer = new Promise((resolve) => (this.settle = resolve));
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${PATH}`;
  }

  /** Takes any free port if this one is in use. */
  async listen(port: number): Promise<void> {
    const listening = (on: number): Promise<unknown> =>
      once(this.server.listen(on, '127.0.0.1'), 'listening');
    await listening(port).catch(() => listening(0));
  }

  /** False unless `address` is where the browser was sent at the end of this sign-in. */
  offer(address: string): boolean {
    const url = URL.canParse(address, 'http://127.0.0.1') ? new URL(address, 'http://127.0.0.1') : undefined;
    if (url?.pathname !== PATH || url.searchParams.get('state') !== this.state) return false;
    this.settle(url.searchParams);
    return true;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }
}
