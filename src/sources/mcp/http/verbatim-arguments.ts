import { randomUUID } from 'node:crypto';
import type { McpObject } from '../../../core/servers.js';
import type { RawJson } from '../../../json/raw-json.js';

const PLACEHOLDER = /"arguments":"(verbatim-[\da-f-]{36})"/;

/** Gets a call's arguments through the SDK as the text they came in. Serialising would round an id past 2^53. */
export class VerbatimArguments {
  private readonly byPlaceholder = new Map<string, RawJson>();

  /** The SDK can read the object that `send` gets, but serialises it as a placeholder. */
  async during<Result>(args: RawJson, send: (args: McpObject) => Promise<Result>): Promise<Result> {
    const placeholder = `verbatim-${randomUUID()}`;
    this.byPlaceholder.set(placeholder, args);
    try {
      return await send({ ...(args.parse() as McpObject), toJSON: () => placeholder });
    } finally {
      this.byPlaceholder.delete(placeholder);
    }
  }

  fillIn(body: string): string {
    return body.replace(PLACEHOLDER, (_match, placeholder: string) => {
      const args = this.byPlaceholder.get(placeholder);
      if (!args) throw new Error('The call has ended.');
      return `"arguments":${args.text()}`;
    });
  }
}
