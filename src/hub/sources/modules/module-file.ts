import { basename } from 'node:path';
import { messageOf } from '../../../base/errors.js';
import { RawJson } from '../../../base/json/raw-json.js';
import { readText } from '../../../home/private-file.js';
import type { Failure } from '../../../protocol/errors.js';
import type { RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import type { Tool, ToolSource } from '../../core/tool.js';
import type { Logger } from '../../log/log.js';
import type { DescriptionCache } from './description-cache.js';
import type { LoadOrder } from './frames.js';
import type { Finding, Inspector } from './inspector.js';
import type { InstancePool } from './instance-pool.js';

export interface ModuleServices {
  readonly hub: Hub;
  readonly logger: Logger;
  readonly inspector: Inspector;
  readonly instances: InstancePool;
  readonly cache: DescriptionCache;
}

/** One file in the tools folder, through all its versions. */
export class ModuleFile implements ToolSource {
  readonly kind = 'module';
  readonly label = 'module';
  /** The file's place in the folder, by name. */
  order = 0;
  private stamp = '';
  /** The version last read, which may still be loading. */
  private newest: LoadOrder | undefined;
  private offered: LoadOrder | undefined;
  /** The version that was offered from the cache, and has not been loaded since. */
  private recalled: LoadOrder | undefined;

  constructor(
    private readonly services: ModuleServices,
    readonly origin: string,
  ) {}

  /** Loads the file if `stamp` is new. The old version serves until then. */
  refresh(stamp: string): void {
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    const { hub, inspector, cache } = this.services;
    let source: string | undefined;
    try {
      source = readText(this.origin);
    } catch (error) {
      return this.reject({ code: 'INVALID_HANDLER', message: messageOf(error) });
    }
    if (source === undefined) return this.remove();
    const version: LoadOrder = { file: this.origin, source, limits: hub.limits, describe: false };
    this.newest = version;
    const remembered = cache.recall(this.origin, stamp);
    this.recalled = remembered && version;
    if (remembered) return this.adopt(version, remembered);
    const arrived = hub.loadingSources.expect(({ name }) => !name.includes('__'));
    void inspector.inspect(version, (finding) => this.adopt(version, finding)).then(arrived);
  }

  /** What a module exports may depend on more than its own file, so a remembered description is checked. */
  async confirm(): Promise<void> {
    const version = this.recalled;
    if (version) await this.services.inspector.inspect(version, (finding) => this.adopt(version, finding));
  }

  remove(): void {
    this.services.cache.forget(this.origin);
    this.services.hub.tools.withdrawAll(this);
    this.newest = this.recalled = undefined;
    this.serve(undefined);
  }

  start(call: RunningCall): void {
    this.services.instances.start(this.offered!, call);
  }

  abandon(call: RunningCall): void {
    this.services.instances.abandon(call);
  }

  outranked({ name }: Tool, winner: Tool): void {
    // Or it would hold the name at the next start, while an edited winner is still loading.
    this.services.cache.forget(this.origin);
    const message = `${basename(winner.source.origin)} also has a tool named "${name}", and comes first. Rename one of the two tools.`;
    this.logProblem({ code: 'TOOL_EXISTS', message });
  }

  private adopt(version: LoadOrder, finding: Finding): void {
    if (version !== this.newest) return;
    if ('code' in finding) return this.reject(finding);
    const { hub, logger, cache } = this.services;
    const { schemaText, ...fields } = finding;
    const isNew = version !== this.offered;
    if (isNew) this.serve(version);
    const [refusal] = hub.tools.offerOnly(this, [{ ...fields, schema: new RawJson(schemaText) }]).values();
    if (refusal) this.reject(refusal);
    else if (hub.tools.get(fields.name)?.source === this) {
      cache.remember(this.origin, { stamp: this.stamp, description: finding });
      if (isNew) logger.info({ file: basename(this.origin), module: fields.name }, 'tool module loaded');
    }
  }

  private serve(version: LoadOrder | undefined): void {
    if (this.offered) this.services.instances.outdate(this.offered);
    this.offered = version;
  }

  private reject(problem: Failure): void {
    this.remove();
    this.logProblem(problem);
  }

  private logProblem({ code, message }: Failure): void {
    const file = basename(this.origin);
    this.services.logger.error({ file, code }, `The tool module ${file} is not in use. ${message}`);
  }
}
