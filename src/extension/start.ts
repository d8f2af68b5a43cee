import type { HubConnection } from './connection/hub-connection.js';
import { addCommands } from './sillytavern/commands.js';
import { Approvals } from './tools/approvals.js';
import { Offer } from './tools/offer.js';
import { Runner } from './tools/runner.js';
import { ToolSets } from './tools/tool-sets.js';
import { Rounds } from './turn/rounds.js';
import { Turns } from './turn/turns.js';

/** What the panel shows and changes. */
export interface ChatTools {
  readonly toolSets: ToolSets;
  readonly approvals: Approvals;
  readonly offer: Offer;
}

/** Gives the hub's tools to models and scripts. */
export function startChat(connection: HubConnection): ChatTools {
  const toolSets = new ToolSets();
  const approvals = new Approvals();
  const runner = new Runner(connection, toolSets, approvals);
  const offer = new Offer(connection, toolSets, runner);
  const turns = new Turns(offer);
  new Rounds(offer, runner).follow(turns);
  // The name is the manifest's `generate_interceptor`.
  Object.assign(globalThis, { mcpHubIntercept: turns.intercept.bind(turns) });
  addCommands(connection, toolSets, runner);
  return { toolSets, approvals, offer };
}
