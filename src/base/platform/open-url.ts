import { spawn } from 'node:child_process';
import type { Environment } from './environment.js';

/** The program and arguments that show a web page. Undefined for any other kind of URL, which could run something. */
export function browserCommand(
  url: string,
  platform: NodeJS.Platform,
  env: Environment,
): string[] | undefined {
  if (!isWebUrl(url)) return undefined;
  const { href } = new URL(url);
  if (env.BROWSER) return [env.BROWSER, href];
  // The usual "start" is part of cmd.exe, which would run what follows a "&".
  if (platform === 'win32') return ['rundll32', 'url.dll,FileProtocolHandler', href];
  if (platform === 'android') return ['termux-open-url', href];
  return [platform === 'darwin' ? 'open' : 'xdg-open', href];
}

export function isWebUrl(url: string): boolean {
  return URL.canParse(url) && ['http:', 'https:'].includes(new URL(url).protocol);
}

/** There may be no browser, so print the URL as well. */
export function openUrl(url: string): void {
  const [program, ...args] = browserCommand(url, process.platform, process.env) ?? [];
  if (program === undefined) return;
  spawn(program, args, { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
