import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  OAuthTokens,
} from '@modelcontextprotocol/client';
import { isObject, parseJson } from '../../../../base/json/values.js';
import type { Home } from '../../../../home/home.js';
import { readText, writePrivateFile } from '../../../../home/private-file.js';

const FORMAT_VERSION = 1;

/** All that it takes to use and refresh one sign-in. */
export interface Grant {
  readonly tokens: OAuthTokens;
  /** Without its secret, if that is in config.json. */
  readonly client: OAuthClientInformationMixed;
  readonly issuer: string;
  readonly authorizationServerUrl: string;
  readonly metadata?: AuthorizationServerMetadata | undefined;
  readonly resource?: string | undefined;
}

export interface StoredSignIn {
  readonly grant?: Grant | undefined;
  /** Permissions that were granted, or that the server has since asked for. The next sign-in requests them all. */
  readonly wantedScope?: string | undefined;
}

/** Named for the URL, so that a token never goes to another server that is given the same name. */
function pathOf(home: Home, url: string): string {
  const hash = createHash('sha256').update(new URL(url).href).digest('hex');
  return join(home.folder, 'sign-ins', `${hash.slice(0, 32)}.json`);
}

/** A damaged file counts as no sign-in, which signing in again mends. */
export function readSignIn(home: Home, url: string): StoredSignIn {
  const stored = parseJson(readText(pathOf(home, url)) ?? '');
  if (!isObject(stored)) return {};
  return isObject(stored.grant) && isObject(stored.grant.tokens) ? stored : { ...stored, grant: undefined };
}

export function updateSignIn(home: Home, url: string, change: StoredSignIn): void {
  const path = pathOf(home, url);
  const stored = { version: FORMAT_VERSION, host: new URL(url).host, ...readSignIn(home, url), ...change };
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writePrivateFile(path, `${JSON.stringify(stored, null, 2)}\n`);
}
