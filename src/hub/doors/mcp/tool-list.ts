import { RawJson } from '../../../base/json/raw-json.js';
import { NOT_CACHEABLE, stamped, type Era } from '../../../mcp/eras.js';
import type { Hub } from '../../core/hub.js';

const STARTS: Record<Era, string> = {
  session: '{',
  stateless: `${JSON.stringify(stamped(NOT_CACHEABLE)).slice(0, -1)},`,
};

/** The result of `tools/list`, kept as bytes until the registry changes. */
export class ToolList {
  private results: Partial<Record<Era, RawJson>> = {};

  constructor(private readonly hub: Hub) {
    hub.tools.changed.listen(() => (this.results = {}));
  }

  async result(era: Era): Promise<RawJson> {
    await this.hub.loadingSources.listsHeld;
    const kept = this.results[era];
    if (kept) return kept;
    const { toolListing } = await import('./tool-listing.js');
    // By name, so that the order does not depend on which server started first.
    const tools = this.hub.tools
      .list('member')
      // MCP has no way for a client to keep their state.
      .filter(({ definition }) => !definition.stateful)
      .toSorted((first, second) => (first.name < second.name ? -1 : 1));
    return (this.results[era] ??= new RawJson(
      Buffer.from(`${STARTS[era]}"tools":[${tools.map((tool) => toolListing(tool, era)).join()}]}`),
    ));
  }
}
