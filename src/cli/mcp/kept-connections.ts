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
  /** An answer shows that the hub lived after the request left, but not how long the answer lay unread. */
  private readonly lastAskedAt = new WeakMap<Socket, number>();

  request(settings: http.RequestOptions): http.ClientRequest {
    const agent = settings.protocol === 'https:' ? this.secure : this.plain;
    const request = http.request({ ...settings, agent });
    // By the wall clock, which runs on while the computer sleeps.
    return request.on('socket', (socket) => this.lastAskedAt.set(socket, Date.now()));
  }

  dropDoubtful(): void {
    const now = Date.now();
    for (const { freeSockets } of [this.plain, this.secure]) {
      for (const socket of Object.values(freeSockets).flatMap((sockets) => sockets ?? [])) {
        const isRecent = Math.abs(now - this.lastAskedAt.get(socket)!) < REUSE_MS;
        // Left to itself, the agent would hand out a destroyed socket until it has closed.
        if (!isRecent || !socket.readable) socket.destroy().emit('agentRemove');
      }
    }
  }
}
