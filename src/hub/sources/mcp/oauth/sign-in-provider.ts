import type {
  OAuthClientInformationMixed,
  OAuthClientMetadata,
  OAuthClientProvider,
  OAuthDiscoveryState,
  OAuthTokens,
} from '@modelcontextprotocol/client';
import { isWebUrl } from '../../../../base/platform/open-url.js';
import type { HttpConnection } from '../../../../home/servers/entry.js';
import type { RedirectListener } from './redirect-listener.js';
import type { Grant } from './store.js';

type Client = OAuthClientInformationMixed & { issuer?: string };

/** Holds what the SDK stores during one sign-in. It starts empty, so nothing stale can get in the way. */
export class SignInProvider implements OAuthClientProvider {
  readonly sdkLogger = {};
  grant: Grant | undefined;
  private registered: Client | undefined;
  private discovery: OAuthDiscoveryState | undefined;
  private issuer = '';
  private resource: string | undefined;
  private verifier = '';

  constructor(
    private readonly oauth: HttpConnection['oauth'],
    private readonly earlier: Grant | undefined,
    private readonly listener: RedirectListener,
    private readonly onUrl: (url: string) => void,
  ) {}

  get redirectUrl(): string {
    return this.listener.url;
  }

  get clientMetadata(): OAuthClientMetadata {
    return {
      client_name: 'mcp-hub',
      redirect_uris: [this.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
    };
  }

  state(): string {
    return this.listener.state;
  }

  clientInformation(): Client | undefined {
    const { clientId, clientSecret } = this.oauth ?? {};
    if (this.registered || clientId === undefined) return this.registered;
    // The SDK withholds a configured secret from any service but the one that it was first used with.
    const issuer = this.earlier?.client.client_id === clientId ? this.earlier.issuer : this.issuer;
    return { client_id: clientId, client_secret: clientSecret, issuer };
  }

  saveClientInformation(client: Client): void {
    this.registered = client;
  }

  tokens(): undefined {}

  saveTokens(tokens: OAuthTokens): void {
    this.grant = {
      tokens,
      client: this.registered ?? { client_id: this.oauth!.clientId! },
      issuer: this.issuer,
      authorizationServerUrl: this.discovery!.authorizationServerUrl,
      metadata: this.discovery!.authorizationServerMetadata,
      resource: this.resource,
    };
  }

  redirectToAuthorization(url: URL): void {
    if (!isWebUrl(url.href)) throw new Error('its sign-in page is not an http or https address');
    this.onUrl(url.href);
  }

  saveCodeVerifier(verifier: string): void {
    this.verifier = verifier;
  }

  codeVerifier(): string {
    return this.verifier;
  }

  saveDiscoveryState(discovery: OAuthDiscoveryState): void {
    this.discovery = discovery;
  }

  discoveryState(): OAuthDiscoveryState | undefined {
    return this.discovery;
  }

  saveAuthorizationServerUrl(issuer: string): void {
    this.issuer = issuer;
  }

  saveResourceUrl(resource: string): void {
    this.resource = resource;
  }
}
