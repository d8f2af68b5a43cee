// Reads the errors of the SDK's HTTP transports, and words them for the user.
import { InsufficientScopeError, ProtocolError, SdkHttpError, SseError } from '@modelcontextprotocol/client';
import { messageOf } from '../../../../base/errors.js';
import { isLoopbackUrl } from '../../../../base/platform/loopback.js';
import { shellWord } from '../../../../base/platform/shell-word.js';
import { LOOP_DETECTED } from '../../../../mcp/own-upstream.js';
import { Outage } from '../link.js';
import { RefreshFailed } from '../oauth/bearer.js';
import type { Secrets } from '../secrets.js';

/** These arise before any of a request has been sent. */
const NOT_CONNECTED = /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)\b/;

/** The messages and codes of an error and its causes. */
function story(error: unknown): string {
  if (!(error instanceof Error)) return '';
  const { code = '' } = error as NodeJS.ErrnoException;
  return `${error.message} ${code} ${story(error.cause)}`;
}

function innermostMessage(error: unknown): string {
  return (
    (error instanceof Error && error.cause instanceof Error && innermostMessage(error.cause)) ||
    messageOf(error)
  );
}

export function isRefreshFailure(error: unknown): boolean {
  return error instanceof RefreshFailed || (error instanceof Error && isRefreshFailure(error.cause));
}

export function statusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  if (error instanceof SseError) return error.code;
  if (error instanceof InsufficientScopeError) return 403;
  const status = /^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(messageOf(error))?.[1];
  return status === undefined ? undefined : Number(status);
}

/** The system's code, if no connection was made. */
export function connectFailureOf(error: unknown): string | undefined {
  if (error instanceof ProtocolError || statusOf(error) !== undefined) return undefined;
  return NOT_CONNECTED.exec(story(error))?.[0];
}

/** The request reached no tool: the server is away, has forgotten the session, or wants a sign-in. */
export function wasRefusedUnrun(error: unknown): boolean {
  const isAway = connectFailureOf(error) !== undefined || isRefreshFailure(error);
  return isAway || [400, 401, 404].includes(statusOf(error) ?? 0);
}

/** What the server said in an error's body, unless that is a web page. */
function explanationIn(error: unknown): string {
  const body = error instanceof SdkHttpError ? error.data.text : undefined;
  if (/Redirect .*not followed/.test(messageOf(error))) return messageOf(error);
  if (typeof body !== 'string' || /^\s*</.test(body)) return '';
  try {
    const { message } = (JSON.parse(body) as { error: { message: unknown } }).error;
    return typeof message === 'string' ? message : body;
  } catch {
    return body;
  }
}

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
  if (error instanceof Error && error.name === 'ZodError') {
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
