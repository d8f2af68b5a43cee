// `npm run test:conformance [-- server | client]`
import { runClientScenarios } from './client.js';
import { runServerScenarios } from './server.js';
import { prepareSuite } from './suite.js';

const [only] = process.argv.slice(2);
prepareSuite();
const results = [
  only === 'client' || (await runServerScenarios()),
  only === 'server' || (await runClientScenarios()),
];
process.exitCode = results.every(Boolean) ? 0 : 1;
