// The official suite's client scenarios, with the hub as the client.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { packagePath } from '../../src/base/package.js';
import { runSuite } from './suite.js';

const REVISIONS = ['2025-11-25', '2026-07-28'];
const DRIVER = fileURLToPath(new URL('client-driver.js', import.meta.url));
const REQUIREMENTS = 'test/conformance/node_modules/@modelcontextprotocol/conformance/requirements';

function scenariosRequiredBy(revision: string) {
  const yaml = readFileSync(packagePath(`${REQUIREMENTS}/${revision}.yaml`), 'utf8');
  const scenarios = /^client:\r?\n((?: +- .*\r?\n)+)/m.exec(yaml)?.[1]?.match(/[^\s-]\S*/g);
  if (!scenarios) throw new Error(`The suite lists no client scenarios for ${revision}.`);
  return scenarios;
}

/** One at a time: with --requirements the suite starts every hub at once, and one scenario measures a delay. */
export async function runClientScenarios(): Promise<boolean> {
  const unexpected: string[] = [];
  for (const revision of REVISIONS) {
    for (const scenario of scenariosRequiredBy(revision)) {
      const options = {
        '--command': `"${process.execPath}" "${DRIVER}"`,
        '--scenario': scenario,
        '--spec-version': revision,
        '--expected-failures': packagePath('test/conformance/client-expected-failures.yaml'),
      };
      if (!(await runSuite(['client', ...Object.entries(options).flat()])))
        unexpected.push(`${revision} ${scenario}`);
    }
  }
  console.log(`Client scenarios with an unexpected result: ${unexpected.join(', ') || 'none'}`);
  return unexpected.length === 0;
}
