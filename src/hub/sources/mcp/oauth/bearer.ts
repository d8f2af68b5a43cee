import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  OAuthError,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import type { Home } from '../../../../home/home.js';
import type { HttpConnection } from '../../../../home/servers/entry.js';
import { signInFetch, webFetch } from '../http/web.js';
import { readSignIn, updateSignIn, type Grant } from './store.js';

const PASSING_FAULTS = ['server_error', 'temporarily_unavailable', 'too_many_requests'];

/** By server URL. A refresh token may be good for one use only, so all requests share one refresh. */
const refreshes = new Map<string, Promise<Grant | undefined>>();

/** Sends requests with the stored sign-in, and refreshes it. It never starts one: that takes a person. */
export class Bearer {
  private grant: Grant | undefined;

  constructor(
    private readonly connection: HttpConnection,
    private readonly home: Home,
  ) {
    this.grant = readSignIn(home, connection.url).grant;
  }

  async fetch(url: string | URL, init: RequestInit & { headers: Headers }): Promise<Response> {
    const send = (grant: Grant | undefined): Promise<Response> => {
      if (grant) init.headers.set('authorization', `Bearer ${grant.tokens.access_token}`);
      return webFetch(url, init);
    };
    const { grant } = this;
    let response = await send(grant);
    if (response.status === 401) {
      const renewed = await this.renew(grant).catch(async (error: unknown) => {
        await response.body?.cancel();
        throw error;
      });
      if (renewed) {
        this.grant = renewed;
        await response.body?.cancel();
        response = await send(renewed);
      }
    }
    if (response.status === 401 || response.status === 403) this.noteWantedScope(response);
    return response;
  }

  /** Undefined if only a new sign-in will do. */
  private async renew(refused: Grant | undefined): Promise<Grant | undefined> {
    const { url } = this.connection;
    const { grant } = readSignIn(this.home, url);
    if (grant?.tokens.access_token !== refused?.tokens.access_token) return grant;
    if (!grant?.tokens.refresh_token) return undefined;
    if (!refreshes.has(url)) {
      refreshes.set(
        url,
        this.refresh(grant, grant.tokens.refresh_token).finally(() => refreshes.delete(url)),
      );
    }
    return refreshes.get(url);
  }

  private async refresh(grant: Grant, refreshToken: string): Promise<Grant | undefined> {
    const { url, oauth } = this.connection;
    const isConfigured = oauth?.clientId === grant.client.client_id;
    try {
      const tokens = await refreshAuthorization(grant.authorizationServerUrl, {
        metadata: grant.metadata,
        clientInformation: isConfigured
          ? { ...grant.client, client_secret: oauth.clientSecret }
          : grant.client,
        refreshToken,
        resource: grant.resource,
        fetchFn: signInFetch,
      });
      // A sign-in that was made or removed meanwhile stands.
      const latest = readSignIn(this.home, url).grant;
      if (latest?.tokens.access_token !== grant.tokens.access_token) return latest;
      updateSignIn(this.home, url, { grant: { ...grant, tokens } });
      return { ...grant, tokens };
    } catch (error) {
      if (error instanceof OAuthError && !PASSING_FAULTS.includes(error.code)) return undefined;
      throw new RefreshFailed(error);
    }
  }

  private noteWantedScope(response: Response): void {
    const { url } = this.connection;
    const { scope } = extractWWWAuthenticateParams(response);
    if (!scope) return;
    const before = readSignIn(this.home, url).wantedScope;
    const wantedScope = computeScopeUnion(before, scope);
    if (wantedScope !== before) updateSignIn(this.home, url, { wantedScope });
  }
}

/** The sign-in may still be good. The service's own words are left out, since they may quote a token. */
export class RefreshFailed extends Error {
  constructor(error: unknown) {
    const { code, cause } = error as { code?: string; cause?: { code?: string } };
    super(`Its sign-in could not be refreshed (${cause?.code ?? code ?? 'no answer'}).`);
  }
}
