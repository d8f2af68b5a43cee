// npm run soak -- [--calls N] [--seed N] [--max-seconds N] [--engine uws|node] [--only calls|limits]
import { Command, InvalidArgumentError, Option } from 'commander';
import type { Scope } from '../support/hub.js';
import { LIMIT_TRIALS, runTrial } from './limit-trials.js';
import { soak } from './soak.js';

function wholeNumber(text: string) {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number.');
}

const options = new Command('npm run soak --')
  .description(
    'Pushes calls through every door and source under faults, and a fifth as many without, then tries each limit at full size.',
  )
  .option('--calls <count>', 'how many calls, at least', wholeNumber, 1_000_000)
  .option('--seed <number>', 'fixes the mix of calls and the order of faults', wholeNumber, 1)
  .option('--max-seconds <seconds>', 'fail if the calls are not through by then', wholeNumber, 900)
  .addOption(new Option('--engine <name>').choices(['uws', 'node']))
  .addOption(new Option('--only <part>').choices(['calls', 'limits']))
  .parse()
  .opts<{ calls: number; seed: number; maxSeconds: number; engine?: string; only?: string }>();

/** `part` resolves to a line of findings, or throws. */
async function report(title: string, part: (scope: Scope) => Promise<string>) {
  const cleanUps: (() => unknown)[] = [];
  const startedAt = Date.now();
  try {
    const findings = await part({ teardown: (cleanUp) => cleanUps.unshift(cleanUp) });
    console.log(`ok    ${title} (${((Date.now() - startedAt) / 1000).toFixed(1)} s): ${findings}`);
  } catch (error) {
    console.log(`FAIL  ${title}: ${String(error)}`);
    process.exitCode = 1;
  }
  for (const cleanUp of cleanUps) await cleanUp();
}

if (options.only !== 'limits') {
  await report(`calls with seed ${options.seed}`, async (scope) => {
    const ledger = await soak(scope, { ...options, rounds: 5 });
    for (const table of [ledger.results, ledger.endings, ledger.faults]) console.table(table);
    const memory = [
      `${ledger.heldMiB.join(', ')} MiB held after each round`,
      `${ledger.dataMiB.join(', ')} MiB without compiled code`,
      `${ledger.calmGrowthMiB} MiB gained in the calls without faults`,
      `peak RSS ${ledger.peakRssMiB} MiB`,
    ].join('; ');
    if (ledger.problems.length > 0) throw new Error([memory, ...ledger.problems].join('\n  '));
    return `${ledger.calls} calls, ${memory}`;
  });
}
if (options.only !== 'calls') {
  for (const title of Object.keys(LIMIT_TRIALS)) {
    await report(title, async (scope) => `peak RSS ${await runTrial(scope, title, {}, options.engine)} MiB`);
  }
}
