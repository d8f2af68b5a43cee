import type { RawJson } from '../../base/json/raw-json.js';
import type { JsonObject } from '../../base/json/values.js';
import type { Tool } from '../core/tool.js';
import { costOf, type Cost } from './cost.js';
import { createValidator, type Validator } from './validator.js';

/** Some tens of milliseconds at the worst. */
const MAX_STEPS = 4_000_000;
/** Compiling counts as checking arguments of this size. */
const MIN_COUNTED_BYTES = 400;
/** A burst of first calls may spend this much of each period on compiling. */
const COMPILE_MS_PER_PERIOD = 100;
const PERIOD_MS = 1000;

interface Plan extends Cost {
  readonly validator: Validator | undefined;
}

const NEVER: Plan = { perValue: 0, perByte: 0, validator: undefined };
const ANYTHING_GOES: Plan = { ...NEVER, validator: () => undefined };

function planFor({ definition }: Tool): Plan {
  const schema = definition.schema.parse() as JsonObject;
  if (Object.keys(schema).length === 0) return ANYTHING_GOES;
  const cost = costOf(schema);
  if (!cost || cost.perByte * MIN_COUNTED_BYTES > MAX_STEPS) return NEVER;
  try {
    return { ...cost, validator: createValidator(definition.schema, 'inline') };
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

  validatorFor(tool: Tool, args: RawJson): Validator | undefined {
    const { perValue, perByte, validator } = this.plans.get(tool) ?? this.planIfThereIsTime(tool);
    return perValue * args.maxValues + perByte * args.size <= MAX_STEPS ? validator : undefined;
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
