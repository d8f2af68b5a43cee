// Reads for the model what the results in its prompt link to, and nothing else.
import { isObject, parseJson } from '../../../base/json/values.js';
import type { HubConnection } from '../../connection/hub-connection.js';
import { askWith } from '../../question/open.js';
import { toolOf, type Call } from '../../reply/transcript.js';
import { serverOf } from '../../tools/naming.js';
import { Denied } from '../../tools/runner.js';
import type { ToolSets } from '../../tools/tool-sets.js';
import { askToRead } from '../../ui/approval-dialog.js';
import { showQuestion } from '../cards.js';
import { openChat } from '../open-chat.js';

interface Link {
  readonly tool: string;
  readonly uri: string;
}

/**
 * The links that this page has seen a server give, or that the user has allowed, each in its chat. What a chat's
 * file says of links is no proof: it may come from anyone.
 */
const trusted = new Set<string>();

export class LinkReader {
  private readonly links: Link[];
  private readonly chat = openChat();

  constructor(
    private readonly connection: HubConnection,
    private readonly toolSets: ToolSets,
    oldCalls: readonly Call[],
  ) {
    this.links = oldCalls.flatMap((call) => (call.links ?? []).map((uri) => ({ tool: toolOf(call), uri })));
  }

  get hasLinks(): boolean {
    return this.readable().length > 0;
  }

  /** For the links in a result that has just come. */
  add(tool: string, uris: readonly string[] = []): void {
    const server = this.serverWith(tool);
    if (server === undefined) return;
    for (const uri of uris) {
      this.links.push({ tool, uri });
      trusted.add(this.keyOf(server, uri));
    }
  }

  /** Answers a call of `READ_LINK`. */
  async read(call: Call, signal: AbortSignal): Promise<unknown> {
    const args = parseJson(call.args);
    const link = this.readable().findLast(({ uri }) => isObject(args) && uri === args.uri);
    if (!link)
      throw new Error('No recent result of a tool that is on links to this. Give a link\'s exact "uri".');
    const { uri } = link;
    const server = this.serverWith(link.tool)!;
    if (!trusted.has(this.keyOf(server, uri))) {
      if (!(await askToRead(server, uri, signal))) throw new Denied();
      trusted.add(this.keyOf(server, uri));
    }
    const onInput = askWith((open) => showQuestion(call.id, open), server, signal);
    const client = this.connection.requireClient();
    const { contents } = await client.request('read_resource', { uri, server }, { onInput });
    return { contents };
  }

  private readable(): Link[] {
    if (this.links.length === 0) return [];
    const isOn = this.toolSets.resolve();
    return this.links.filter(({ tool }) => this.serverWith(tool) !== undefined && isOn(tool));
  }

  private serverWith(tool: string): string | undefined {
    return serverOf(this.connection.tools.get(tool)?.source ?? '');
  }

  private keyOf(server: string, uri: string): string {
    return JSON.stringify([this.chat, server, uri]);
  }
}
