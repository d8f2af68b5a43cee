import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../../base/errors.js';
import { watchFolder } from '../../../base/files/watch.js';
import type { Home } from '../../../home/home.js';
import type { Hub } from '../../core/hub.js';
import type { Logger } from '../../log/log.js';
import { DescriptionCache } from './description-cache.js';
import { Inspector } from './inspector.js';
import { ModuleFile, type ModuleServices } from './module-file.js';
import { InstancePool } from './instance-pool.js';
import { installStarterTools } from './starter-tools.js';

export interface ToolModulesOptions {
  readonly hub: Hub;
  /** An absolute path. */
  readonly folder: string;
  readonly home: Home;
  readonly logger: Logger;
}

/** Names with a leading dot are editors' and macOS's own files. */
const MODULE_NAME = /^[^.].*\.[cm]?js$/i;
/** TypeScript, or a module to which an editor has added ".txt". */
const NEAR_MISS = /^[^.].*\.([cm]?ts|[cm]?js\.txt)$/i;
/** Written when packages are installed, after which every module is loaded again. */
const PACKAGE_LOCK = 'package-lock.json';

/** Remembered modules are loaded for real once the hub and its servers have had the machine to start. */
const CONFIRM_AFTER_MS = 3000;

/** Changes whenever the file is saved. Undefined for anything but a file. */
function fileStamp(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? [stats.mtimeMs, stats.ctimeMs, stats.size].join() : undefined;
  } catch {
    return undefined;
  }
}

/** Also changes when packages are installed beside the module. */
function moduleStamp(path: string): string | undefined {
  const stamp = fileStamp(path);
  return stamp && `${stamp} ${fileStamp(join(dirname(path), PACKAGE_LOCK))}`;
}

/** Keeps the hub's tools in step with the files in the tools folder. */
export class ToolModules {
  private readonly folder: string;
  private readonly services: ModuleServices;
  private readonly files = new Map<string, ModuleFile>();
  private readonly stopWatching: () => void;
  private readonly confirmTimer: NodeJS.Timeout;
  private nearMisses = new Set<string>();
  private wasReadable = true;

  constructor({ hub, folder, home, logger }: ToolModulesOptions) {
    this.folder = folder;
    const cache = new DescriptionCache(join(home.folder, 'tools.cache'), logger);
    this.services = {
      hub,
      logger,
      cache,
      inspector: new Inspector(),
      instances: new InstancePool(hub, logger),
    };
    try {
      for (const [fileName, description] of installStarterTools(home)) {
        const path = join(home.tools, fileName);
        cache.remember(path, { stamp: moduleStamp(path)!, description });
      }
    } catch (error) {
      const remedy = 'Check that the disk has room and that you may write there, then restart the hub.';
      logger.warn(`Could not put the starter tools in ${home.tools} (${messageOf(error)}). ${remedy}`);
    }
    this.scan();
    cache.keepOnly((path) => this.files.has(path));
    this.confirmTimer = setTimeout(() => void this.confirmAll(), CONFIRM_AFTER_MS);
    this.stopWatching = watchFolder({
      folder,
      wants: (fileName) =>
        MODULE_NAME.test(fileName) || NEAR_MISS.test(fileName) || fileName === PACKAGE_LOCK,
      onChange: () => this.scan(),
    });
  }

  /** Ends every module's process. Call it once running calls have ended; cancelled ones get `graceMs`. */
  async stop(graceMs: number): Promise<void> {
    clearTimeout(this.confirmTimer);
    this.stopWatching();
    await Promise.all([this.services.inspector.stop(), this.services.instances.stop(graceMs)]);
    this.services.cache.flush();
  }

  private async confirmAll(): Promise<void> {
    for (const file of this.files.values()) await file.confirm();
  }

  private scan(): void {
    const stamps = new Map<string, string>();
    for (const path of this.modulePaths()) {
      const stamp = moduleStamp(path);
      if (stamp) stamps.set(path, stamp);
    }
    for (const [path, file] of this.files) {
      if (stamps.has(path)) continue;
      file.remove();
      this.files.delete(path);
    }
    for (const [order, [path, stamp]] of [...stamps].entries()) {
      const file = this.files.get(path) ?? new ModuleFile(this.services, path);
      this.files.set(path, file);
      file.order = order;
      file.refresh(stamp);
    }
  }

  private reportNearMisses(names: readonly string[]): void {
    for (const file of names.filter((name) => !this.nearMisses.has(name))) {
      const message = `${file} is not loaded. Save a tool module as JavaScript, under a name that ends in .js.`;
      this.services.logger.warn({ file }, message);
    }
    this.nearMisses = new Set(names);
  }

  private modulePaths(): string[] {
    try {
      const names = readdirSync(this.folder).toSorted();
      this.wasReadable = true;
      this.reportNearMisses(names.filter((name) => NEAR_MISS.test(name)));
      return names.filter((name) => MODULE_NAME.test(name)).map((name) => join(this.folder, name));
    } catch (error) {
      const message = `Could not read the tools folder (${messageOf(error)}). Create it, or correct --tools-dir or "toolsDir", and restart the hub.`;
      if (this.wasReadable) this.services.logger.error({ code: 'INVALID_CONFIG' }, message);
      this.wasReadable = false;
      return [];
    }
  }
}
