import type { RawJson } from '../../../base/json/raw-json.js';
import type { JsonObject } from '../../../base/json/values.js';
import type { ServerSpec } from '../../../home/servers/entry.js';
import type { Failure } from '../../../protocol/errors.js';
import type { Call, RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import type { Tool, ToolSource } from '../../core/tool.js';
import { CallErrand } from './driver/errand.js';
import type { IdleTimer } from './idle-timer.js';
import type { Link } from './link.js';
import { Links } from './resources/links.js';
import { publicName, readListing, type Listing } from './tool-listing.js';

const NO_LISTING: Listing = { offers: new Map(), warnings: [] };
/** A shortened name keeps this much of its start. */
const KEPT_NAME_START = 20;

interface ToolsOwner {
  /** A call has begun to wait for the server. True if that is being started on demand. */
  wanted(): boolean;
  whyUnavailable(): string;
}

function lostName(name: string, winner: Tool): string {
  return `The tool "${name}" is hidden by one of the same name from ${winner.source.label}. Give this server another "prefix".`;
}

/** One server's tools in the hub. They outlast its links, so that a call can wait through a restart. */
export class ServerTools implements ToolSource {
  readonly kind = 'server';
  readonly label: string;
  readonly links: Links = new Links();
  origin = '';
  order = 0;
  private listed: readonly JsonObject[] | undefined;
  private listing = NO_LISTING;
  private refused: string[] = [];
  /** Where calls go, or why they cannot. While it is neither, they wait. */
  private route: Link | string | undefined;
  private readonly waiting = new Set<RunningCall>();
  /** The waiting calls whose timeouts do not run. */
  private readonly suspended = new WeakSet<RunningCall>();
  /** For a call whose tool has changed since it was accepted: the tool that it has been checked against. */
  private readonly checkedFor = new WeakMap<RunningCall, Tool>();
  private endExpectation: (() => void) | undefined;

  constructor(
    private readonly name: string,
    private readonly hub: Hub,
    private readonly owner: ToolsOwner,
    readonly idleTimer: IdleTimer,
  ) {
    this.label = `server:${name}`;
  }

  get count(): number {
    return [...this.listing.offers.keys()].filter((name) => this.hub.tools.get(name)?.source === this).length;
  }

  get warnings(): string[] {
    const lost = [...this.listing.offers.keys()].flatMap((name) => {
      const holder = this.hub.tools.get(name);
      return holder && holder.source !== this ? [lostName(name, holder)] : [];
    });
    return [...this.listing.warnings, ...this.refused, ...lost];
  }

  /** Holds calls to names that this server may be about to list. */
  expect(prefix: string): void {
    const sample = publicName(prefix, 'x');
    const start = sample.slice(0, Math.min(sample.lastIndexOf('__x') + 2, KEPT_NAME_START));
    const stopEarlier = this.endExpectation;
    this.endExpectation = this.hub.loadingSources.expect(({ name, caller }) =>
      prefix ? name.startsWith(start) : caller.role === 'member',
    );
    stopEarlier?.();
  }

  offer(tools: readonly JsonObject[], spec: ServerSpec): void {
    this.listed = tools;
    this.listing = readListing(tools, spec);
    const definitions = Array.from(this.listing.offers.values(), ({ definition }) => definition);
    const refused = this.hub.tools.offerOnly(this, definitions);
    this.refused = Array.from(refused, ([name, { message }]) => `The tool "${name}" is left out. ${message}`);
  }

  /** Applies a changed prefix, filter or timeout to the tools that were last listed. */
  reoffer(spec: ServerSpec): void {
    if (this.listed) this.offer(this.listed, spec);
  }

  /** Fails the waiting calls, which were meant for these tools and no others. */
  withdraw(reason: string): void {
    this.listed = undefined;
    this.listing = NO_LISTING;
    this.refused = [];
    this.hub.tools.withdrawAll(this);
    for (const call of this.takeWaiting()) this.hub.fail(call, { code: 'PROVIDER_GONE', message: reason });
  }

  /** Sends calls to a link, fails them with a message, or has them wait. In each case their timeouts now run. */
  routeTo(route: Link | string | undefined): void {
    this.route = route;
    for (const call of this.waiting) if (this.suspended.delete(call)) this.hub.pending.arm(call);
    if (route !== undefined) for (const call of this.takeWaiting()) this.start(call);
  }

  /** The start that `expect` announced is over, well or badly. */
  stopExpecting(): void {
    const stop = this.endExpectation;
    this.endExpectation = undefined;
    stop?.();
  }

  refusal(args: RawJson): Failure | undefined {
    const { route } = this;
    if (typeof route === 'string') return { code: 'PROVIDER_GONE', message: route };
    if ((route?.unsentBytes ?? 0) + args.size <= this.hub.limits.maxUnsentBytes / 2) return undefined;
    const message = `The server "${this.name}" is not keeping up with its calls. Try again shortly.`;
    return { code: 'OVERLOADED', message };
  }

  start(call: RunningCall): void {
    const { route } = this;
    if (call.hasEnded) return;
    if (typeof route === 'string') return this.hub.fail(call, { code: 'PROVIDER_GONE', message: route });
    if (!route) {
      this.waiting.add(call);
      if (!this.owner.wanted() || !this.waiting.has(call)) return;
      this.suspended.add(call);
      return this.hub.pending.suspend(call);
    }
    const offer = this.listing.offers.get(call.name);
    const tool = this.hub.tools.get(call.name);
    const { revision } = call.request;
    if (!offer || tool?.source !== this || (revision !== undefined && revision !== tool.revision)) {
      const message = `"${call.name}" changed or went away when its server started. List the tools again.`;
      return this.hub.fail(call, { code: 'TOOL_NOT_FOUND', message });
    }
    if (tool === call.tool || tool === this.checkedFor.get(call))
      route.driver.start(new CallErrand(this.hub, call, offer.listed), call);
    else void this.checkAgain(call, tool);
  }

  whyNotStarted(call: Call): string | undefined {
    return this.waiting.has(call as RunningCall) ? this.owner.whyUnavailable() : undefined;
  }

  abandon(call: RunningCall): void {
    if (!this.waiting.delete(call) && typeof this.route === 'object') this.route.driver.abandon(call);
  }

  private async checkAgain(call: RunningCall, tool: Tool): Promise<void> {
    const problem = await this.hub.checkArguments(tool, call);
    if (problem) return this.hub.fail(call, problem);
    this.checkedFor.set(call, tool);
    this.start(call);
  }

  private takeWaiting(): RunningCall[] {
    const calls = [...this.waiting];
    this.waiting.clear();
    return calls;
  }
}
