// A 2025-era stdio MCP server with no SDK. Its argument is the number of sample tools to list, if any.
import { createInterface } from 'node:readline';
import { gatherWrites } from '../clients/gathered.js';
import { ECHO_SCHEMA, prose, sampleTool } from '../payloads.js';

const TEXT_SCHEMA = {
  type: 'object',
  properties: { serial: { type: 'integer' }, bytes: { type: 'integer' } },
  required: ['serial', 'bytes'],
};

const tools = [
  { name: 'echo', description: 'Returns its arguments.', schema: ECHO_SCHEMA },
  { name: 'text', description: 'Returns so many bytes of text.', schema: TEXT_SCHEMA },
  ...Array.from({ length: Number(process.argv[2] ?? 0) }, (_, index) => sampleTool(index)),
].map(({ schema, ...tool }) => ({ ...tool, inputSchema: schema }));

// Large answers are serialised once, so that this process takes little of the machine.
const listing = JSON.stringify({ tools });
const texts = new Map<number, string>();

const textResult = (serial: number, textJson: string) =>
  `{"content":[{"type":"text","text":"${serial}"},{"type":"text","text":${textJson}}]}`;

function callResult({ name, arguments: args }: any) {
  if (name === 'text') {
    if (!texts.has(args.bytes)) texts.set(args.bytes, JSON.stringify(prose(args.bytes)));
    return textResult(args.serial, texts.get(args.bytes)!);
  }
  if (typeof args.body === 'string') return textResult(args.serial, JSON.stringify(args.body));
  return JSON.stringify({ content: [], structuredContent: args });
}

function resultOf(method: string, params: any) {
  if (method === 'tools/call') return callResult(params);
  if (method === 'tools/list') return listing;
  if (method === 'ping') return '{}';
  if (method !== 'initialize') return undefined;
  const serverInfo = { name: 'echo', version: '1' };
  return JSON.stringify({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo });
}

createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const result = resultOf(method, params);
  const ending = result ? `"result":${result}` : '"error":{"code":-32601,"message":"Method not found"}';
  gatherWrites(process.stdout);
  process.stdout.write(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${ending}}\n`);
});
