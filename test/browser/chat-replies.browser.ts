// One reply is one message, whatever the user does to it.
import t from 'tap';
import { fits } from '../support/fits.js';
import { eventually } from '../support/wait.js';
import { startChatStage } from './support/chat-stage.js';
import { promptOf, type Turn } from './support/model.js';

const stage = await startChatStage(t);
const { tab, page, model, provider, provideAllowed, converse, script, toast, messages, layout } = stage;
const openChat = (id: string) => tab.inTavern((context, id) => context.openCharacterChat(id), id);
const chatId = (): Promise<string> => tab.inTavern(({ chatId }) => chatId);
const roll = (story: string) => ({ story, calls: [{ name: 'roll' }] });
const untilDone = async () => {
  await stage.untilTurnEnds();
  await eventually(() => tab.inTavern(({ swipe }) => swipe.state() === 'none'));
};

/** Starts a generation by a press, and waits for its end. */
async function press(selector: string, ...turns: Turn[]) {
  model.script(...turns);
  await page.evaluate(`document.querySelector('${selector}').click()`);
  await eventually(() => model.requests.length >= turns.length);
  await untilDone();
}

async function stop() {
  await page.click('#mes_stop');
  await untilDone();
}

let rolls = 0;
await provideAllowed('slow');
await provideAllowed('roll', () => `You rolled ${++rolls}`);
await tab.inTavern(({ eventSource, eventTypes, chat }) => {
  const heard: string[] = ((globalThis as any).heard = []);
  eventSource.on(eventTypes.MESSAGE_RECEIVED, (index: number) => heard.push(chat[index].mes));
});
const heard = () => page.evaluate<string[]>('heard.splice(0)');
t.beforeEach(async () => {
  rolls = 0;
  await stage.newChat();
  await heard();
});

const SETUPS = [
  ['native', true],
  ['native', false],
  ['text', true],
  ['text', false],
  ['taught', true],
] as const;

for (const [kind, isStreamed] of SETUPS) {
  const setup = `${kind}, ${isStreamed ? '' : 'not '}streamed`;

  await t.test(`send, swipe, regenerate and continue: ${setup}`, async (t) => {
    await stage.connect(kind, isStreamed);
    model.script(roll('She swings.'), { name: 'roll' }, 'A hit.');
    await tab.say('Attack', 'A hit.');
    await untilDone();
    const first = ['She swings.', 'roll done', 'roll done', 'A hit.'];
    t.strictSame((await messages()).slice(1), ['Attack', 'She swings.\n\nA hit.']);
    t.strictSame(await heard(), ['She swings.\n\nA hit.']);
    t.strictSame(await layout(), first);
    t.strictSame(model.toolResults, ['You rolled 1', 'You rolled 2']);
    const prompts = model.requests.map(promptOf);
    t.ok(prompts[1]!.startsWith(prompts[0]!) && prompts[2]!.startsWith(prompts[1]!), 'a prompt only grows');

    await press('.last_mes .swipe_right', roll('She lunges.'), 'A miss.');
    t.strictSame(await layout(), ['She lunges.', 'roll done', 'A miss.']);
    t.strictSame(model.toolResults, ['You rolled 3']);
    await press('.last_mes .swipe_right', 'She waits.');
    t.strictSame(await layout(), ['She waits.']);
    await press('.last_mes .swipe_left');
    await press('.last_mes .swipe_left');
    t.strictSame(await layout(), first);
    const swipes = await tab.inTavern(({ chat }) => chat.at(-1).swipes);
    t.strictSame(swipes, ['She swings.\n\nA hit.', 'She lunges.\n\nA miss.', 'She waits.']);

    await press('#option_continue', roll(' Again!'), 'It falls.');
    fits(t, await layout(), [...first.slice(0, -1), /^A hit. +Again!$/, 'roll done', 'It falls.']);
    t.strictSame(model.toolResults, ['You rolled 1', 'You rolled 2', 'You rolled 4']);

    await press('#option_regenerate', roll('She parries.'), 'Sparks.');
    t.strictSame((await messages()).slice(1), ['Attack', 'She parries.\n\nSparks.']);
    await converse('And now?');
    t.strictSame(model.toolResults, ['You rolled 5']);
    t.match(model.prompt, /Attack[^]*She parries\.[^]*You rolled 5[^]*Sparks\.[^]*And now\?/);
  });

  if (kind === 'taught') continue;

  await t.test(`Stop and errors keep what ran: ${setup}`, async (t) => {
    await converse('Attack');
    await untilDone();
    model.script({ story: 'She digs.', calls: [{ name: 'roll' }, { name: 'slow' }, { name: 'roll' }] });
    await page.click('.last_mes .swipe_right');
    const { executionId } = (await provider.next('execute_tool')).data;
    provider.send('tool_execution_status', { executionId, message: 'Digging', progress: 2, total: 5 });
    await page.locator('.mcp-hub-call[data-status=running]', { hasText: '2/5 Digging' }).waitFor();
    await stop();
    t.equal((await provider.next('cancel_execution')).data.executionId, executionId);
    const stopped = ['She digs.', 'roll done', 'slow stopped', 'roll stopped'];
    t.strictSame(await layout(), stopped);
    t.equal(model.requests.length, 1);
    fits(t, await tab.inTavern(({ chat }) => chat.at(-1).swipes), [/^Closing/, 'She digs.']);

    await press('#option_continue', 'Gold!');
    fits(t, model.toolResults, ['You rolled 1', /stopped/, /stopped/]);
    fits(t, await layout(), [...stopped, /Gold!/]);

    model.script({ name: 'roll' }, { status: 503, error: 'Overloaded' });
    await tab.startTurn('Again');
    await toast('broke off').waitFor();
    await untilDone();
    t.strictSame(await layout(), ['roll done']);
    await converse('Still there?');
    t.equal(model.toolResults.at(-1), 'You rolled 2');

    const before = (await messages()).length;
    model.script({ status: 503, error: 'Overloaded' });
    await tab.startTurn('Once more');
    await eventually(() => model.requests.length);
    await untilDone();
    t.equal((await messages()).length, before + 1, 'an error before any answer leaves no message');
  });

  if (kind === 'text') continue;

  await t.test(`leaving the chat keeps what ran, and writes nothing elsewhere: ${setup}`, async (t) => {
    const [other, before] = [await chatId(), await messages()];
    await stage.newChat();
    const first = await chatId();
    model.script(roll('She swings.'), { stallAfter: '' });
    await tab.startTurn('Attack');
    await eventually(() => model.requests.length === 2);
    const saved = page.waitForResponse(
      (response) =>
        response.url().endsWith('/chats/save') && response.request().postData()!.includes('You rolled'),
    );
    await openChat(other);
    await Promise.all([untilDone(), saved]);
    t.strictSame(await messages(), before);
    await openChat(first);
    t.strictSame(await layout(), ['She swings.', 'roll done']);
    await openChat(other);
    t.strictSame(await messages(), before);
    await converse('Normal again', { name: 'roll' });
    t.strictSame(model.toolResults, ['You rolled 2']);
  });
}

await t.test('editing, hiding, branching and deleting', async (t) => {
  await stage.connect('native', true);
  model.script(roll('She swings.'), 'A hit.');
  await tab.say('Attack', 'A hit.');
  await page.click('.last_mes .mes_edit');
  t.equal(await page.inputValue('#curEditTextarea'), 'She swings.\n\nA hit.');
  await page.fill('#curEditTextarea', 'With a cry, she attacks.\n\nA hit.\n\nIt bleeds.');
  await page.click('.last_mes .mes_edit_done');
  await page.getByText('It bleeds.').waitFor();
  const edited = ['With a cry, she attacks.', 'roll done', 'A hit.', 'It bleeds.'];
  t.strictSame(await layout(), edited);

  await script('/branch-create 2');
  t.match(await chatId(), /Branch/);
  t.strictSame(await layout(), edited);
  await script('/hide 2');
  await converse('Hidden');
  t.strictSame(model.toolResults, []);
  await script('/unhide 2');
  await converse('Shown');
  t.strictSame(model.toolResults, ['You rolled 1']);
  await script('/cut 2');
  await converse('Deleted');
  t.strictSame(model.toolResults, []);
});

await t.test('a card keeps its place in a much shorter translation', async (t) => {
  model.script(roll('She swings at the troll.'), 'It is a hit.');
  await tab.say('Attack', 'It is a hit.');
  await tab.inTavern(({ chat, updateMessageBlock }) => {
    chat[2].extra.display_text = '她砍向巨魔。\n\n命中了。';
    updateMessageBlock(2, chat[2]);
  });
  t.strictSame(await layout(), ['她砍向巨魔。', 'roll done', '命中了。']);
});

await t.test('Stop while the calls stream in runs none', async (t) => {
  await stage.connect('taught', true);
  model.script({ stallAfter: 'She swings.\n<tool_call>{"name": "roll", "arguments": {}}</tool_call>' });
  await tab.startTurn('Attack');
  await eventually(() =>
    tab.inTavern(({ streamingProcessor }) => streamingProcessor?.result.includes('swings.')),
  );
  await stop();
  t.equal(rolls, 0);
  t.strictSame(await layout(), ['She swings.']);
});

await t.test('impersonation, quiet prompts and several swipes get no tools', async (t) => {
  await stage.connect('native', false);
  model.script();
  await script('/gen Sum up');
  await script('/impersonate await=true');
  await tab.setCompletionSettings({ n: 2 });
  const requests = model.requests;
  await converse('Two at once');
  await tab.setCompletionSettings({ n: 1 });
  t.strictSame(
    [...requests, ...model.requests].map((request) => /roll/.test(JSON.stringify(request))),
    [false, false, false],
  );
});

await t.test("Stop still works after another extension's tool has asked the model", async (t) => {
  await stage.connect('native', false);
  await tab.inTavern(({ registerFunctionTool, generateQuietPrompt }) => {
    const action = () => generateQuietPrompt({ quietPrompt: 'Sum up' });
    registerFunctionTool({ name: 'ask', description: 'Asks.', parameters: { type: 'object' }, action });
  });
  model.script({ name: 'ask' }, 'A summary.', { name: 'slow' });
  await tab.startTurn('Dig');
  await provider.next('execute_tool');
  await stop();
  t.strictSame(await layout(), ['ask done', 'slow stopped']);
  await tab.inTavern(({ unregisterFunctionTool }) => unregisterFunctionTool('ask'));
});

await t.test('a reload in mid-reply keeps the text and the finished calls', async (t) => {
  await stage.connect('native', true);
  // As when the reload cuts them off.
  await page.route('**/api/chats/save', (route) =>
    route.request().postData()!.includes('You rolled') ? route.abort() : route.continue(),
  );
  model.script(roll('She swings.'), { story: 'And digs.', calls: [{ name: 'slow' }] });
  await tab.startTurn('Attack');
  await provider.next('execute_tool');
  page.on('dialog', (dialog) => void dialog.accept());
  await tab.load();
  await page.unroute('**/api/chats/save');
  await tab.selectCharacter();
  t.strictSame(await layout(), ['She swings.', 'roll done', 'And digs.', 'slow stopped']);
  await tab.untilState('connected');
  await page.evaluate('heard = []');
});

await t.test('in a group each speaks once, with their own calls, and Stop ends the turn', async (t) => {
  await stage.connect('native', false);
  await stage.openGroup('Bram');
  const speakers = () => tab.inTavern(({ chat }) => chat.slice(-3).map(({ name }: any) => name));
  await converse('Both roll', roll('Mine.'), 'Done.', roll('And mine.'));
  await untilDone();
  t.strictSame(model.toolResults, ['You rolled 2']);
  await press('#option_regenerate', roll('Mine.'), 'Done.', roll('And mine.'), 'Done too.');
  t.strictSame(await speakers(), ['User', 'Seraphina', 'Bram']);

  model.script({ name: 'slow' });
  await tab.startTurn('Dig');
  await provider.next('execute_tool');
  t.strictSame(model.toolResults, ['You rolled 3']);
  await stop();
  t.equal(model.requests.length, 1);
});
