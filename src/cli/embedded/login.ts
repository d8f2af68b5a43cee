import { createInterface } from 'node:readline';
import { openUrl } from '../../base/platform/open-url.js';
import { escapeToOneLine } from '../../base/text/escape-controls.js';
import { locateHome } from '../../home/home.js';
import { signIn } from '../../hub/sources/mcp/oauth/sign-in.js';
import { HubNotRunning } from '../connect.js';
import type { LocalOptions } from '../options.js';
import { print } from '../output.js';
import { configuredServer, reportWithoutHub } from '../server/configured.js';
import { finishWith, restartInHub } from '../server/manage.js';
import { printReport } from '../server/report.js';

function showSignInPage(url: string): void {
  console.error(`Sign in with your browser. If none opens, go to:\n\n  ${escapeToOneLine(url)}\n`);
  console.error('If the browser then cannot load a page (in Docker, or over SSH), paste its address here.');
  console.error('Waiting for you. Ctrl+C gives up.');
  openUrl(url);
}

export async function login(name: string, options: LocalOptions): Promise<void> {
  const home = locateHome(options.home);
  const entry = configuredServer(home, name);
  const pasted = createInterface({ input: process.stdin });
  await signIn(entry, home, { onUrl: showSignInPage, pasted }).finally(() => pasted.close());
  if (!options.json) print(`Signed in to "${name}".`);
  try {
    if (!entry.disabled) return finishWith(await restartInHub(name, options), options);
  } catch (error) {
    if (!(error instanceof HubNotRunning)) throw error;
  }
  printReport(reportWithoutHub(entry, home), options);
}
