import { startHub, type HubOptions, type Scope } from '../../support/hub.js';
import { launchBrowser } from './browser.js';
import { startSillyTavern, type TavernOptions } from './sillytavern.js';

export interface StageOptions {
  hub?: HubOptions;
  tavern?: TavernOptions;
  /** Default: true. */
  paired?: boolean;
}

/**
 * A hub at the default address, and SillyTavern with the extension installed and Seraphina's chat open.
 * Function calling is off, as SillyTavern ships. Costly: share one between a file's cases.
 */
export async function startStage(scope: Scope, options: StageOptions = {}) {
  const hub = await startHub(scope, options.hub);
  const tavern = await startSillyTavern(scope, options.tavern);
  const browser = await launchBrowser(scope);
  browser.defaultHubPort = hub.port;
  const tab = await browser.open(tavern.url);
  if (options.paired ?? true) await tab.useToken(hub);
  await tab.installExtension(tavern.repository.url);
  await tab.untilState((options.paired ?? true) ? 'connected' : 'unpaired');
  await tab.showExtensions(false);
  await tab.selectCharacter();
  return { hub, tavern, model: tavern.model, browser, tab, page: tab.page };
}
