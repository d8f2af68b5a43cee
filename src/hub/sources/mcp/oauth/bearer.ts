import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  OAuthError,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import { withEditLock } from '../../../../home/edit-lock.js';
import type { HttpConnection } from '../../../../home/servers/entry.js';
import { signInFetch, webFetch } from '../http/web.js';
import type { Grant, SignInFile } from './store.js';

const PASSING_FAULTS = ['server_error', 'temporarily_unavailable', 'too_many_requests'];

/** Sends requests with the stored sign-in, and refreshes it. It never starts one: that takes a person. */
export class Bearer {
  private grant: Grant | undefined;
  /** A refresh token may be good for one use only, so all requests share one refresh. */
  private refreshing: Promise<Grant | undefined> | undefined;
  private isClosed = false;

  constructor(
    private readonly oauth: HttpConnection['oauth'],
    private readonly file: SignInFile,
  ) {
    this.grant = file.read().grant;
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

  /** Resolves once a refresh under way has been stored. Leaving sooner would lose the only token that works. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.refreshing?.catch(() => {});
  }

  /** Undefined if only a new sign-in will do. */
  private async renew(refused: Grant | undefined): Promise<Grant | undefined> {
    const { grant } = this.file.read();
    if (grant?.tokens.access_token !== refused?.tokens.access_token) return grant;
    if (!grant?.tokens.refresh_token || this.isClosed) return undefined;
    // A hub that is still stopping, or a command, may be spending the same token.
    this.refreshing ??= withEditLock(this.file.path, () => this.refresh(grant)).finally(
      () => (this.refreshing = undefined),
    );
    return this.refreshing;
  }

  private async refresh(refused: Grant): Promise<Grant | undefined> {
    const { grant } = this.file.read();
    if (grant?.tokens.access_token !== refused.tokens.access_token) return grant;
    const refreshToken = grant.tokens.refresh_token;
    if (!refreshToken || this.isClosed) return undefined;
    const { oauth } = this;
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
      const latest = this.file.read().grant;
      if (latest?.tokens.access_token !== grant.tokens.access_token) return latest;
      this.file.update({ grant: { ...grant, tokens } });
      return { ...grant, tokens };
    } catch (error) {
      if (error instanceof OAuthError && !PASSING_FAULTS.includes(error.code)) return undefined;
      throw new RefreshFailed(error);
    }
  }

  private noteWantedScope(response: Response): void {
    const { scope } = extractWWWAuthenticateParams(response);
    if (!scope) return;
    const before = this.file.read().wantedScope;
    const wantedScope = computeScopeUnion(before, scope);
    if (wantedScope !== before) this.file.update({ wantedScope });
  }
}

/** The sign-in may still be good. The service's own words are left out, since they may quote a token. */
export class RefreshFailed extends Error {
  constructor(error: unknown) {
    const { code, cause } = error as { code?: string; cause?: { code?: string } };
    super(`Its sign-in could not be refreshed (${cause?.code ?? code ?? 'no answer'}).`);
  }
}
