import { SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/server';
import t from 'tap';
import { SESSION_VERSIONS } from '../../../../src/mcp/eras.js';
import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import type { TestHub } from '../../../support/hub.js';
import { OFFICIAL_CLIENTS, officialClient } from '../../../support/mcp.js';
import { eventually } from '../../../support/wait.js';

t.strictSame(SESSION_VERSIONS, SUPPORTED_PROTOCOL_VERSIONS, "the hub's versions are the SDK's");

const text = (value: string) => [{ type: 'text', text: value }];
const IMAGE = [{ type: 'image', data: 'AAAA', mimeType: 'image/png' }];

async function usesTools(t: any, hub: TestHub, kind: string) {
  const provider = await hub.member([]);
  await provider.provide('give', ({ value }) => value);
  await provider.provide('slow');
  const properties = { count: { type: 'integer', 'x-mcp-header': 'Count' }, any: true, none: false };
  await provider.provide('strict', () => 1, { schema: { properties, required: ['count'] } });
  let changes = 0;
  const listChanged = { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => changes++ } };
  const client = await officialClient(t, hub, kind, { listChanged });

  const { tools } = await client.listTools();
  t.strictSame(
    tools.map((tool: any) => tool.inputSchema),
    [
      { type: 'object', properties: {} },
      { type: 'object', properties: {} },
      {
        type: 'object',
        properties: { count: { type: 'integer' }, any: {}, none: { not: {} } },
        required: ['count'],
      },
    ],
  );

  const large = 'é"\n'.repeat(700_000);
  const page = { content: [], total: 0 };
  const broken = { content: [{ type: 'image' }] };
  for (const [value, content, structuredContent] of [
    ['words', text('words')],
    [null, text('null')],
    [[1, 2], text('[1,2]')],
    [{ sum: 3 }, text('{"sum":3}'), { sum: 3 }],
    [{ content: IMAGE }, IMAGE],
    [{ content: IMAGE, _meta: { a: 1 }, structuredContent: { b: 2 } }, IMAGE, { b: 2 }],
    [{ content: [], structuredContent: [1] }, [], kind.includes('2026') ? [1] : { result: [1] }],
    [page, text(JSON.stringify(page)), page],
    [broken, text(JSON.stringify(broken)), broken],
    [large, text(large)],
  ]) {
    const result = await client.callTool({ name: 'give', arguments: { value } });
    t.strictSame([result.content, result.structuredContent], [content, structuredContent]);
  }
  fits(t, await client.callTool({ name: 'strict' }), { isError: true, content: [{ text: /count/ }] });
  await t.rejects(client.callTool({ name: 'missing' }), { code: -32602 });

  const progress: any[] = [];
  const cancellation = new AbortController();
  const options = { signal: cancellation.signal, onprogress: (step: any) => progress.push(step) };
  const calling = client.callTool({ name: 'slow' }, ...(kind === 'SDK 1.x' ? [undefined] : []), options);
  const { executionId } = (await provider.next('execute_tool')).data;
  for (const step of [{ message: 'a' }, { progress: 5, total: 9 }, { progress: 5, message: 'c' }])
    provider.send('tool_execution_status', { executionId, status: 'running', ...step });
  await eventually(() => progress.length === 3);
  fits(t, progress, [{ progress: 1, message: 'a' }, { progress: 5, total: 9 }, { message: 'c' }]);
  t.ok(progress[2].progress > 5 && progress[2].progress < 5.01, 'progress always rises');
  cancellation.abort();
  await t.rejects(calling);
  t.equal((await provider.next('cancel_execution')).data.executionId, executionId);

  const before = changes;
  await provider.request('unregister_tool', { name: 'give' });
  await eventually(() => changes > before);
  t.equal((await client.listTools()).tools.length, 2);
}

await onEachEngine(
  {},
  Object.fromEntries(
    OFFICIAL_CLIENTS.map((kind) => [kind, (t: any, hub: TestHub) => usesTools(t, hub, kind)]),
  ),
);
