// An MCP server written by hand, so that it can break the rules. It shares no code with the product or the SDK.
import { setTimeout as delay } from 'node:timers/promises';

export type Send = (message: object) => void;

export interface MockOptions {
  /** Speaks only 2026-07-28. */
  modern?: boolean;
  /** Answers every request with this error. */
  refusal?: string;
  /** Replaces the usual tools. */
  tools?: unknown[];
  capabilities?: object;
  instructions?: string;
  /** Goes into its resources' text, to tell two servers apart. */
  label?: string;
}

const TOOL_NAMES = 'echo info hang progress big fail rpc_error add_tool touch ask cut raw crash flood'.split(
  ' ',
);
const PAGE_SIZE = 4;
const RESOURCES = Array.from({ length: 9 }, (_, index) => ({
  uri: `mock://note/${index}`,
  name: `note ${index}`,
}));

export const text = (value: unknown) => ({
  content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }],
});

const refusal = (code: number, message: string, data?: object) => ({ code, message, data });

export class MockCore {
  /** Every message so far. */
  readonly received: any[] = [];
  readonly tools: unknown[];
  /** Tools that the transport adds. */
  readonly extraTools: Record<string, (args: any, id: number) => unknown> = {};
  private readonly subscribed = new Set<string>();

  constructor(
    private readonly options: MockOptions,
    private readonly announce: Send,
  ) {
    this.tools = options.tools ?? TOOL_NAMES.map((name) => ({ name, inputSchema: { type: 'object' } }));
  }

  callsOf(name: string) {
    return this.received.filter(({ method, params }) => method === 'tools/call' && params.name === name);
  }

  async handle(message: any, send: Send) {
    this.received.push(message);
    const { id, method, params = {} } = message;
    if (id === undefined || method === undefined) return;
    const era = this.options.modern ? { resultType: 'complete', ttlMs: 0, cacheScope: 'private' } : {};
    try {
      const result = await this.answer(method, params, id, send);
      // As the TypeScript SDK does, with the id last.
      if (result) send({ result: { ...era, ...result }, jsonrpc: '2.0', id });
    } catch (error) {
      send({ jsonrpc: '2.0', id, error });
    }
  }

  private async answer(method: string, params: any, id: number, send: Send): Promise<any> {
    const { modern, instructions, label = 'mock' } = this.options;
    const { capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, completions: {} } } =
      this.options;
    if (this.options.refusal) throw refusal(-32603, this.options.refusal);
    if (modern && !params._meta?.['io.modelcontextprotocol/protocolVersion'])
      throw refusal(-32022, 'Unsupported protocol version', { supported: ['2026-07-28'] });
    const page = (member: string, items: unknown[]) => {
      const end = Number(params.cursor ?? 0) + PAGE_SIZE;
      return {
        [member]: items.slice(end - PAGE_SIZE, end),
        nextCursor: end < items.length ? String(end) : null,
      };
    };
    switch (method) {
      case 'server/discover':
        if (modern) return { supportedVersions: ['2026-07-28'], capabilities };
        break;
      case 'initialize':
        return { protocolVersion: '2025-06-18', capabilities, serverInfo: { name: label }, instructions };
      case 'ping':
        return {};
      case 'tools/list':
        return page('tools', this.tools);
      case 'tools/call':
        return this.call(params, id, send);
      case 'resources/list':
        return page('resources', [...RESOURCES, { name: 'no uri' }, { uri: `${label}://own`, name: 'own' }]);
      case 'resources/templates/list':
        return page('resourceTemplates', [{ uriTemplate: `mock://${label}/{id}`, name: 'by id' }]);
      case 'resources/read':
        if (params.uri.includes('missing')) throw refusal(-32002, 'No such resource');
        return { contents: [{ uri: params.uri, text: label }] };
      case 'resources/subscribe':
        this.subscribed.add(params.uri);
        return {};
      case 'resources/unsubscribe':
        this.subscribed.delete(params.uri);
        return {};
      case 'prompts/list':
        return page('prompts', [{ name: 'greet' }]);
      case 'prompts/get':
        if (!params.arguments?.who) throw refusal(-32602, '"who" is missing', params.arguments);
        return {
          messages: [
            {
              role: 'user',
              content: text(`${params.name} ${params.arguments.who} from ${label}`).content[0],
            },
          ],
        };
      case 'completion/complete':
        return { completion: { values: [label, params.ref.name ?? params.ref.uri] } };
    }
    throw refusal(-32601, 'Method not found');
  }

  private async call({ name, arguments: args, _meta, requestState }: any, id: number, send: Send) {
    const notice = (method: string, params?: object) => ({
      jsonrpc: '2.0',
      method: `notifications/${method}`,
      params,
    });
    switch (name) {
      case 'hang':
        return undefined;
      case 'progress':
        for (let step = 1; step <= args.steps; step++) {
          send(
            notice('progress', { progressToken: _meta.progressToken, progress: step, message: args.note }),
          );
          await delay(args.pauseMs ?? 0);
        }
        return text('done');
      case 'big':
        return text('x'.repeat(args.bytes));
      case 'fail':
        return { ...text(args.message), isError: true };
      case 'rpc_error':
        throw refusal(-32603, args.message, args.data);
      case 'add_tool':
        this.tools.push({ name: args.name, inputSchema: { type: 'object' } });
        for (const kind of ['tools', 'prompts']) this.announce(notice(`${kind}/list_changed`));
        return text('added');
      case 'touch':
        for (const uri of this.subscribed) this.announce(notice('resources/updated', { uri }));
        return text([...this.subscribed]);
      case 'ask':
        return requestState ? text(requestState) : { resultType: 'input_required', ...args };
      default:
        return name in this.extraTools ? this.extraTools[name]!(args, id) : { ...text(args), ...args.extra };
    }
  }
}
