// Sets up a reply with tools from the request that SillyTavern was about to send.
import type { JsonObject } from '../../../base/json/values.js';
import type { HubConnection } from '../../connection/hub-connection.js';
import type { TextParts } from '../../reply/pieces.js';
import type { Runner } from '../../tools/runner.js';
import type { ToolSets } from '../../tools/tool-sets.js';
import type { Mind } from '../memory/memories.js';
import { BackEnd } from './back-end.js';
import { saidIn, type HistoryEntry } from './history.js';
import { LinkReader } from './link-reader.js';
import type { Modes } from './mode.js';
import type { Offer } from './offer.js';
import { promptFormat } from './prompt-format.js';
import { answerWithTools } from './reply.js';
import { Toolbox } from './toolbox.js';

export interface TakeOverParts {
  readonly connection: HubConnection;
  readonly toolSets: ToolSets;
  readonly runner: Runner;
  readonly modes: Modes;
}

/** A generation with tools whose prompt SillyTavern is building. */
export interface Pending {
  readonly type: string;
  readonly history: HistoryEntry[];
  readonly limit: number;
  readonly offer: Offer;
  readonly recent: readonly string[];
  readonly mind: Mind | undefined;
  textParts?: TextParts;
}

export function takeOver(
  pending: Pending,
  parts: TakeOverParts,
  route: string,
  options: RequestInit,
): { toolbox: Toolbox; response: Promise<Response> } {
  const { type, history, limit, offer, recent, textParts = { examples: '', turns: [] } } = pending;
  const { connection, toolSets, runner, modes } = parts;
  const backEnd = new BackEnd(route, JSON.parse(options.body as string) as JsonObject);
  const format = promptFormat(backEnd, saidIn(history), limit, textParts);
  const oldCalls = history.flatMap(({ mcpHubRounds = [] }) => mcpHubRounds).flatMap(({ calls }) => calls);
  const links = new LinkReader(connection, toolSets, oldCalls);
  const toolbox = new Toolbox(offer, runner, connection, backEnd, pending.mind, links);
  const plan = { type, backEnd, format, offer, toolbox, modes, recent, signal: options.signal };
  return { toolbox, response: answerWithTools(plan) };
}
