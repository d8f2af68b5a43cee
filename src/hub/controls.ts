import { existsSync } from 'node:fs';
import { removeFile } from '../base/files/held.js';
import { Mutex } from '../base/async.js';
import { Emitter } from '../base/emitter.js';
import { messageOf } from '../base/errors.js';
import { editConfig } from '../home/config-file.js';
import type { LiveConfig } from '../home/live-config.js';
import { readText, writePrivateFile } from '../home/private-file.js';
import { LIMIT_NAMES } from '../home/schema.js';
import { parseSetting, type Settings } from '../home/settings.js';
import { HubError } from '../protocol/errors.js';
import type { Limits } from '../protocol/limits.js';
import type { HubControls } from './doors/ws/door.js';
import type { Log } from './log/log.js';
import type { Engine } from './net/engine.js';
import { Listener, type Address } from './net/listener.js';

/** The settings and limits that are read once, at the start. */
const NEEDS_RESTART = new Set<keyof Settings | keyof Limits>([
  'engine',
  'toolsDir',
  'maxMessageBytes',
  'recentCalls',
]);

const withLimits = (settings: Settings): Settings & Limits => ({ ...settings, ...settings.limits });

/** Keeps the running hub in step with its settings, whether the file or a member changes them. */
export class Controls implements HubControls {
  readonly changed: Emitter = new Emitter();
  private readonly atStart: Settings;
  private listening: { engine: Engine; listener: Listener } | undefined;
  /** Moves wait for one another, so that two cannot both bind. */
  private readonly moves = new Mutex();

  constructor(
    private readonly config: LiveConfig,
    private readonly limits: Limits,
    private readonly log: Log,
  ) {
    this.atStart = config.settings;
    config.changed.listen((before) => this.apply(before));
  }

  async listen(engine: Engine): Promise<void> {
    this.listening = { engine, listener: new Listener(engine) };
    await this.moveTo(this.config.settings);
  }

  stopListening(): void {
    const { listener } = this.listening!;
    listener.release();
    // A second hub with the same home folder may have put its own address there.
    const { address } = this.config.home;
    if (readText(address)?.trim() === listener.url) removeFile(address);
  }

  /** A second hub with the same home folder takes the file along when it stops. */
  restoreAddress(): void {
    const { folder, address } = this.config.home;
    if (existsSync(folder) && !existsSync(address)) this.saveAddress();
  }

  describe(): ReturnType<HubControls['describe']> {
    const { engine, listener } = this.listening!;
    const { port, logLevel } = this.config.overrides.fixedBy;
    return {
      engine: engine.name,
      ...listener.address,
      logLevel: this.config.settings.logLevel,
      locked: { port, logLevel },
    };
  }

  async change(wanted: Parameters<HubControls['change']>[0]): Promise<void> {
    const edits = (['port', 'logLevel'] as const)
      .filter((name) => wanted[name] !== undefined)
      .map((name) => [name, this.checked(name, wanted[name])] as const);
    if (edits.length === 0) return;
    const before = this.listening!.listener.address;
    if (wanted.port !== undefined) await this.moveTo({ host: before.host, port: wanted.port });
    try {
      await this.config.applyEdit(() => editConfig(this.config.home.config, Object.fromEntries(edits)));
    } catch (error) {
      await this.moveTo(before);
      throw error;
    }
  }

  private checked(name: 'port' | 'logLevel', value: unknown): unknown {
    const fixedBy = this.config.overrides.fixedBy[name];
    if (fixedBy) {
      throw new HubError(
        'SETTING_LOCKED',
        `"${name}" is locked by ${fixedBy}. Start the hub without that to change it here.`,
      );
    }
    if (value === 0)
      throw new HubError('INVALID_CONFIG', 'Port 0 would differ at each start. Choose one, such as 5005.');
    return parseSetting(name, value, name);
  }

  private apply(before: Settings): void {
    const { settings } = this.config;
    const { logger } = this.log;
    logger.level = settings.logLevel;
    const liveLimits = LIMIT_NAMES.filter((name) => !NEEDS_RESTART.has(name));
    Object.assign(this.limits, Object.fromEntries(liveLimits.map((name) => [name, settings.limits[name]])));
    for (const name of NEEDS_RESTART) {
      const isNew = [before, this.atStart].every(
        (other) => withLimits(other)[name] !== withLimits(settings)[name],
      );
      if (isNew) logger.warn(`Restart the hub to apply the new "${name}".`);
    }
    if (settings.host !== before.host || settings.port !== before.port) {
      this.moveTo(settings).catch((error: unknown) =>
        logger.error(`The hub stays where it is. ${messageOf(error)}`),
      );
    }
    this.changed.emit();
  }

  private moveTo(address: Address): Promise<void> {
    return this.moves.run(async () => {
      const { listener } = this.listening!;
      const before = listener.address;
      await listener.moveTo(address);
      if (listener.address !== before) this.publishAddress();
    });
  }

  private saveAddress(): void {
    const { url } = this.listening!.listener;
    try {
      writePrivateFile(this.config.home.address, `${url}\n`);
    } catch (error) {
      this.log.logger.warn(`${messageOf(error)} Until then, commands need --url ${url}.`);
    }
  }

  private publishAddress(): void {
    const { engine, listener } = this.listening!;
    const { host, port } = listener.address;
    this.saveAddress();
    const where =
      host === 'localhost' ? `ws://localhost:${port}, for this computer only` : `${host}, port ${port}`;
    this.log.announce(`mcp-hub is listening on ${where}.`, {
      url: listener.url,
      host,
      port,
      engine: engine.name,
    });
    this.changed.emit();
  }
}
