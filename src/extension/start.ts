import type { HubConnection } from './connection/hub-connection.js';
import { showCards } from './sillytavern/cards.js';
import { addCommands } from './sillytavern/commands.js';
import { Memories } from './sillytavern/memory/memories.js';
import { Modes } from './sillytavern/reply/mode.js';
import { restoreAfterReload } from './sillytavern/reply/reload.js';
import { Replies } from './sillytavern/reply/replies.js';
import { shareWithScripts } from './sillytavern/script-tools.js';
import { Pins } from './sillytavern/story/pins.js';
import { Story } from './sillytavern/story/story.js';
import { Approvals } from './tools/approvals.js';
import { Preferences } from './tools/preferences.js';
import { Runner } from './tools/runner.js';
import { ToolSets } from './tools/tool-sets.js';
import { showSheet } from './ui/sheet.js';

/** What the panel shows and changes. */
export interface ChatTools {
  readonly toolSets: ToolSets;
  readonly approvals: Approvals;
  readonly preferences: Preferences;
  readonly modes: Modes;
  readonly replies: Replies;
  readonly memories: Memories;
  readonly story: Story;
  readonly pins: Pins;
}

/** Gives the hub's tools to models and scripts. */
export function startChat(connection: HubConnection): ChatTools {
  const toolSets = new ToolSets(connection.tools);
  const approvals = new Approvals();
  const preferences = new Preferences();
  const modes = new Modes(preferences);
  const story = new Story();
  const pins = new Pins(story, connection, toolSets);
  const runner = new Runner(connection, toolSets, approvals, story);
  const memories = new Memories(toolSets);
  const replies = new Replies({ connection, memories, toolSets, runner, modes, preferences });
  const intercept: Replies['intercept'] = async (history, limit, abort, type) => {
    await replies.intercept(history, limit, abort, type);
    await pins.inject(history, limit, type);
  };
  // The name is the manifest's `generate_interceptor`.
  Object.assign(globalThis, { mcpHubIntercept: intercept });
  restoreAfterReload();
  showCards(preferences);
  showSheet(connection, toolSets, story);
  addCommands(connection, toolSets, runner);
  shareWithScripts(connection, toolSets, runner);
  return { toolSets, approvals, preferences, modes, memories, replies, story, pins };
}
