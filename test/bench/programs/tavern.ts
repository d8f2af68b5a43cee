// What the tables that run real SillyTavern share.
import { existsSync } from 'node:fs';
import { packagePath } from '../../../src/base/package.js';
import type { startChatStage } from '../../browser/support/chat-stage.js';
import type { Line, Run } from '../table.js';

export type ChatStage = Awaited<ReturnType<typeof startChatStage>>;

/** SillyTavern ignores "Send" while it still saves the last turn, although it looks idle. */
export const SAVING_MS = 1000;

export const contextOf = (tokens: number) => ({ max_context_unlocked: true, openai_max_context: tokens });

export const inTavern = (row: (run: Run) => Promise<Line[]>) => async (run: Run) =>
  existsSync(packagePath('test/browser/node_modules/sillytavern'))
    ? row(run)
    : [{ cells: ['Not measured: run `npm ci` in test/browser to install SillyTavern'] }];

export const countTokens = ({ tab }: ChatStage, text: string): Promise<number> =>
  tab.inTavern(({ getTokenCountAsync }, text) => getTokenCountAsync(text), text);

export const LOOK_UP = {
  name: 'look_up',
  description: 'Looks something up.',
  parameters: { type: 'object', properties: { query: { type: 'string' } } },
  result:
    'The old mill stands by the river, two miles north of the village. Its wheel has been broken since the flood, ' +
    'and the miller has left for the city with his wife, two sons and a cart.',
};

/** Has `LOOK_UP` run in the hub and this extension's loop, or in the page and SillyTavern's own. */
export async function chooseLoop(stage: ChatStage, loop: 'hub' | 'SillyTavern') {
  await stage.store({ preferences: { mode: loop === 'hub' ? 'auto' : 'off' } });
  await stage.tab.inTavern(
    (context, { tool, isOwn }) =>
      isOwn
        ? context.registerFunctionTool({ ...tool, action: () => tool.result, formatMessage: () => '' })
        : context.unregisterFunctionTool(tool.name),
    { tool: LOOK_UP, isOwn: loop === 'SillyTavern' },
  );
}

export const provideLookUp = (stage: ChatStage) =>
  stage.provideAllowed(LOOK_UP.name, () => LOOK_UP.result, {
    description: LOOK_UP.description,
    schema: LOOK_UP.parameters,
  });

/** About 110 tokens with its question, and no word that would bring in Seraphina's lore. */
export const storyOf = (turn: number) =>
  `${'She walks on through the valley, and listens to the wind in the old barns. '.repeat(5)}The path bends, and a light shows ahead of her. Reply ${turn}.`;
