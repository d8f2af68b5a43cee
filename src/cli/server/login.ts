import { createInterface } from 'node:readline';
import { locateHome } from '../../config/home.js';
import { openUrl } from '../../platform/open-url.js';
import { signIn } from '../../sources/mcp/oauth/sign-in.js';
import { escapeToOneLine } from '../../text/escape-controls.js';
import { HubNotRunning } from '../connect.js';
import type { LocalOptions } from '../options.js';
import { print } from '../output.js';
import { configuredServer, reportWithoutHub } from './configured.js';
import { finishWith, restartInHub } from './manage.js';
import { printReport } from './report.js';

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
