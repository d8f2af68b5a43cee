import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from '../../support/hub.js';
import { eventually } from '../../support/wait.js';
import { startStage, type StageOptions } from './stage.js';

/** A stage with function calling on, and a provider whose tools the cases define. */
export async function startChatStage(scope: Scope, options?: StageOptions) {
  const stage = await startStage(scope, options);
  const { hub, tab, page, model } = stage;
  const provider = await hub.member([]);
  await tab.setCompletionSettings({ function_calling: true, stream_openai: false });
  let turns = 0;

  const script = (text: string) => tab.script(text);

  const untilKnown = (name: string, revision: string) =>
    eventually(async () => (await script(`/mcp-tools ${name}`).catch(() => '')).includes(revision));

  /** Registers a tool, and waits until the page has it. Without `execute`, requests wait in the inbox. */
  async function provide(name: string, execute?: (args: any) => unknown, fields: object = {}) {
    const { data } = await provider.provide(name, execute, fields);
    await untilKnown(name, data.revision);
    return data;
  }

  /** As another device would, and then has the page catch up. */
  async function changeFile(name: string, change: (stored: any) => object) {
    const path = join(stage.tavern.userFolder, 'user/files', name);
    const stored = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : { version: 1 };
    writeFileSync(`${path}.new`, JSON.stringify({ ...stored, ...change(stored) }));
    renameSync(`${path}.new`, path);
    await page.evaluate(`dispatchEvent(new Event('focus'))`);
    await script('/mcp-tools');
  }

  return {
    ...stage,
    provider,
    script,
    provide,
    untilKnown,

    provideAllowed: async (...args: Parameters<typeof provide>) => {
      const { name, source, revision } = await provide(...args);
      await changeFile('mcp-hub-approvals.json', ({ approvals = [] }) => ({
        approvals: [...approvals, { name, source, revision }],
      }));
    },

    /** Replaces fields of the extension's settings, such as `global`, `characters` or `preferences`. */
    store: (fields: object) => changeFile('mcp-hub-settings.json', () => fields),

    /** A whole turn: the model gives these replies, then a closing text. */
    converse: async (question: string, ...replies: Parameters<typeof model.script>) => {
      const closing = `Closing ${++turns}.`;
      model.script(...replies, closing);
      await tab.say(question, closing);
    },

    /** Chooses the back end, and waits until SillyTavern has connected to it. */
    async connect(kind: 'native' | 'taught' | 'text', isStreamed: boolean) {
      await tab.setCompletionSettings({ function_calling: kind === 'native', stream_openai: isStreamed });
      const api = kind === 'text' ? 'textgenerationwebui' : 'openai';
      const current = await tab.inTavern((context, streaming) => {
        context.textCompletionSettings.streaming = streaming;
        return context.mainApi;
      }, isStreamed);
      if (current !== api) await script(`/api quiet=true ${kind === 'text' ? 'generic' : 'custom'}`);
      await eventually(() => tab.inTavern(({ onlineStatus }) => onlineStatus !== 'no_connection'));
    },

    /** The story of each message. */
    messages: (): Promise<string[]> => tab.inTavern(({ chat }) => chat.map(({ mes }: any) => mes)),

    /** The last message from top to bottom: its paragraphs, and each card as "name status". */
    layout: (): Promise<string[]> =>
      page
        .locator('#chat .last_mes .mes_text :is(p, .mcp-hub-call)')
        .evaluateAll((elements) =>
          elements.map((element) =>
            element.matches('p')
              ? element.textContent
              : `${element.querySelector('b')!.textContent} ${element.dataset.status}`,
          ),
        ),

    newChat: async () => {
      await script('/newchat');
      await tab.clearToasts();
    },

    /** Opens a group of Seraphina and a new character, who speak in that order. */
    openGroup: (name: string) =>
      tab.inTavern(async (context, name) => {
        const post = (url: string, body: object) =>
          fetch(url, { method: 'POST', headers: context.getRequestHeaders(), body: JSON.stringify(body) });
        const avatar = await (await post('/api/characters/create', { ch_name: name })).text();
        const members = [context.characters[context.characterId].avatar, avatar];
        const group = await (await post('/api/groups/create', { members, activation_strategy: 1 })).json();
        await context.getCharacters();
        const path = '/scripts/group-chats.js';
        await (await import(path)).openGroupById(group.id);
        return members;
      }, name),

    /** By SillyTavern's own flags, which outlast the Stop button. */
    untilTurnEnds: async () => {
      await eventually(() => page.evaluate(`import('/script.js').then((tavern) => !tavern.isGenerating())`));
      await tab.untilStreamIsOver();
    },
    toast: (text: string | RegExp) => page.locator('.toast', { hasText: text }).first(),
    dialog: page.locator('dialog[open] .mcp-hub-approval'),
    /** Whether the model's last request has this from the user. */
    wasAsked: (text: string): boolean =>
      model.lastRequest.messages?.some(({ role, content }: any) => role === 'user' && content === text) ??
      model.prompt.includes(text),
  };
}
