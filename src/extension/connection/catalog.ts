import { batched } from '../../base/async.js';
import { Emitter } from '../../base/emitter.js';
import type { HubClient } from '../../protocol/hub-client.js';
import type { ToolInfo } from '../../protocol/messages.js';

/** A server that starts announces its tools one by one. */
const BURST_MS = 50;

/** The hub's tools, kept current. */
export class Catalog {
  readonly tools = new Map<string, ToolInfo>();
  readonly changed: Emitter = new Emitter();
  private readonly announceSoon = batched(BURST_MS, () => this.changed.emit());

  follow(client: HubClient): void {
    // A listener, not an awaited reply, so that the list and the broadcasts apply in the order sent.
    client.on('tools', ({ tools }) => this.replace(tools));
    client.on('tool_registered', (tool) => {
      this.tools.set(tool.name, tool);
      this.announceSoon();
    });
    client.on('tool_unregistered', ({ name }) => {
      this.tools.delete(name);
      this.announceSoon();
    });
  }

  replace(tools: readonly ToolInfo[]): void {
    if (tools.length === 0 && this.tools.size === 0) return;
    this.tools.clear();
    for (const tool of tools) this.tools.set(tool.name, tool);
    this.changed.emit();
  }
}
