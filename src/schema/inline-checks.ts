import type { Tool } from '../core/tool.js';
import type { JsonSchema } from './ajv.js';
import { stepsPerByte } from './cost.js';
import { createValidator, type Validator } from './validator.js';

/** A few milliseconds at the worst. */
const MAX_STEPS = 2_000_000;
/** Compiling counts as checking arguments of this size. */
const MIN_COUNTED_BYTES = 200;
/** A burst of first calls may spend this much of each period on compiling. */
const COMPILE_MS_PER_PERIOD = 100;
const PERIOD_MS = 1000;

interface Plan {
  readonly maxBytes: number;
  readonly validator: Validator | undefined;
}

const NEVER: Plan = { maxBytes: 0, validator: undefined };

function planFor({ definition }: Tool): Plan {
  const schema = definition.schema.parse() as JsonSchema;
  if (Object.keys(schema).length === 0) return { maxBytes: Infinity, validator: () => undefined };
  const maxBytes = MAX_STEPS / stepsPerByte(schema);
  try {
    return maxBytes < MIN_COUNTED_BYTES ? NEVER : { maxBytes, validator: createValidator(schema, 'inline') };
  } catch {
    // Such as for a pattern that needs backtracking. The other process can run it, or say what is wrong.
    return NEVER;
  }
}

/** The checks that are cheap enough for the hub's own thread. */
export class InlineChecks {
  private readonly plans = new WeakMap<Tool, Plan>();
  private periodStart = 0;
  private spentMs = 0;

  validatorFor(tool: Tool, argumentBytes: number): Validator | undefined {
    const { maxBytes, validator } = this.plans.get(tool) ?? this.planIfThereIsTime(tool);
    return argumentBytes <= maxBytes ? validator : undefined;
  }

  private planIfThereIsTime(tool: Tool): Plan {
    const start = performance.now();
    if (start - this.periodStart > PERIOD_MS) [this.periodStart, this.spentMs] = [start, 0];
    if (this.spentMs > COMPILE_MS_PER_PERIOD) return NEVER;
    const plan = planFor(tool);
    this.plans.set(tool, plan);
    this.spentMs += performance.now() - start;
    return plan;
  }
}
