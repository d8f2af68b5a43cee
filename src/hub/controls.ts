import { Emitter } from '../base/emitter.js';
import { messageOf } from '../base/errors.js';
import { editConfig } from '../home/config-file.js';
import type { LiveConfig } from '../home/live-config.js';
import { LIMIT_NAMES } from '../home/schema.js';
import { parseSetting, type Settings } from '../home/settings.js';
import { HubError } from '../protocol/errors.js';
import type { Limits } from '../protocol/limits.js';
import type { HubControls } from './doors/ws/door.js';
import type { Listening } from './listening.js';
import type { Log } from './log/log.js';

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

  constructor(
    private readonly config: LiveConfig,
    private readonly limits: Limits,
    private readonly listening: Listening,
    private readonly log: Log,
  ) {
    this.atStart = config.settings;
    config.changed.listen((before) => this.apply(before));
    listening.moved.listen(() => this.changed.emit());
  }

  describe(): ReturnType<HubControls['describe']> {
    const { port, logLevel } = this.config.overrides.fixedBy;
    return {
      engine: this.listening.engineName,
      ...this.listening.address,
      logLevel: this.config.settings.logLevel,
      locked: { port, logLevel },
    };
  }

  async change(wanted: Parameters<HubControls['change']>[0]): Promise<void> {
    const edits = (['port', 'logLevel'] as const)
      .filter((name) => wanted[name] !== undefined)
      .map((name) => [name, this.checked(name, wanted[name])] as const);
    if (edits.length === 0) return;
    const before = this.listening.address;
    if (wanted.port !== undefined) await this.listening.moveTo({ host: before.host, port: wanted.port });
    try {
      await this.config.applyEdit(() => editConfig(this.config.home.config, Object.fromEntries(edits)));
    } catch (error) {
      await this.listening.moveTo(before);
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
      this.listening
        .moveTo(settings)
        .catch((error: unknown) => logger.error(`The hub stays where it is. ${messageOf(error)}`));
    }
    this.changed.emit();
  }
}
