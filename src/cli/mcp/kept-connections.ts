import * as http from 'node:http';
import * as https from 'node:https';
import type { Socket } from 'node:net';
import { REUSE_MS } from '../../mcp/handover.js';

/**
 * A request that fails on a kept connection may have run, and so cannot be sent again. A connection is therefore
 * used again only while it is known to be alive: in a burst of calls, which is where a new one's cost shows.
 */
export class KeptConnections {
  private readonly plain = new http.Agent({ keepAlive: true });
  private readonly secure = new https.Agent({ keepAlive: true });
  /** Counted from the request, since its answer may have waited a long time to be read. */
  private readonly lastAskedAt = new WeakMap<Socket, number>();

  request(settings: http.RequestOptions): http.ClientRequest {
    const agent = settings.protocol === 'https:' ? this.secure : this.plain;
    const request = http.request({ ...settings, agent });
    // By the wall clock, which runs on while the computer sleeps.
    return request.on('socket', (socket) => this.lastAskedAt.set(socket, Date.now()));
  }

  /** True if it found any. Ask again a turn later: an agent hands out a destroyed socket until that has closed. */
  dropDoubtful(): boolean {
    const now = Date.now();
    const doubtful = [this.plain, this.secure]
      .flatMap(({ freeSockets }) => Object.values(freeSockets).flatMap((sockets) => sockets ?? []))
      .filter((socket) => !socket.readable || Math.abs(now - this.lastAskedAt.get(socket)!) >= REUSE_MS);
    for (const socket of doubtful) socket.destroy();
    return doubtful.length > 0;
  }
}
