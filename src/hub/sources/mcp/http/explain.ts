// Tells the user why a server at a URL cannot be used, and what to do.
import { InsufficientScopeError } from '@modelcontextprotocol/client';
import { isLoopbackUrl } from '../../../../base/platform/loopback.js';
import { shellWord } from '../../../../base/platform/shell-word.js';
import { LOOP_DETECTED } from '../../../../mcp/own-upstream.js';
import { Outage } from '../link.js';
import type { Secrets } from '../secrets.js';
import {
  connectFailureOf,
  explanationIn,
  innermostMessage,
  isRefreshFailure,
  NotMcp,
  statusOf,
} from './sdk-errors.js';

export interface Situation {
  readonly name: string;
  readonly url: URL;
  readonly secrets: Secrets;
  readonly hasOwnAuthorization: boolean;
  /** Set inside a container. */
  readonly hostAlias: string | undefined;
}

function unreachable(code: string, { url, hostAlias, secrets }: Situation): string {
  const what = `Nothing answers at ${secrets.hide(url.host)} (${code}).`;
  if (hostAlias && isLoopbackUrl(url.origin)) {
    return `${what} The hub runs in a container, where ${url.hostname} is the container itself. For a server on the computer outside, put ${hostAlias} in its URL instead.`;
  }
  return `${what} Check that the server is running and that its URL is right. The hub keeps trying.`;
}

function remedyForStatus(status: number): string {
  if (status >= 500 || status === 429) return 'The fault is on its side';
  if (status === 404) return 'Check its URL: most end in /mcp or /sse';
  return 'Check its URL and "headers", and leave out "type" to let the hub find the transport';
}

export function explain(error: unknown, situation: Situation): Outage {
  const { name, secrets, hasOwnAuthorization } = situation;
  const login = `Run: mcp-hub server login ${shellWord(name)}`;
  const status = statusOf(error);
  const said = secrets.quote(explanationIn(error));
  const answer = `HTTP ${status}${said && `: ${said}`}`;
  const code = connectFailureOf(error);

  if (isRefreshFailure(error))
    return new Outage(
      'retrying',
      `${innermostMessage(error)} The hub keeps trying. If this goes on: ${login}`,
    );
  if (code) return new Outage('retrying', unreachable(code, situation));
  if (status === LOOP_DETECTED) {
    return new Outage(
      'failed',
      said || 'A hub cannot be its own upstream. Remove this server, or correct its URL.',
    );
  }
  if (hasOwnAuthorization && (status === 401 || error instanceof InsufficientScopeError)) {
    return new Outage(
      'failed',
      `It refused the key in its "Authorization" header (HTTP ${status}). Correct that key.`,
    );
  }
  if (error instanceof InsufficientScopeError)
    return new Outage('needs-sign-in', `It needs more permissions than it was given. ${login}`);
  if (status === 401)
    return new Outage(
      'needs-sign-in',
      `It wants you to sign in, or to put a valid key in its "headers". ${login}`,
    );
  if (status !== undefined && status >= 300) {
    const advice = `${remedyForStatus(status)}. The hub keeps trying.`;
    // The body may quote a request.
    return new Outage(
      'retrying',
      `It answered ${answer}. ${advice}`,
      `It answered HTTP ${status}. ${advice}`,
    );
  }
  if (error instanceof NotMcp || (error instanceof Error && error.name === 'ZodError')) {
    const cause =
      'Its answer was not valid MCP. Check that its URL is that of a running MCP server, or update the server.';
    return new Outage('retrying', cause);
  }
  const detail = secrets.quote(innermostMessage(error));
  if (/wrong version number|packet length too long/.test(detail)) {
    const cause =
      'It does not speak https. If it is on your own network, begin its URL with http:// instead.';
    return new Outage('retrying', cause);
  }
  const remedy = /certificate/i.test(detail)
    ? 'If you trust its issuer, name that certificate file in the variable NODE_EXTRA_CA_CERTS'
    : 'Check that its URL is that of a running MCP server';
  return new Outage('retrying', `The connection failed (${detail}). ${remedy}. The hub keeps trying.`);
}
