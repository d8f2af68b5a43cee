import { HOW_TO_PAIR } from '../protocol/messages.js';
import { withHub } from './connect.js';
import type { ClientOptions } from './options.js';
import { print, printJson } from './output.js';

export async function pair(options: ClientOptions): Promise<void> {
  const { code } = await withHub(options, (client) => client.request('create_pairing_code', {}));
  if (options.json) return printJson({ code });
  print(code);
  console.error(HOW_TO_PAIR);
}
