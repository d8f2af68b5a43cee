// Reads the errors of the SDK's HTTP transports.
import { InsufficientScopeError, ProtocolError, SdkHttpError, SseError } from '@modelcontextprotocol/client';
import { messageOf } from '../../../../base/errors.js';
import { isObject, parseJson } from '../../../../base/json/values.js';
import { errorText } from '../answers.js';
import { RefreshFailed } from '../oauth/bearer.js';

/** These arise before any of a request has been sent. */
const NOT_CONNECTED = /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)\b/;

/** An answer was JSON-RPC in name only. */
export class NotMcp extends Error {}

/** Covers the error and all its causes. */
function messagesAndCodes(error: unknown): string {
  if (!(error instanceof Error)) return '';
  const { code = '' } = error as NodeJS.ErrnoException;
  return `${error.message} ${code} ${messagesAndCodes(error.cause)}`;
}

export function innermostMessage(error: unknown): string {
  return (
    (error instanceof Error && error.cause instanceof Error && innermostMessage(error.cause)) ||
    errorText(error)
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
  return NOT_CONNECTED.exec(messagesAndCodes(error))?.[0];
}

/** The request reached no tool: the server is away, has forgotten the session, or wants a sign-in. */
export function wasRefusedUnrun(error: unknown): boolean {
  const isAway = connectFailureOf(error) !== undefined || isRefreshFailure(error);
  return isAway || [400, 401, 404].includes(statusOf(error) ?? 0);
}

/** What the server said in an error's body, unless that is a web page. */
export function explanationIn(error: unknown): string {
  const body = error instanceof SdkHttpError ? error.data.text : undefined;
  if (/Redirect .*not followed/.test(messageOf(error))) return messageOf(error);
  if (typeof body !== 'string' || /^\s*</.test(body)) return '';
  const parsed = parseJson(body);
  return (isObject(parsed) && isObject(parsed.error) && errorText(parsed.error)) || body;
}
