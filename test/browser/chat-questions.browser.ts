// The rest of MCP from a chat, with the real server-everything: questions, instructions, links, prompts and tasks.
import t from 'tap';
import { exact } from '../../src/extension/sillytavern/inert.js';
import { fits } from '../support/fits.js';
import { eventually } from '../support/wait.js';
import { startChatStage } from './support/chat-stage.js';
import { promptOf, type Turn } from './support/model.js';
import { EVERYTHING_SERVER, openTool, press, shows } from './support/panel.js';

const stage = await startChatStage(t, { hub: { config: { mcpServers: { demo: EVERYTHING_SERVER } } } });
const { tab, page, model, provider, script, converse, dialog, store } = stage;
const form = page.locator('.mcp-hub-call .mcp-hub-question');
const popup = page.locator('dialog[open] .mcp-hub-question');
const demo = (name: string, args?: object) => ({ name: `demo__${name}`, args });
const lastCalls = (): Promise<any[]> =>
  tab.inTavern(({ chat }) => chat.at(-1).extra.mcpHub.rounds.flatMap(({ calls }: any) => calls));

let turns = 0;
/** Starts a turn, and returns a function that waits for its end and gives the last result that the model read. */
async function begin(...replies: Turn[]) {
  const closing = `Ending ${++turns}.`;
  model.script(...replies, closing);
  await tab.startTurn('Go on');
  return async () => (await tab.untilReply(closing), model.toolResults.at(-1)!);
}

/** Waits for a call of the tool "ask", and has it ask. Returns a function that ends it with the answer. */
async function ask(params: object) {
  const { executionId } = (await provider.next('execute_tool')).data;
  provider.send('input_request', { executionId, inputId: '1', method: 'elicitation/create', params });
  return async () => {
    const { result } = (await provider.next('input_response')).data;
    provider.send('tool_execution_completed', { executionId, result });
    return result;
  };
}
const asking = (properties: object) => ({
  message: 'Well?',
  requestedSchema: { type: 'object', properties },
});
const DOORS = asking({ door: { type: 'string', enum: ['Left', 'Right'] } });

await stage.provideAllowed('ask');
await eventually(async () => (await script('/mcp-tools')).includes('demo__echo'));
await tab.setCompletionSettings({ max_context_unlocked: true, openai_max_context: 32_000 });
const allowing = script('/mcp-call demo__echo message=hello');
await press(dialog, 'Allow all tools of demo');
await allowing;
t.beforeEach(() => stage.newChat());

await t.test("a provider's choice is one press, also where its cards are hidden", async (t) => {
  await stage.connect('text', true);
  await store({ preferences: { cardsHidden: ['ask'] } });
  const end = await begin({ name: 'ask' });
  await page.focus('#send_textarea');
  const message = '<img src=x onerror="window.ran=1"> {{user}} **which**?';
  const answered = await ask({ ...DOORS, message });
  await shows(form, 'ask (Connected programs) asks');
  await shows(form, message);
  t.equal(await page.evaluate('document.activeElement.id'), 'send_textarea');
  await press(form, 'Right');
  t.strictSame(await answered(), { action: 'accept', content: { door: 'Right' } });
  t.match(await end(), /Right/);
  t.equal(await page.locator('.mcp-hub-call').count(), 0);
  await store({ preferences: {} });
  await stage.connect('native', false);
});

await t.test('typing outlasts a redrawing and reaches no hotkey, and Stop closes the form', async (t) => {
  await begin({ name: 'ask' });
  await ask(asking({ name: { type: 'string', minLength: 20 } }));
  await page.evaluate(`document.addEventListener('keydown', () => (window.heardKey = true))`);
  await form.getByLabel('name').click();
  await page.keyboard.type('Sra');
  for (const key of ['ArrowLeft', 'ArrowLeft']) await page.keyboard.press(key);
  await tab.inTavern(({ chat, updateMessageBlock }) => updateMessageBlock(chat.length - 1, chat.at(-1)));
  await page.keyboard.type('e\n');
  await shows(form, 'Use at least 20 characters.');
  t.equal(await form.getByLabel('name').inputValue(), 'Sera');
  t.equal(await page.evaluate('window.heardKey'), undefined);
  await page.click('#mes_stop');
  await form.waitFor({ state: 'detached' });
  await stage.untilTurnEnds();
  fits(t, await lastCalls(), [{ status: 'stopped' }]);
  await provider.next('cancel_execution');
  await provider.takeAll();
});

await t.test('a form closes when its call ends', async (t) => {
  const end = await begin({ name: 'ask' });
  const { executionId } = (await provider.next('execute_tool')).data;
  const put = (inputId: string) =>
    provider.send('input_request', { executionId, inputId, method: 'elicitation/create', params: DOORS });
  put('withdrawn');
  await form.waitFor();
  provider.send('input_cancelled', { executionId, inputId: 'withdrawn' });
  await form.waitFor({ state: 'detached' });
  put('outlived');
  await form.waitFor();
  provider.send('tool_execution_completed', { executionId, result: 'Too late' });
  t.equal(await end(), 'Too late');
  t.equal(await form.count(), 0);
  await provider.takeAll();
});

await t.test('a script and the panel ask in a popup', async (t) => {
  const piped = script('/mcp-call ask');
  let answered = await ask({
    message: 'Well?',
    requestedSchema: { properties: { it: { type: 'object' } }, required: ['it'] },
  });
  await shows(popup, 'This cannot be answered here');
  t.strictSame(await popup.getByRole('button').allTextContents(), ['Decline']);
  await page.keyboard.press('Escape');
  t.strictSame(await answered(), { action: 'cancel' });
  t.match(await piped, /cancel/);

  await tab.openPanel();
  await tab.panel.getByLabel('Search tools').fill('ask');
  await press(await openTool(tab.panel, 'ask'), 'Run');
  answered = await ask(DOORS);
  await press(popup, 'Left');
  fits(t, await answered(), { content: { door: 'Left' } });
  await popup.waitFor({ state: 'detached' });
  await tab.showExtensions(false);
});

await t.test("a server's form has its defaults, choices and checks", async (t) => {
  await stage.connect('taught', true);
  const end = await begin(demo('trigger-elicitation-request'));
  await shows(form, 'demo asks');
  await form.getByLabel('Integer').fill('101');
  await press(form, 'Answer');
  await shows(form, 'Fill this in.');
  await shows(form, 'Enter 100 or less.');
  await form.getByLabel('Integer').fill('7');
  await form.getByLabel('String', { exact: true }).fill('Sera');
  for (const name of ['Yes', 'Green Lantern', 'Birds']) await press(form, name);
  await form.getByLabel('Trout').check();
  await press(form, 'Answer');
  t.strictSame(JSON.parse((await end()).split('Raw result: ')[1]!).content, {
    name: 'Sera',
    check: true,
    firstLine: 'It was a dark and stormy night.',
    integer: 7,
    number: 3.14,
    untitledSingleSelectEnum: 'Monica',
    untitledMultipleSelectEnum: ['Guitar'],
    titledSingleSelectEnum: 'hero-2',
    titledMultipleSelectEnum: ['fish-1', 'fish-3'],
    legacyTitledEnum: 'pet-3',
  });
  await stage.connect('native', false);
});

await t.test('a page is opened only on consent', async (t) => {
  const url = `${model.url}/models`;
  const call = demo('trigger-url-elicitation', { url });
  const end = await begin(call, call);
  t.equal(await form.locator('.mcp-hub-host').textContent(), new URL(url).host);
  await shows(form, url);
  await press(form, 'Decline');
  await page.locator('.mcp-hub-call[data-status=done]').waitFor();
  t.equal(page.context().pages().length, 1);
  const [opened] = await Promise.all([page.context().waitForEvent('page'), press(form, 'Open the page')]);
  await opened.waitForURL(url);
  t.equal(await opened.evaluate('window.opener'), null);
  await opened.close();
  t.match(await end(), /User completed/);
  t.match(model.toolResults[0], /User declined/);
});

await t.test("a server's instructions come with its tools", async (t) => {
  const quoted = /The server "demo" says this of its own tools.*\n> # Everything Server/;
  await converse('Hello');
  t.ok(model.offeredTools.includes('demo__echo'));
  t.match(model.prompt, quoted);

  await tab.setCompletionSettings({ openai_max_context: 8000 });
  await converse('Look', { name: 'find_tools', args: { query: 'demo__echo' } });
  t.notMatch(promptOf(model.requests[0]), quoted);
  t.match(model.toolResults[0], quoted);
  await tab.setCompletionSettings({ openai_max_context: 32_000 });
});

await t.test('without native calls too, a search teaches its tools and warms their server', async (t) => {
  await stage.connect('text', true);
  await page.evaluate(`{
    const { send } = WebSocket.prototype;
    globalThis.sentToHub = [];
    WebSocket.prototype.send = function (text) { sentToHub.push(JSON.parse(text).type); send.call(this, text); };
  }`);
  await converse(
    'Add',
    { name: 'find_tools', args: { query: 'sum of two numbers' } },
    { name: 'get-sum', args: { a: 2, b: 3 } },
  );
  t.notMatch(promptOf(model.requests[0]), /demo__get-sum \{/);
  fits(t, model.toolResults, [/demo__get-sum \{/, /is 5/]);
  const sent = await page.evaluate<string[]>('sentToHub');
  t.strictSame(
    sent.filter((type) => type !== 'get_status'),
    ['warm_server', 'execute_tool'],
  );
  await stage.connect('native', false);
});

await t.test('the model reads what a result links to, and nothing else', async (t) => {
  const link = (number: number) => ({
    name: 'read_link',
    args: { uri: `demo://resource/dynamic/text/${number}` },
  });
  await converse('Read', demo('get-resource-links', { count: 2 }), [link(2), link(4)]);
  t.strictSame(
    model.requests.map((request) => JSON.stringify(request.tools).includes('read_link')),
    [false, true, true],
  );
  fits(t, await lastCalls(), [{ status: 'done' }, { result: /^Resource 2/ }, { status: 'failed' }]);
  await converse('Once more', link(2));
  fits(t, await lastCalls(), [{ result: /^Resource 2/ }]);

  // As in a chat that someone else has written.
  await tab.inTavern(
    ({ chat }, uri) => chat.at(-3).extra.mcpHub.rounds[0].calls[0].links.push(uri),
    link(4).args.uri,
  );
  const end = await begin(link(4), link(4));
  await shows(dialog, link(4).args.uri);
  await press(dialog, 'Deny');
  await page.locator('.last_mes .mcp-hub-call[data-status=denied]').waitFor();
  await eventually(async () => (await lastCalls()).length === 2);
  await press(dialog, 'Allow once');
  t.match(await end(), /^Resource 4/);

  await stage.newChat();
  await converse('Link', demo('get-resource-links', { count: 2 }));
  await store({ global: { on: [], off: ['demo__get-resource-links'] } });
  await converse('Off', link(2));
  t.notOk(model.offeredTools.includes('read_link'));
  fits(t, await lastCalls(), [{ status: 'failed' }]);
  await store({ global: { on: [], off: [] } });
});

await t.test('/mcp-prompt lists and runs prompts', async (t) => {
  t.match(await script('/mcp-prompt'), /"name":"demo__args-prompt"/);
  t.match(
    await script('/pass New York | /mcp-prompt demo__args-prompt city={{pipe}}'),
    /weather in New York\?/,
  );
  const piped = await script('/mcp-prompt demo__args-prompt {"city": "<b>", "state": 12345678901234567890}');
  t.notMatch(piped, /<b>/);
  t.match(exact(piped), /<b>, 12345678901234567890/);
  t.match(
    await script('/mcp-prompt prompt=demo__resource-prompt resourceType=Text resourceId=1'),
    /Resource 1:/,
  );
});

await t.test('every other tool that needs neither roots nor sampling works, a task among them', async (t) => {
  const calls = [
    demo('simulate-research-query', { topic: 'python', ambiguous: true }),
    demo('echo', { message: 'hello' }),
    demo('get-annotated-message', { messageType: 'success' }),
    demo('get-env'),
    demo('get-resource-reference'),
    demo('get-structured-content', { location: 'Chicago' }),
    demo('get-sum', { a: 1, b: 2 }),
    demo('get-tiny-image'),
    demo('gzip-file-as-resource', { data: 'data:text/plain,hello' }),
    demo('toggle-simulated-logging'),
    demo('toggle-subscriber-updates'),
    demo('trigger-long-running-operation', { duration: 0.2, steps: 2 }),
  ];
  const above = ['trigger-elicitation-request', 'trigger-url-elicitation', 'get-resource-links'].map((name) =>
    demo(name),
  );
  const listed: string[] = JSON.parse(await script('/mcp-tools'));
  t.strictSame(
    listed.filter((name) => /^demo__(?!.*(roots|sampling))/.test(name)).sort(),
    [...calls, ...above].map(({ name }) => name).sort(),
  );
  const end = await begin(calls);
  await form.getByRole('button', { name: /snake/ }).click();
  await end();
  const ran = await lastCalls();
  t.strictSame(
    ran.filter(({ status }) => status !== 'done'),
    [],
  );
  t.equal(ran.length, calls.length);
  t.match(ran[0].result, /Research Report: python \(snake\)/);
});

// SillyTavern throws again what a stopped request ends with.
t.strictSame(
  tab.errors.filter(({ name }) => name !== 'AbortError'),
  [],
);
