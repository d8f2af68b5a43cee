import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { runningHubUrl } from '../home/running-hub.js';
import { say } from './console.js';
import { placeHub } from './home.js';
import { HubChild } from './hub-child.js';
import { relay } from './relay.js';

/** Ctrl+C can end the hub just before SillyTavern stops the plugin. Waiting this long tells that from a crash. */
const STOP_NOTICE_MS = 500;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 30_000;

const STARTING = 'The hub is starting.';
const USING_OTHER_HUB = 'Using the hub that is already running. Pairing codes appear on its own console.';
const OTHER_HUB_GONE =
  'The hub that was started outside SillyTavern has stopped. Start it again, or restart SillyTavern to have the plugin run it.';

/** Keeps a hub running for as long as SillyTavern does. bin/plugin.js gives it its routes. */
export class Plugin {
  /** Resolves once the hub listens, or its first start has failed. */
  readonly started: Promise<void>;
  private readonly placement = placeHub();
  private readonly home = this.placement.home;
  private child: HubChild | undefined;
  private whyAbsent = STARTING;
  private isStopped = false;

  constructor() {
    for (const note of this.placement.notes) say(note);
    this.started = new Promise((resolve, reject) => void this.supervise(resolve).catch(reject));
  }

  async problem(): Promise<string | undefined> {
    return (await runningHubUrl(this.home)) ? undefined : this.whyAbsent;
  }

  relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    return relay(this.home, request, response);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.child?.stop();
  }

  private async supervise(tried: () => void): Promise<void> {
    let pause = FIRST_RETRY_MS;
    // A hub that someone else started is never replaced: the plugin would take its place in the middle of a restart.
    while (!(await runningHubUrl(this.home))) {
      if (this.isStopped) return tried();
      const startedAt = performance.now();
      const reason = await this.runChild(tried);
      await delay(STOP_NOTICE_MS);
      if (this.isStopped) return tried();
      const problem = `The hub has stopped, and will be started again. ${reason}`;
      if (problem !== this.whyAbsent) say(problem);
      this.whyAbsent = problem;
      tried();
      if (performance.now() - startedAt > LAST_RETRY_MS) pause = FIRST_RETRY_MS;
      await delay(pause, undefined, { ref: false });
      pause = Math.min(2 * pause, LAST_RETRY_MS);
    }
    say(USING_OTHER_HUB);
    this.whyAbsent = OTHER_HUB_GONE;
    tried();
  }

  private runChild(listening: () => void): Promise<string> {
    this.child = new HubChild(this.placement);
    void this.child.listening.then(() => {
      this.whyAbsent = STARTING;
      listening();
    });
    return this.child.ended;
  }
}
