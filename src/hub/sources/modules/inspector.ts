import type { Failure } from '../../../protocol/errors.js';
import { Child } from './child.js';
import { Report, type Description, type LoadOrder } from './frames.js';

/** Modules that load side by side. */
const LANES = 2;
/** A module that takes longer no longer holds up the ones behind it. */
const PATIENCE_MS = 2000;

export type Finding = Description | Failure;

/** Learns what modules export, each in a process that ends as soon as it has told. */
export class Inspector {
  private readonly children = new Set<Child>();
  /** For the latest inspections: resolves when each has been delivered, or has run out of patience. */
  private readonly turns: Promise<unknown>[] = [];
  private isStopped = false;

  /** Findings are delivered in the order asked, slow ones aside, so that a contested name goes to its winner first. */
  async inspect(version: LoadOrder, deliver: (finding: Finding) => void): Promise<void> {
    const previous = this.turns.at(-1);
    const lane = this.turns.length >= LANES ? this.turns.shift() : undefined;
    let endTurn!: (value?: unknown) => void;
    this.turns.push(new Promise((resolve) => (endTurn = resolve)));

    await lane;
    const patience = setTimeout(endTurn, PATIENCE_MS);
    const finding = this.isStopped ? undefined : await this.load(version);
    await previous;
    if (finding && !this.isStopped) deliver(finding);
    clearTimeout(patience);
    endTurn();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    for (const child of this.children) child.kill('was stopped with the hub');
    await Promise.all(Array.from(this.children, ({ gone }) => gone));
  }

  private load(version: LoadOrder): Promise<Finding> {
    return new Promise((resolve) => {
      const child: Child = new Child(
        { ...version, describe: true },
        {
          report(kind, _callId, body) {
            if (kind !== Report.loaded && kind !== Report.unusable) return;
            resolve(JSON.parse(body.toString()) as Finding);
            child.kill('has been inspected');
          },
          ended: (cause) => {
            this.children.delete(child);
            const message = `It ${cause}. Correct the code outside its "execute" function.`;
            resolve({ code: 'INVALID_HANDLER', message });
          },
        },
      );
      this.children.add(child);
    });
  }
}
