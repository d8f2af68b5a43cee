import type { RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import type { Logger } from '../../log/log.js';
import type { LoadOrder } from './frames.js';
import { ModuleInstance, type InstanceOwner } from './instance.js';

/** Each costs tens of megabytes. */
const MAX_IDLE_INSTANCES = 8;

/** Starts a process for a module's version when a call needs one. */
export class InstancePool implements InstanceOwner {
  private readonly instances = new Set<ModuleInstance>();
  /** The latest instance of each version, the longest idle first. */
  private readonly latest = new Map<LoadOrder, ModuleInstance>();
  private readonly outdated = new WeakSet<LoadOrder>();

  constructor(
    readonly hub: Hub,
    readonly logger: Logger,
  ) {}

  start(version: LoadOrder, call: RunningCall): void {
    let instance = this.latest.get(version);
    if (!instance?.takesCalls) {
      instance = new ModuleInstance(this, version);
      this.instances.add(instance);
      this.latest.set(version, instance);
    }
    instance.start(call);
  }

  reassign(version: LoadOrder, call: RunningCall): void {
    if (!call.hasEnded) this.start(version, call);
  }

  abandon(call: RunningCall): void {
    for (const instance of this.instances) if (instance.abandon(call)) return;
  }

  /** No new call will come for this version. */
  outdate(version: LoadOrder): void {
    this.outdated.add(version);
    this.latest.get(version)?.retire();
  }

  wentIdle(instance: ModuleInstance): void {
    const { version } = instance;
    if (this.outdated.has(version)) return instance.retire();
    if (this.latest.size <= MAX_IDLE_INSTANCES || !instance.takesCalls) return;
    this.latest.delete(version);
    this.latest.set(version, instance);
    const idle = [...this.latest.values()].filter(({ isIdle, takesCalls }) => isIdle && takesCalls);
    for (const spare of idle.slice(0, -MAX_IDLE_INSTANCES)) spare.retire();
  }

  ended(instance: ModuleInstance): void {
    this.instances.delete(instance);
    if (this.latest.get(instance.version) === instance) this.latest.delete(instance.version);
  }

  async stop(graceMs: number): Promise<void> {
    await Promise.all(Array.from(this.instances, (instance) => instance.stop(graceMs)));
  }
}
