import { Mutex } from '../base/async.js';
import { Emitter } from '../base/emitter.js';
import { messageOf } from '../base/errors.js';
import type { HomeLock } from '../home/running-hub.js';
import type { Log } from './log/log.js';
import type { Engine } from './net/engine.js';
import { Listener, type Address } from './net/listener.js';

/** Where the hub listens, with the log and the home folder told of each move. */
export class Listening {
  readonly moved: Emitter = new Emitter();
  private started: { engine: Engine; listener: Listener } | undefined;
  /** Moves wait for one another, so that two cannot both bind. */
  private readonly moves = new Mutex();

  constructor(
    private readonly lock: HomeLock,
    private readonly log: Log,
  ) {}

  get address(): Address {
    return this.started!.listener.address;
  }

  get engineName(): Engine['name'] {
    return this.started!.engine.name;
  }

  start(engine: Engine, address: Address): Promise<void> {
    this.started = { engine, listener: new Listener(engine) };
    return this.moveTo(address);
  }

  moveTo(address: Address): Promise<void> {
    return this.moves.run(async () => {
      const before = this.address;
      await this.started!.listener.moveTo(address);
      if (this.address !== before) this.publish();
    });
  }

  /** Frees the home folder and the port, so that the next hub can start while this one finishes its calls. */
  stop(): void {
    this.lock.release();
    this.started!.listener.release();
  }

  private publish(): void {
    const { url } = this.started!.listener;
    const { host, port } = this.address;
    try {
      this.lock.publish(url);
    } catch (error) {
      const remedy = 'Check that the disk has room and that you may write there, then restart the hub.';
      const meanwhile = `Until then, commands may need --url ${url}, and the token in MCP_HUB_TOKEN.`;
      this.log.logger.warn(`Could not save the hub's address (${messageOf(error)}). ${remedy} ${meanwhile}`);
    }
    const where =
      host === 'localhost' ? `ws://localhost:${port}, for this computer only` : `${host}, port ${port}`;
    this.log.announce(`mcp-hub is listening on ${where}.`, { url, host, port, engine: this.engineName });
    this.moved.emit();
  }
}
