import { isLoopbackOrigin } from '../../../base/platform/loopback.js';
import { INSTANCE_HEADER, LOOP_DETECTED, OWN_UPSTREAM } from '../../../mcp/own-upstream.js';
import { encodeError, REFUSED } from '../../../mcp/rpc.js';
import { bearerToken, NEEDS_TOKEN, WRONG_TOKEN } from '../../access/gate.js';
import type { Token } from '../../access/token.js';
import type { HttpExchange, HttpHeaders } from '../../net/http.js';

export interface AccessRules {
  readonly token: Token;
  readonly allowedOrigins: () => readonly string[];
  /** What this hub sends to its own upstream servers, to know itself among them. */
  readonly instanceId: string;
}

const JSON_HEADERS: HttpHeaders = { 'content-type': 'application/json' };
const FOREIGN_ORIGIN =
  'Pages from this origin may not use the hub. Add it to "allowedOrigins" in the hub\'s config.json.';
const HOW_TO_SEND = 'Send it in the header "Authorization: Bearer TOKEN".';

function refuse(exchange: HttpExchange, status: number, headers: HttpHeaders, message: string): undefined {
  exchange.respond(status, headers, encodeError(undefined, { code: REFUSED, message }));
}

function headersForPage(origin: string): HttpHeaders {
  return {
    ...JSON_HEADERS,
    'access-control-allow-origin': origin,
    'access-control-expose-headers': 'mcp-session-id',
    vary: 'origin',
  };
}

/** Returns the headers for the answer to a member's request. Any other request it answers itself. */
export function admit(exchange: HttpExchange, rules: AccessRules): HttpHeaders | undefined {
  const { head } = exchange;
  const { origin, [INSTANCE_HEADER]: instance } = head.headers;
  if (instance === rules.instanceId) return refuse(exchange, LOOP_DETECTED, JSON_HEADERS, OWN_UPSTREAM);
  if (origin !== undefined && !isLoopbackOrigin(origin) && !rules.allowedOrigins().includes(origin)) {
    return refuse(exchange, 403, JSON_HEADERS, FOREIGN_ORIGIN);
  }
  const headers = origin === undefined ? JSON_HEADERS : headersForPage(origin);

  // A browser asks, without the token, whether it may send the token.
  if (head.method === 'OPTIONS' && origin !== undefined) {
    const allowed = {
      'access-control-allow-methods': 'GET, POST, DELETE',
      'access-control-allow-headers': 'authorization, *',
      'access-control-max-age': '600',
    };
    exchange.respond(200, { ...headers, ...allowed }, '');
    return undefined;
  }
  const token = bearerToken(head);
  if (token !== undefined && rules.token.matches(token)) return headers;
  const message = `${token === undefined ? NEEDS_TOKEN : WRONG_TOKEN} ${HOW_TO_SEND}`;
  return refuse(exchange, 401, { ...headers, 'www-authenticate': 'Bearer realm="mcp-hub"' }, message);
}
