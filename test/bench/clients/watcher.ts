import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { get } from 'node:http';
import type { Scope } from '../../support/hub.js';
import { eventually } from '../../support/wait.js';
import { AUTHORIZATION, type Program } from '../programs/launch.js';

const FINAL_TEXT_FRAME = 0x81;

/** Takes every broadcast and counts them by their frame headers. Fifty full clients would starve the hub. */
export class Watcher {
  messageCount = 0;
  private unread: Buffer = Buffer.alloc(0);

  static async connect(scope: Scope, { port }: Program) {
    const headers = {
      ...AUTHORIZATION,
      connection: 'Upgrade',
      upgrade: 'websocket',
      'sec-websocket-version': '13',
      'sec-websocket-key': randomBytes(16).toString('base64'),
    };
    const [, socket, first] = await once(get({ host: '127.0.0.1', port, headers, agent: false }), 'upgrade');
    scope.teardown(() => socket.destroy());
    const watcher = new Watcher();
    watcher.take(first);
    // A lost connection shows as missing messages.
    socket.on('data', (bytes: Buffer) => watcher.take(bytes)).on('error', () => {});
    await eventually(() => watcher.messageCount === 1, 'the welcome');
    watcher.messageCount = 0;
    return watcher;
  }

  private take(chunk: Buffer) {
    const bytes = this.unread.length > 0 ? Buffer.concat([this.unread, chunk]) : chunk;
    let start = 0;
    // Every message is longer than the longest header.
    while (start + 10 <= bytes.length) {
      const length = bytes[start + 1]!;
      let end = start + 2 + length;
      if (length === 126) end = start + 4 + bytes.readUInt16BE(start + 2);
      if (length === 127) end = start + 10 + bytes.readUIntBE(start + 4, 6);
      if (end > bytes.length) break;
      if (bytes[start] === FINAL_TEXT_FRAME) this.messageCount++;
      start = end;
    }
    this.unread = bytes.subarray(start);
  }
}
