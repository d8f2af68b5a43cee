import type { Failure } from '../../../protocol/errors.js';
import type { Hub } from '../../core/hub.js';
import type { Tool } from '../../core/tool.js';
import { Provider } from './provider.js';

const KEPT_MINUTES = 10;

const taken = (message: string): Failure => ({ code: 'TOOL_EXISTS', message });

/** Decides whether a provider may have a name. Members' calls must never reach a guest that took over theirs. */
export class NameGuard {
  /** The names that members' tools have lost, and until when they are kept from guests. Oldest first. */
  private readonly keptUntil = new Map<string, number>();

  constructor(private readonly hub: Hub) {
    hub.tools.changed.listen(({ before, after }) => {
      if (after) this.keptUntil.delete(after.name);
      else this.keep(before!);
    });
  }

  refusal(provider: Provider, name: string): Failure | undefined {
    const { kind } = provider;
    const holder = this.hub.tools.get(name)?.source;
    if (holder === provider) return undefined;
    if (!holder) {
      const isKept = kind === 'guest' && (this.keptUntil.get(name) ?? 0) > this.hub.clock.now();
      const message = `The name "${name}" is kept for ${KEPT_MINUTES} minutes for a member's tool that has just gone. Choose another name, or connect with the token.`;
      return isKept ? taken(message) : undefined;
    }
    if (holder.kind === 'guest' && kind === 'member') return undefined;
    const message = `A tool named "${name}" already exists. Choose another name.`;
    if (!(holder instanceof Provider) || holder.kind !== kind) return taken(message);
    holder.link.probe();
    return taken(`${message} If its provider has just died, try again in five seconds.`);
  }

  private keep({ name, isOpen, source }: Tool): void {
    const wasGivenUp = source instanceof Provider && source.link.isOpen;
    if (isOpen || wasGivenUp) return;
    this.keptUntil.set(name, this.hub.clock.now() + KEPT_MINUTES * 60_000);
    if (this.keptUntil.size > this.hub.limits.maxTools)
      this.keptUntil.delete(this.keptUntil.keys().next().value!);
  }
}
