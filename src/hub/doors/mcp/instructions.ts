import { clip } from '../../../base/text/clip.js';
import type { ServerDirectory } from '../../core/servers.js';

/** Clients put this into every prompt. */
const MAX_LENGTH = 16_000;

/** What the servers want a model to know, each under its name and with an equal share of the room. */
export function joinedInstructions(servers: ServerDirectory): string | undefined {
  const speaking = servers.list().filter(({ instructions }) => instructions);
  const share = Math.floor(MAX_LENGTH / speaking.length);
  const parts = speaking.map(({ name, instructions }) =>
    clip(`# Server "${name}"\n\n${instructions}`, share),
  );
  return parts.join('\n\n') || undefined;
}
