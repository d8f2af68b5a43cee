import type { FetchLike } from '@modelcontextprotocol/client';
import { Agent, EnvHttpProxyAgent, fetch, type Dispatcher, type RequestInit } from 'undici';
import { isLoopbackUrl } from '../../../../base/platform/loopback.js';

/** By default a request ends after five silent minutes. Here the hub's own deadlines rule. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const SIGN_IN_TIMEOUT_MS = 30_000;

const direct = new Agent(NO_TIMEOUTS);
let proxied: Dispatcher | undefined;

/** Honours HTTPS_PROXY and its kin, except for this computer, which no proxy can reach. */
export const webFetch: FetchLike = async (url, init) => {
  const dispatcher = isLoopbackUrl(String(url)) ? direct : (proxied ??= new EnvHttpProxyAgent(NO_TIMEOUTS));
  const response = await fetch(url, { ...(init as RequestInit), dispatcher });
  // The SDK tests for Node's own class.
  const { status, statusText, headers } = response;
  return new Response(response.body as ReadableStream | null, { status, statusText, headers: [...headers] });
};

/** For a sign-in service, which gets none of the server's configured headers. */
export const signInFetch: FetchLike = (url, init) => {
  const signals = [AbortSignal.timeout(SIGN_IN_TIMEOUT_MS), ...(init?.signal ? [init.signal] : [])];
  return webFetch(url, { ...init, signal: AbortSignal.any(signals) });
};
