import { randomBytes } from 'node:crypto';
import { HubError } from '../protocol/errors.js';
import type { Home } from './home.js';
import { readText, writePrivateFile } from './private-file.js';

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
