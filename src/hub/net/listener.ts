import { messageOf } from '../../base/errors.js';
import { HubError } from '../../protocol/errors.js';
import type { Binding, Engine } from './engine.js';

export interface Address {
  readonly host: string;
  readonly port: number;
}

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

function explain(error: unknown, { host, port }: Address): HubError {
  const reasons: Record<string, string> = {
    EADDRINUSE: `Port ${port} is already in use, perhaps by another mcp-hub. Stop that program, or choose another port.`,
    EACCES: `This system does not let you listen on port ${port}. Choose another port, above 1023.`,
  };
  const otherwise = `Cannot listen on ${host}, port ${port} (${messageOf(error)}). Set the host to an address of this computer, or leave it out.`;
  return new HubError('SERVER_ERROR', reasons[codeOf(error) ?? ''] ?? otherwise);
}

/** Both loopback addresses, since `localhost` resolves to either. */
async function bindLoopback(engine: Engine, port: number): Promise<Binding[]> {
  const ipv4 = await engine.bind('127.0.0.1', port);
  try {
    return [ipv4, await engine.bind('::1', ipv4.port)];
  } catch (error) {
    // Any other error means that this system has no IPv6.
    if (codeOf(error) !== 'EADDRINUSE') return [ipv4];
    ipv4.release();
    if (port === 0) return bindLoopback(engine, port);
    throw error;
  }
}

/** Where the hub listens. It can move while the hub runs; open connections stay. */
export class Listener {
  private bindings: Binding[] = [];
  address: Address = { host: '', port: 0 };

  constructor(private readonly engine: Engine) {}

  /** The address for a client on this computer. */
  get url(): string {
    const { host, port } = this.address;
    const reachable = ['localhost', '0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
    return `ws://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
  }

  /** If this rejects, the hub listens where it did before. */
  async moveTo(next: Address): Promise<void> {
    const previous = this.address;
    if (next.host === previous.host && next.port === previous.port) return;
    // Two hosts on one port may overlap, so only then does the old address go first.
    const mustReleaseFirst = this.bindings.length > 0 && next.port === previous.port;
    if (mustReleaseFirst) this.release();
    try {
      await this.bind(next);
    } catch (error) {
      if (mustReleaseFirst) await this.bind(previous);
      throw explain(error, next);
    }
  }

  release(): void {
    for (const binding of this.bindings.splice(0)) binding.release();
  }

  private async bind({ host, port }: Address): Promise<void> {
    const bindings =
      host === 'localhost' ? await bindLoopback(this.engine, port) : [await this.engine.bind(host, port)];
    this.release();
    this.bindings = bindings;
    this.address = { host, port: bindings[0]!.port };
  }
}
