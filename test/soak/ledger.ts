import { isDeepStrictEqual } from 'node:util';
import type { Door, Ending } from './clients.js';
import type { Source } from './stage.js';
import type { Job } from './work.js';

const MAX_PROBLEMS = 20;
/** What a lost source may be reported as. The MCP doors tell no code. */
const LOSS_CODES = new Set([undefined, 'PROVIDER_GONE', 'TOOL_NOT_FOUND', 'TOOL_EXECUTION_FAILED']);

export interface Attempt {
  door: Door;
  source: Source;
  job: Job;
  /** Whether the soak harmed the source, or dropped the client, while the call ran. */
  wasSourceHarmed: boolean;
  wasClientDropped: boolean;
}

/** Names the ending if it is the call's own result or a truthful error. */
export function judge({ job, source, wasSourceHarmed, wasClientDropped }: Attempt, ending: Ending) {
  const { key, plan, padding } = job;
  if ('value' in ending && plan === 'ask') {
    const has = (answer: string) => isDeepStrictEqual(ending.value, { key, padding, answer });
    if (has(key)) return 'answered';
    // The stdio server is shared, and its questions do not name their calls.
    return has('none') && (source === 'stdio' || wasClientDropped) ? 'not asked' : undefined;
  }
  if ('value' in ending) {
    const isDue = plan === 'answer' || plan === 'slow';
    return isDue && isDeepStrictEqual(ending.value, { key, padding }) ? 'result' : undefined;
  }
  const { code, message } = ending;
  if (message.includes('planned failure')) {
    return plan === 'fail' && message.includes(` ${key}.`) ? 'own error' : undefined;
  }
  if (code === 'TIMEOUT' || code === 'CANCELLED') return plan === 'hang' ? 'given up' : undefined;
  if (wasClientDropped && (code === 'DROPPED' || code === 'BAD_REPLY')) return 'client dropped';
  const isTimeout = message.includes('no answer or progress');
  return wasSourceHarmed && LOSS_CODES.has(code) && !isTimeout ? 'source lost' : undefined;
}

const count = (counts: Record<string, number>, name: string) => (counts[name] = (counts[name] ?? 0) + 1);

/** What a run saw. */
export class Ledger {
  calls = 0;
  readonly endings: Record<string, number> = {};
  /** Right results by door and source. */
  readonly results: Record<string, Record<string, number>> = {};
  readonly faults: Record<string, number> = {};
  /** After each round, once the hub is at rest. */
  readonly heldMiB: number[] = [];
  /** The same without compiled code. */
  readonly dataMiB: number[] = [];
  /** Over a further fifth of the calls, on connections that last. */
  calmGrowthMiB: number | undefined;
  peakRssMiB = 0;
  readonly problems: string[] = [];

  readonly complain = (problem: string) => {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push(problem);
  };

  record(attempt: Attempt, ending: Ending) {
    const { door, source, job } = attempt;
    const verdict = judge(attempt, ending);
    count(this.endings, verdict ?? 'wrong');
    if (verdict === 'result') count((this.results[door] ??= {}), source);
    if (verdict) return;
    this.complain(`${door} to ${source}, ${job.plan} ${job.key}: ${JSON.stringify(ending).slice(0, 300)}`);
  }

  recordFault(name: string) {
    count(this.faults, name);
  }
}
