import type { Failure } from '../../protocol/errors.js';
import type { Call, Caller, CallObserver } from '../core/call.js';
import type { Tool, ToolSource } from '../core/tool.js';
import { CheckQueue, type Job } from './check-queue.js';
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

interface Wait {
  /** The same caller's waiting calls to the same source, oldest first. They start in that order. */
  readonly line: Set<Wait>;
  readonly resolve: (finding: Finding) => void;
  /** Set until its check is done. */
  job?: Job | undefined;
  finding?: Finding;
}

function advance(line: Set<Wait>): void {
  for (const wait of line) {
    if (wait.job) return;
    line.delete(wait);
    wait.resolve(wait.finding);
  }
}

/** Checks arguments against their tool's schema: at once if that is sure to be cheap, else in another process. */
export class ArgumentChecker implements CallObserver {
  private readonly inline = new InlineChecks();
  private readonly queue = new CheckQueue();
  private readonly lines = new WeakMap<Caller, WeakMap<ToolSource, Set<Wait>>>();
  private readonly waits = new WeakMap<Call, Wait>();

  check(tool: Tool, call: Call): Finding | Promise<Finding> {
    const { caller, args } = call;
    const validator = this.inline.validatorFor(tool, args);
    const earlier = this.lines.get(caller)?.get(tool.source);
    const finding = validator && failureOf(tool, validator(args));
    if (validator && !earlier?.size) return finding;

    const line = earlier ?? new Set<Wait>();
    this.lines.set(caller, (this.lines.get(caller) ?? new WeakMap()).set(tool.source, line));
    return new Promise((resolve) => {
      const wait: Wait = { line, resolve, finding };
      line.add(wait);
      this.waits.set(call, wait);
      if (validator) return;
      wait.job = {
        tool,
        args,
        onVerdict(verdict) {
          wait.job = undefined;
          wait.finding = failureOf(tool, verdict);
          advance(line);
        },
      };
      this.queue.add(wait.job);
    });
  }

  /** Lets go of the arguments of a call that has ended while it waited. */
  ended(call: Call): void {
    const wait = call.tool ? undefined : this.waits.get(call);
    if (!wait?.line.delete(wait)) return;
    if (wait.job) this.queue.remove(wait.job);
    wait.resolve(undefined);
    advance(wait.line);
  }

  stop(): void {
    this.queue.stop();
  }
}
