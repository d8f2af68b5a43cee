import { hash } from 'node:crypto';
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

const FORMAT_VERSION = 2;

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
  readonly host?: string;
  readonly grant?: Grant | undefined;
  /** Permissions that were granted, or that the server has since asked for. The next sign-in requests them all. */
  readonly wantedScope?: string | undefined;
}

export const signInsFolder = (home: Home): string => join(home.folder, 'sign-ins');

/**
 * One entry's sign-in. The file is named for the entry, since two with one URL may be two accounts, and for
 * the URL, so that a token never goes to another server that is given the same name.
 */
export class SignInFile {
  readonly path: string;

  constructor(
    home: Home,
    private readonly name: string,
    private readonly url: string,
  ) {
    const key = hash('sha256', JSON.stringify([name, url])).slice(0, 32);
    this.path = join(signInsFolder(home), `${name.replace(/\W+/g, '_').slice(0, 60)}-${key}.json`);
  }

  read(): StoredSignIn {
    return readSignIn(this.path);
  }

  update(change: StoredSignIn): void {
    const about = { version: FORMAT_VERSION, server: this.name, host: new URL(this.url).host };
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    writePrivateFile(this.path, `${JSON.stringify({ ...this.read(), ...change, ...about }, null, 2)}\n`);
  }
}

/** A damaged file counts as no sign-in, which signing in again mends. */
export function readSignIn(path: string): StoredSignIn {
  const stored = parseJson(readText(path) ?? '');
  if (!isObject(stored)) return {};
  return isObject(stored.grant) && isObject(stored.grant.tokens) ? stored : { ...stored, grant: undefined };
}
