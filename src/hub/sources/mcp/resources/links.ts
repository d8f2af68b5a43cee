import type { RawJson } from '../../../../base/json/raw-json.js';
import { isObject, type JsonObject } from '../../../../base/json/values.js';

const MAX_LINKS = 1000;
const MAX_URI_LENGTH = 2048;
/** Searching larger results would slow every large call. Their links are read by naming the server. */
const MAX_RESULT_BYTES = 256 * 1024;

/** The resources that one server's results have lately linked to. It need not list them. */
export class Links {
  private readonly uris = new Set<string>();

  has(uri: string): boolean {
    return this.uris.has(uri);
  }

  noteIn(result: RawJson): void {
    if (result.size > MAX_RESULT_BYTES || !result.source.includes('resource_link')) return;
    const { content } = result.parse() as JsonObject;
    for (const { type, uri } of Array.isArray(content) ? content.filter(isObject) : []) {
      if (type !== 'resource_link' || typeof uri !== 'string' || uri.length > MAX_URI_LENGTH) continue;
      this.uris.delete(uri);
      if (this.uris.add(uri).size > MAX_LINKS) this.uris.delete(this.uris.values().next().value!);
    }
  }
}
