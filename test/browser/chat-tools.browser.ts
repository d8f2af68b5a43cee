import t from 'tap';
import { containing, fits } from '../support/fits.js';
import { eventually } from '../support/wait.js';
import { startChatStage } from './support/chat-stage.js';

const stage = await startChatStage(t);
const { tab, page, model, provider, provide, provideAllowed, converse, dialog, toast, store } = stage;
const choose = (name: string) => dialog.getByRole('button', { name }).click();
const switchOff = (...off: string[]) => store({ global: { on: [], off } });

const received: unknown[] = [];
const schema = {
  type: 'object',
  properties: { sides: { type: 'integer' }, label: { type: 'string' } },
  additionalProperties: false,
};
await provideAllowed('roll', (args) => (received.push(args), 'You rolled 4'), { schema });
await provideAllowed('3d.view', () => 'a view');
t.beforeEach(() => stage.newChat());

for (const stream_openai of [false, true]) {
  await t.test(`tools reach the model and run, ${stream_openai ? '' : 'not '}streamed`, async (t) => {
    await tab.setCompletionSettings({ stream_openai });
    await converse(
      'Roll',
      () => [{ name: 'roll', args: { sides: '6', label: '7' } }, { name: model.offeredTools[0]! }],
      [
        { name: 'roll', args: { sides: 'many' } },
        { name: 'roll', args: '{"sides": ' },
      ],
    );
    t.equal(model.lastRequest.stream, stream_openai);
    fits(t, model.offeredTools, [/^_3d_view_\w+$/, /^roll$/]);
    t.notMatch(JSON.stringify(model.lastRequest.tools), 'additionalProperties');
    t.strictSame(received.splice(0), [{ sides: 6, label: '7' }]);
    t.strictSame(model.toolResults.slice(0, 2), ['You rolled 4', 'a view']);
    fits(t, model.toolResults.slice(2), [/sides.*integer/, /not valid JSON/]);
    const lastCalls = model.lastRequest.messages.findLast((message: any) => message.tool_calls).tool_calls;
    t.equal(lastCalls[1].function.arguments, '{}', 'broken JSON stays out of the history');
  });
}

await t.test('a tool that is off is not sent and does not run', async (t) => {
  await switchOff('roll');
  await converse('Roll', { name: 'roll' });
  t.notOk(model.offeredTools.includes('roll'));
  fits(t, model.toolResults, [/switched off/]);
  t.strictSame(received, []);

  await store({ installId: 'mine' });
  const markChat = (isOwn: boolean) =>
    tab.inTavern(({ chatMetadata }, isOwn) => {
      chatMetadata.mcpHub = {
        version: 1,
        installId: isOwn ? 'mine' : 'elsewhere',
        on: ['roll'],
        off: ['3d.view'],
      };
    }, isOwn);
  await markChat(false);
  await converse('An imported chat');
  t.strictSame(model.offeredTools, [], 'an imported chat switches off, never on');
  await markChat(true);
  await converse('My chat');
  t.strictSame(model.offeredTools, ['roll']);
  await switchOff();
});

await t.test('approval: deny, once, always, and again after a change', async (t) => {
  let runs = 0;
  const execute = () => `run ${++runs}`;
  await provide('ask', execute, { description: '<img src=x onerror="window.ran=1">' });
  const answered = async (answer: () => Promise<unknown>) => {
    await Promise.all([converse('Go', { name: 'ask', args: { note: '<b>hi</b>' } }), answer()]);
    return model.toolResults.at(-1);
  };
  const denied = await answered(async () => {
    t.match(await dialog.innerText(), /Allow ask to run\?[^]*<img src=x[^]*"note": "<b>hi<\/b>"/);
    t.equal(await dialog.locator('img, b').count(), 0);
    await choose('Deny');
  });
  t.match(denied, /denied/);

  // Escape is SillyTavern's key for Stop.
  model.script({ name: 'ask' });
  await tab.startTurn('Go');
  await dialog.waitFor();
  await page.keyboard.press('Escape');
  await dialog.waitFor({ state: 'detached' });
  await stage.untilTurnEnds();
  t.equal(model.requests.length, 1);

  t.equal(await answered(() => choose('Allow once')), 'run 1');
  t.equal(await answered(() => choose('Always allow')), 'run 2');
  t.equal(await answered(async () => {}), 'run 3');
  await provide('ask', execute, { description: 'Now it does more' });
  const changed = await answered(() =>
    dialog
      .getByText('has changed')
      .waitFor()
      .then(() => choose('Deny')),
  );
  t.match(changed, /denied/);
  await provider.request('unregister_tool', { name: 'ask' });
});

await t.test('a double click does not allow the next call too', async (t) => {
  let runs = 0;
  await provide('ask', () => `run ${++runs}`);
  const turn = converse(
    'Go',
    [1, 2].map((call) => ({ name: 'ask', args: { call } })),
  );
  await dialog.getByRole('button', { name: 'Allow once' }).hover();
  for (const clickCount of [1, 2]) {
    await dialog.getByText(`"call": ${clickCount}`).waitFor();
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
  }
  await choose('Deny');
  await turn;
  fits(t, model.toolResults.slice(-2), ['run 1', /denied/]);
  await provider.request('unregister_tool', { name: 'ask' });
});

await t.test('the last round is explained to the user and the model', async (t) => {
  await converse('Loop', ...Array.from({ length: 5 }, () => ({ name: 'roll' })));
  fits(t, await toast('all 5 rounds').innerText(), containing('Tool Call Recurse Limit'));
  t.match(model.toolResults.at(-1), /No more tools/);
  await converse('Next');
  t.equal(model.toolResults.at(-1), 'You rolled 4');
});

await t.test("another extension's tools run in the same reply, and keep their names", async (t) => {
  await tab.inTavern((context) => {
    const parameters = { type: 'object', properties: { sides: { type: 'integer' } } };
    context.registerFunctionTool({ name: 'roll', parameters, action: (args: object) => args });
  });
  await converse('Roll', [{ name: 'roll', args: { sides: '6' } }, { name: 'hub_roll' }]);
  t.strictSame(model.toolResults, ['{"sides":6}', 'You rolled 4']);
  t.equal((await stage.messages()).length, 3);

  await stage.connect('taught', true);
  await converse('Function calling is off', { name: 'roll' });
  t.equal(model.toolResults.at(-1), 'You rolled 4');
  await stage.connect('native', true);

  await switchOff('roll', '3d.view');
  await converse("SillyTavern's own loop", { name: 'roll' });
  t.strictSame(model.offeredTools, ['roll']);
  t.equal(await page.locator('#chat .toolCall').count(), 1, 'with no tool of the hub on, nothing is changed');
  await tab.inTavern((context) => context.unregisterFunctionTool('roll'));
  await switchOff();
});

await t.test('of 1,000 tools, each can be found and called in a small context', async (t) => {
  const crowd = await stage.hub.member([]);
  const names = Array.from({ length: 1000 }, (_, index) => `tool_${1000 + index}`);
  const description = 'Looks up one kind of thing and tells what it found there.';
  const replies = await Promise.all(names.map((name) => crowd.provide(name, undefined, { description })));
  await stage.untilKnown('tool_1999', replies.at(-1)!.data.revision);
  await provideAllowed('weather', () => 'Rain', { description: '查询天气预报' });

  await converse('A small context', { name: 'find_tools', args: { query: '天气' } }, { name: 'weather' });
  const offered = model.requests.map(({ tools }) => tools.map((tool: any) => tool.function.name));
  t.strictSame(
    offered.map((list) => list.includes('weather')),
    [false, true, true],
  );
  t.ok(offered.every((list) => list.length < 128) && stage.wasAsked('A small context'));
  fits(t, model.toolResults, [/weather/, 'Rain']);
  crowd.socket.close();
  await provider.request('unregister_tool', { name: 'weather' });
  await eventually(() => tab.inTavern(({ ToolManager }) => ToolManager.tools.length === 2));
});

await t.test('a renamed character keeps their tool set', async (t) => {
  const avatar = await tab.inTavern(({ characters, characterId }) => characters[characterId].avatar);
  await store({ characters: { [avatar]: { on: [], off: ['roll'] } } });
  await stage.script('/rename-char chats=false Sera');
  await converse('Renamed');
  fits(t, model.offeredTools, { length: 1, 0: /^_3d_view/ });
});

await t.test('in a group, each speaker has their own tools', async (t) => {
  const [, second] = await stage.openGroup('Bram');
  await store({ characters: { [second!]: { on: [], off: ['roll'] } } });
  await converse('Both roll', { name: 'roll' }, 'First done', { name: 'roll' });
  const hadRoll = model.requests.map(({ tools }) => tools.some((tool: any) => tool.function.name === 'roll'));
  t.strictSame(hadRoll, [true, true, false, false]);
  fits(t, model.toolResults, [/switched off/]);
  t.strictSame(tab.errors, []);
});
