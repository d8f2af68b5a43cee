import { createHash, randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { LocalServer, sendJson } from './local-server.js';
import type { MockHttp } from './mock-http.js';

/** A sign-in service that approves at once: `fetch(signInUrl)` plays the browser. Refresh tokens work once. */
export class MockOAuth extends LocalServer {
  /** Each with its scope. Clear them to let them expire. */
  readonly accessTokens = new Map<string, string>();
  readonly refreshTokens = new Map<string, string>();
  readonly requests: IncomingMessage[] = [];
  refreshCount = 0;
  /** Changes to its metadata. */
  metadata: object = {};
  denies = false;
  /** Added to the address that the browser is sent back to. */
  redirectQuery = '';
  /** A refresh uses up its token, and then waits for this before it answers. */
  beforeRefreshAnswer: Promise<unknown> | undefined;
  private readonly codes = new Map<string, URLSearchParams>();

  /** Makes a server ask for this service's tokens. Its tool `info` needs the scope `admin`. */
  protect(server: MockHttp) {
    const pointer = `resource_metadata="${server.origin}/resource"`;
    server.intercept = (request, response, message) => {
      const scope = this.accessTokens.get(request.headers.authorization?.replace('Bearer ', '') ?? '');
      const refuse = (status: number, challenge: string) =>
        sendJson(response, status, {}, { 'www-authenticate': `Bearer ${challenge}, ${pointer}` });
      if (request.url === '/resource')
        sendJson(response, 200, { resource: server.url, authorization_servers: [this.origin] });
      else if (scope === undefined) refuse(401, 'scope="read"');
      else if (message?.params?.name === 'info' && !scope.includes('admin'))
        refuse(403, 'error="insufficient_scope", scope="admin"');
      return response.headersSent;
    };
  }

  protected serve(request: IncomingMessage, body: string, response: ServerResponse) {
    const { origin } = this;
    const { pathname, searchParams } = new URL(request.url!, origin);
    this.requests.push(request);
    if (pathname === '/register')
      return sendJson(response, 201, { ...JSON.parse(body), client_id: 'registered' });
    if (pathname === '/token') return this.issue(new URLSearchParams(body), response);
    if (pathname === '/authorize') {
      const code = randomUUID();
      this.codes.set(code, searchParams);
      const answer = `${this.denies ? 'error=access_denied' : `code=${code}`}&state=${searchParams.get('state')}`;
      return response
        .writeHead(302, { location: `${searchParams.get('redirect_uri')}?${answer}${this.redirectQuery}` })
        .end();
    }
    sendJson(response, 200, {
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
      ...this.metadata,
    });
  }

  private async issue(form: URLSearchParams, response: ServerResponse) {
    let scope: string | null | undefined;
    const refreshToken = form.get('refresh_token');
    if (refreshToken) {
      this.refreshCount++;
      scope = this.refreshTokens.get(refreshToken);
      this.refreshTokens.delete(refreshToken);
      await this.beforeRefreshAnswer;
    } else {
      const asked = this.codes.get(form.get('code')!);
      const challenge = createHash('sha256').update(form.get('code_verifier')!).digest('base64url');
      if (asked?.get('code_challenge') === challenge) scope = asked.get('scope');
    }
    if (!scope) return sendJson(response, 400, { error: 'invalid_grant' });
    const tokens = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: 'Bearer', scope };
    this.accessTokens.set(tokens.access_token, scope);
    this.refreshTokens.set(tokens.refresh_token, scope);
    sendJson(response, 200, tokens);
  }
}
