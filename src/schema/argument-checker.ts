import type { Call, Caller } from '../core/call.js';
import type { Failure } from '../core/failure.js';
import type { Tool } from '../core/tool.js';
import { CheckQueue } from './check-queue.js';
import { InlineChecks } from './inline-checks.js';
import type { Verdict } from './validator.js';

type Finding = Failure | undefined;

function failureOf({ name, source }: Tool, verdict: Verdict): Finding {
  if (!verdict) return undefined;
  if (verdict.fault === 'arguments') {
    const message = `Invalid arguments for "${name}": ${verdict.detail}. Correct them and call again.`;
    return { code: 'INVALID_ARGUMENTS', message };
  }
  if (verdict.fault === 'cost') {
    const message = `Checking the arguments for "${name}" took too much time or memory. Send less, or simplify the tool's schema.`;
    return { code: 'INVALID_ARGUMENTS', message };
  }
  // The user cannot mend a server's schema, and the server checks its own arguments.
  if (source.kind === 'server') return undefined;
  const message = `The JSON Schema of "${name}" cannot be used (${verdict.detail}). Its author must correct it.`;
  return { code: 'INVALID_SCHEMA', message };
}

/** Checks arguments against their tool's schema: at once if that is sure to be cheap, else in another process. */
export class ArgumentChecker {
  private readonly inline = new InlineChecks();
  private readonly queue = new CheckQueue();
  /** Each caller's last unfinished check. Its later calls wait for it, so that they start in the order sent. */
  private readonly lastOf = new Map<Caller, Promise<Finding>>();

  check(tool: Tool, call: Call): Finding | Promise<Finding> {
    const { caller, args } = call;
    const validator = this.inline.validatorFor(tool, args.size);
    const earlier = this.lastOf.size > 0 ? this.lastOf.get(caller) : undefined;
    if (validator && !earlier) return failureOf(tool, validator(args));

    const verdict = validator ? validator(args) : this.queue.check(tool, args, () => !call.hasEnded);
    const finding = Promise.all([verdict, earlier]).then(([found]) => {
      if (this.lastOf.get(caller) === finding) this.lastOf.delete(caller);
      return failureOf(tool, found);
    });
    this.lastOf.set(caller, finding);
    return finding;
  }

  stop(): void {
    this.queue.stop();
  }
}
