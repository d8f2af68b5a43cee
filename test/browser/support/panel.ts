import type { Locator } from 'playwright-core';
import { packagePath } from '../../../src/base/package.js';

export const EVERYTHING_SERVER = {
  command: process.execPath,
  args: [packagePath('node_modules/@modelcontextprotocol/server-everything/dist/index.js')],
};

export const press = (within: Locator, name: string) =>
  within.getByRole('button', { name, exact: true }).click();

/** Waits until the text can be seen. */
export const shows = (within: Locator, text: string | RegExp) =>
  within.getByText(text).filter({ visible: true }).first().waitFor();

/** Waits until the text is nowhere to be seen. */
export const stopsShowing = (within: Locator, text: string | RegExp) =>
  within.getByText(text).filter({ visible: true }).first().waitFor({ state: 'detached' });

/** Opens a `details` element, and returns it. */
export async function expand(details: Locator): Promise<Locator> {
  if ((await details.getAttribute('open')) === null) await details.locator('> summary').click();
  return details;
}

export const openSection = (panel: Locator, title: string) =>
  expand(panel.locator(`.mcp-hub-section:has(> summary :text-is("${title}"))`));

export const openTool = (panel: Locator, name: string) =>
  expand(panel.locator(`[data-tool="${name}"] > details`));
