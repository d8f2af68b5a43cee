import { HubError } from '../../protocol/errors.js';
import { likelyMeant } from '../spelling.js';

/** An entry as the user wrote it, plus what the file's top-level lists say of it. */
export interface WrittenServer {
  readonly name: string;
  readonly entry: unknown;
  /** Why the file is ambiguous about this server. */
  readonly problem?: string;
  /** A top-level key that might restrict its tools in a way that the hub cannot read. */
  readonly unreadKey?: string;
}

/** One server in config.json, whatever dialect it was written in, with its variables filled in. */
export interface ServerEntry {
  readonly name: string;
  readonly disabled: boolean;
  /** Keys that were ignored, and why. */
  readonly warnings: readonly string[];
  /** Either how to run it, or why that is not possible and what to do. */
  readonly setup: ServerSpec | { readonly problem: string };
}

export interface ServerSpec {
  readonly connection: StdioConnection | HttpConnection;
  /** Tools are named `prefix__tool`, or just `tool` if this is empty. */
  readonly prefix: string;
  readonly timeoutMs: number | undefined;
  readonly start: 'on-demand' | 'always';
  /** Stops the server once it has been unused for this long. */
  readonly idleMs: number | undefined;
  /** By the server's own names. Undefined means all. */
  readonly includeTools: readonly string[] | undefined;
  readonly excludeTools: readonly string[];
  /** Values from `env`, `headers`, `args` and the URL that must appear in no log line, status or error. */
  readonly secrets: readonly string[];
}

export interface StdioConnection {
  readonly transport: 'stdio';
  /** As written: it may be a whole command line. */
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** Absolute. */
  readonly cwd: string | undefined;
}

export interface HttpConnection {
  /** `auto` tries Streamable HTTP, then SSE. */
  readonly transport: 'http' | 'sse' | 'auto';
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** For a sign-in service that does not register clients by itself. */
  readonly oauth?: { readonly clientId?: string; readonly clientSecret?: string; readonly scope?: string };
}

export function serverNotFound(name: string, names: readonly string[]): HubError {
  const meant = likelyMeant(name, names);
  const remedy = meant ? `Did you mean "${meant}"?` : 'Run "mcp-hub server list" to see the names.';
  return new HubError('SERVER_NOT_FOUND', `There is no server named "${name}". ${remedy}`);
}

/** The transport that a status shows until a connection has settled it. */
export function expectedTransport({ setup }: ServerEntry): 'stdio' | 'http' | 'sse' | undefined {
  if ('problem' in setup) return undefined;
  const { transport } = setup.connection;
  return transport === 'auto' ? 'http' : transport;
}
