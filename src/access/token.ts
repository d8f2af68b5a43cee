import { randomBytes } from 'node:crypto';
import type { Home } from '../config/home.js';
import { HubError } from '../core/failure.js';
import { Signal } from '../core/signal.js';
import { readText, writePrivateFile } from '../files/private-file.js';
import { isSameSecret } from './secrets.js';

function checked(token: string | undefined, where: string, remedy: string): string | undefined {
  if (!token) return undefined;
  if (/^[A-Za-z0-9_-]+$/.test(token)) return token;
  throw new HubError(
    'INVALID_CONFIG',
    `The token in ${where} may hold only letters, digits, "_" and "-". ${remedy}`,
  );
}

export function tokenFromVariable(): string | undefined {
  return checked(process.env.MCP_HUB_TOKEN?.trim(), 'MCP_HUB_TOKEN', 'Correct that variable, or unset it.');
}

export function readToken(home: Home): string | undefined {
  const remedy = 'Run "mcp-hub token --rotate" to make a new one.';
  return tokenFromVariable() ?? checked(readText(home.token)?.trim(), home.token, remedy);
}

export function writeNewToken(home: Home): string {
  // Hexadecimal, so that it never starts with "-" and one double click selects it.
  const token = randomBytes(32).toString('hex');
  writePrivateFile(home.token, `${token}\n`);
  return token;
}

/** The running hub's token. It follows the file, so that rotating needs no restart. */
export class Token {
  readonly rotated: Signal = new Signal();
  private current: string;

  constructor(private readonly home: Home) {
    this.current = readToken(home) ?? writeNewToken(home);
  }

  get value(): string {
    return this.current;
  }

  matches(offered: string): boolean {
    if (isSameSecret(offered, this.current)) return true;
    // A client may hold a new token before the file watcher has noticed it.
    this.refresh();
    return isSameSecret(offered, this.current);
  }

  refresh(): void {
    let stored: string | undefined;
    try {
      stored = readToken(this.home);
    } catch {
      // A half-saved file must not lock everyone out. The next start reports a lasting fault.
    }
    if (stored === undefined || stored === this.current) return;
    this.current = stored;
    this.rotated.emit();
  }
}
