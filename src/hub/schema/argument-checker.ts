import type { Failure } from '../../protocol/errors.js';
import type { Call, Caller } from '../core/call.js';
import type { Tool, ToolSource } from '../core/tool.js';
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
  /** A caller's last unfinished check for each source. Its later calls there wait, to start in the order sent. */
  private readonly unfinished = new WeakMap<Caller, Map<ToolSource, Promise<Finding>>>();

  check(tool: Tool, call: Call): Finding | Promise<Finding> {
    const { caller, args } = call;
    const validator = this.inline.validatorFor(tool, args);
    const earlier = this.unfinished.get(caller)?.get(tool.source);
    if (validator && !earlier) return failureOf(tool, validator(args));

    const bySource = this.unfinished.get(caller) ?? new Map<ToolSource, Promise<Finding>>();
    const verdict = validator ? validator(args) : this.queue.check(tool, args, () => !call.hasEnded);
    const finding = Promise.all([verdict, earlier]).then(([found]) => {
      if (bySource.get(tool.source) === finding) bySource.delete(tool.source);
      return failureOf(tool, found);
    });
    this.unfinished.set(caller, bySource.set(tool.source, finding));
    return finding;
  }

  stop(): void {
    this.queue.stop();
  }
}
