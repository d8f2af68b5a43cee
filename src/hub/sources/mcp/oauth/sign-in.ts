import { setTimeout as delay } from 'node:timers/promises';
import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  validateAuthorizationResponseIssuer,
  type FetchLike,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../../../base/errors.js';
import { hostAlias } from '../../../../base/platform/environment.js';
import type { Home } from '../../../../home/home.js';
import type { HttpConnection, ServerEntry } from '../../../../home/servers/entry.js';
import { HubError } from '../../../../protocol/errors.js';
import { Dialer } from '../http/dialer.js';
import { explain } from '../http/explain.js';
import { connectFailureOf } from '../http/sdk-errors.js';
import { signInFetch } from '../http/web.js';
import { Secrets } from '../secrets.js';
import { migrateSignIns } from './migrate.js';
import { RedirectListener } from './redirect-listener.js';
import { SignInProvider } from './sign-in-provider.js';
import { SignInFile } from './store.js';

export interface SignInOptions {
  /** Gets the http(s) address of the sign-in page, to print and to open. */
  readonly onUrl: (url: string) => void;
  /** Lines that the user types. A browser on another computer cannot come back, but its address can be pasted. */
  readonly pasted?: AsyncIterable<string> | undefined;
}

const PATIENCE_MINUTES = 10;
const LIST_TIMEOUT_MS = 30_000;
/** A client that was registered by hand has a fixed redirect address. */
const CONFIGURED_CLIENT_PORT = 33_505;

type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

/** Asks without a token, since the refusal says where to sign in and for what. */
async function challengeOf(connection: HttpConnection): Promise<Challenge> {
  let challenge: Challenge = {};
  const fetch: FetchLike = async (url, init) => {
    const response = await signInFetch(url, init);
    if (response.status === 401) challenge = extractWWWAuthenticateParams(response);
    return response;
  };
  const dialer = new Dialer(connection, fetch, { listChanged() {}, resourceUpdated() {} });
  if (dialer.hasOwnAuthorization) {
    const message =
      'This server has its own "Authorization" header in config.json. Remove that to sign in instead.';
    throw new HubError('INVALID_CONFIG', message);
  }
  try {
    await (await dialer.connect()).listTools(LIST_TIMEOUT_MS);
  } catch (error) {
    if (connectFailureOf(error)) throw error;
  } finally {
    await dialer.close();
  }
  return challenge;
}

async function waitForAnswer(
  listener: RedirectListener,
  pasted: SignInOptions['pasted'],
): Promise<URLSearchParams> {
  const readPasted = async (): Promise<URLSearchParams> => {
    for await (const line of pasted ?? []) if (listener.offer(line.trim())) break;
    return listener.answer;
  };
  const timeout = delay(PATIENCE_MINUTES * 60_000, undefined, { ref: false });
  const answer = await Promise.race([listener.answer, readPasted(), timeout]);
  if (!answer) throw new Error(`nobody signed in within ${PATIENCE_MINUTES} minutes`);
  return answer;
}

async function runFlow(
  connection: HttpConnection,
  file: SignInFile,
  { onUrl, pasted }: SignInOptions,
): Promise<void> {
  const { url, oauth } = connection;
  const challenge = await challengeOf(connection);
  const stored = file.read();
  const scope = computeScopeUnion(oauth?.scope, stored.wantedScope, challenge.scope);
  const listener = new RedirectListener();
  await listener.listen(oauth?.clientId === undefined ? 0 : CONFIGURED_CLIENT_PORT);
  try {
    const provider = new SignInProvider(oauth, stored.grant, listener, onUrl);
    const { origin, pathname } = new URL(url);
    // The query may hold a key, which the sign-in service has no need of.
    const options = { ...challenge, serverUrl: origin + pathname, scope, fetchFn: signInFetch };
    await auth(provider, options);
    const answer = await waitForAnswer(listener, pasted);
    const iss = answer.get('iss') ?? undefined;
    const service = provider.discoveryState()?.authorizationServerMetadata;
    // RFC 9207: an error, too, counts only if it comes from the service that was asked.
    validateAuthorizationResponseIssuer({
      iss,
      expectedIssuer: service?.issuer,
      issParameterSupported: service?.authorization_response_iss_parameter_supported === true,
    });
    const authorizationCode = answer.get('code');
    if (!authorizationCode || answer.has('error'))
      throw new Error(`the sign-in page answered "${answer.get('error') ?? 'nothing'}"`);
    await auth(provider, { ...options, authorizationCode, iss });
    const { grant } = provider;
    file.update({ grant, wantedScope: grant!.tokens.scope ?? scope });
  } finally {
    listener.close();
  }
}

/** Signs in to a server through the user's browser, and stores the tokens for the hub. Rejects with a `HubError`. */
export async function signIn(
  { name, setup }: ServerEntry,
  home: Home,
  options: SignInOptions,
): Promise<void> {
  if ('problem' in setup) throw new HubError('INVALID_CONFIG', setup.problem);
  const { connection } = setup;
  if (connection.transport === 'stdio') {
    const message = `"${name}" is a program on this computer, and has no sign-in. If it needs a key, put that in its "env".`;
    throw new HubError('INVALID_CONFIG', message);
  }
  try {
    migrateSignIns(home);
    await runFlow(connection, new SignInFile(home, name, connection.url), options);
  } catch (error) {
    if (error instanceof HubError) throw error;
    const secrets = new Secrets(setup.secrets);
    const situation = {
      name,
      secrets,
      url: new URL(connection.url),
      hasOwnAuthorization: false,
      hostAlias: hostAlias(),
    };
    const detail = secrets.quote(messageOf(error));
    const remedy = /registration/i.test(detail)
      ? `If it takes a key, put that in its "headers". If it takes a client that you register, with the redirect address http://127.0.0.1:${CONFIGURED_CLIENT_PORT}/callback, put "oauth": {"clientId": "…"} in its entry.`
      : 'Try again, or see in its README how to sign in.';
    const why = connectFailureOf(error) ? explain(error, situation).message : `${detail}. ${remedy}`;
    throw new HubError('UNAUTHORIZED', `Could not sign in to "${name}": ${why}`);
  }
}
