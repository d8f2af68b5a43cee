// A stdio server of the 2026 era, with the tools and the prompt that the suite's input scenarios ask for by name.
import { createInterface } from 'node:readline';

const form = (field: string, type = 'string') => ({
  method: 'elicitation/create',
  params: {
    message: `Give "${field}".`,
    requestedSchema: { type: 'object', properties: { [field]: { type } }, required: [field] },
  },
});
const SAMPLING = {
  method: 'sampling/createMessage',
  params: { messages: [{ role: 'user', content: { type: 'text', text: 'Say something.' } }], maxTokens: 50 },
};
const ROOTS = { method: 'roots/list', params: {} };

/** Each one's questions, round by round. */
const ROUNDS: Record<string, (capabilities: any) => object[]> = {
  test_missing_capability: () => [{ words: SAMPLING }],
  test_input_required_result_elicitation: () => [{ user_name: form('name') }],
  test_input_required_result_sampling: () => [{ capital_question: SAMPLING }],
  test_input_required_result_list_roots: () => [{ client_roots: ROOTS }],
  test_input_required_result_request_state: () => [{ confirm: form('ok', 'boolean') }],
  test_input_required_result_tampered_state: () => [{ confirm: form('ok', 'boolean') }],
  test_input_required_result_multiple_inputs: () => [
    { user_name: form('name'), greeting: SAMPLING, client_roots: ROOTS },
  ],
  test_input_required_result_multi_round: () => [{ step1: form('name') }, { step2: form('color') }],
  test_input_required_result_capabilities: ({ elicitation }) => [
    { any: elicitation ? form('name') : SAMPLING },
  ],
};
const PROMPT = 'test_input_required_result_prompt';

function converse(
  rounds: object[],
  { requestState, inputResponses = {} }: any,
  finish: (text: string) => object,
) {
  const at = Number(requestState ?? 0);
  const next = requestState && Object.keys(rounds[at]!).every((key) => inputResponses[key]) ? at + 1 : at;
  if (next === rounds.length) return finish(`state-ok ${JSON.stringify(inputResponses)}`);
  return { resultType: 'input_required', inputRequests: rounds[next], requestState: String(next) };
}

const METHODS: Record<string, (params: any) => object> = {
  'server/discover': () => ({ supportedVersions: ['2026-07-28'], capabilities: { tools: {}, prompts: {} } }),
  'tools/list': () => ({
    tools: Object.keys(ROUNDS).map((name) => ({ name, description: name, inputSchema: { type: 'object' } })),
  }),
  'prompts/list': () => ({ prompts: [{ name: PROMPT, description: PROMPT }] }),
  'tools/call': (params) =>
    converse(
      ROUNDS[params.name]!(params._meta['io.modelcontextprotocol/clientCapabilities']),
      params,
      (text) => ({
        content: [{ type: 'text', text }],
      }),
    ),
  'prompts/get': (params) =>
    converse([{ user_context: form('context') }], params, (text) => ({
      messages: [{ role: 'user', content: { type: 'text', text } }],
    })),
};

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const result = METHODS[method]?.(params);
  const answer = result
    ? { result: { resultType: 'complete', ttlMs: 0, cacheScope: 'private', ...result } }
    : { error: { code: -32601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
