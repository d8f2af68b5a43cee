import type { Call } from '../core/call.js';
import type { Failure } from '../core/failure.js';
import type { Tool } from '../core/tool.js';
import type { JsonSchema } from './ajv.js';
import { CheckQueue } from './check-queue.js';
import { stepsPerByte } from './cost.js';
import { createValidator, type Validator, type Verdict } from './validator.js';

/** A few milliseconds at the worst. A check that could take longer runs in another process. */
const MAX_INLINE_STEPS = 2_000_000;
/** Compiling counts as checking arguments of this size. */
const MIN_COUNTED_BYTES = 200;

interface Plan {
  readonly maxInlineBytes: number;
  readonly validator: Validator | undefined;
}

function planFor({ definition }: Tool): Plan {
  const schema = definition.schema.parse() as JsonSchema;
  if (Object.keys(schema).length === 0) return { maxInlineBytes: Infinity, validator: () => undefined };
  const maxInlineBytes = MAX_INLINE_STEPS / stepsPerByte(schema);
  return {
    maxInlineBytes,
    validator: maxInlineBytes < MIN_COUNTED_BYTES ? undefined : createValidator(schema),
  };
}

function failureOf({ name, source }: Tool, verdict: Verdict): Failure | undefined {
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

/** Checks arguments against their tool's schema without ever stalling the hub. */
export class ArgumentChecker {
  private readonly plans = new WeakMap<Tool, Plan>();
  private readonly queue = new CheckQueue();

  check(tool: Tool, call: Call): Failure | undefined | Promise<Failure | undefined> {
    let plan = this.plans.get(tool);
    if (!plan) this.plans.set(tool, (plan = planFor(tool)));
    if (plan.validator && call.args.size <= plan.maxInlineBytes)
      return failureOf(tool, plan.validator(call.args));
    return this.queue
      .check(tool, call.args, () => !call.hasEnded)
      .then((verdict) => failureOf(tool, verdict));
  }

  stop(): void {
    this.queue.stop();
  }
}
