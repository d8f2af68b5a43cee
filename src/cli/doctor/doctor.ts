import { existsSync } from 'node:fs';
import { messageOf } from '../../base/errors.js';
import { readConfig } from '../../home/config-file.js';
import { locateHome, type Home } from '../../home/home.js';
import type { Config } from '../../home/schema.js';
import { serverEntries } from '../../home/servers/read-entries.js';
import { readOverrides, resolveSettings, type Settings } from '../../home/settings.js';
import type { HubStatus, ServerStatus } from '../../protocol/messages.js';
import { EXIT_FAILED, EXIT_USAGE } from '../command-error.js';
import { ifHubRuns } from '../connect.js';
import { checkStart } from '../embedded/try-listening.js';
import type { LocalOptions } from '../options.js';
import { counted, indented, print, printJson } from '../output.js';
import { reportWithoutHub } from '../server/configured.js';
import { headlineOf, remarksOn, type ServerReport } from '../server/report.js';
import { serversOf } from '../server/wait.js';
import { checkFiles, checkRunningHub, NODE_FINDING, type Finding } from './system-checks.js';

const LABEL_WIDTH = 9;

function checkConfig(home: Home): { finding: Finding; config?: Config; settings?: Settings } {
  try {
    const config = readConfig(home.config);
    const settings = resolveSettings(home, config ?? {}, readOverrides({}));
    const finding = (verdict: Finding['verdict'], state: string, ...details: string[]): Finding => ({
      check: 'config',
      verdict,
      summary: `${home.config} ${state}.`,
      details,
    });
    if (config?.ignoredKeys) {
      const remedy = `They are ignored, and can be deleted: ${config.ignoredKeys.join(', ')}`;
      return { config, settings, finding: finding('note', "holds another client's settings", remedy) };
    }
    if (config) return { config, settings, finding: finding('ok', 'is valid') };
    if (!existsSync(home.config))
      return { settings, finding: finding('ok', 'will be made at the first start') };
    const remedy = 'A running hub keeps its last settings. For default settings, write {} in the file.';
    return { settings, finding: finding('note', 'is empty', remedy) };
  } catch (error) {
    const summary = 'The settings cannot be used.';
    return { finding: { check: 'config', verdict: 'problem', summary, details: [messageOf(error)] } };
  }
}

function serverFinding(report: ServerReport): Finding {
  const isBroken = ['failed', 'retrying', 'needs-sign-in'].includes(report.state);
  const isNotable = report.state === 'starting' || report.warnings.length > 0;
  const details = remarksOn(report);
  if (report.state === 'starting')
    details.push('A first start may take minutes to download. Check again shortly.');
  const verdict = isBroken ? 'problem' : isNotable ? 'note' : 'ok';
  return { check: 'server', verdict, summary: `Server ${headlineOf(report)}`, details };
}

/** What the hub says of itself, or why it says nothing. */
async function askHub(
  options: LocalOptions,
): Promise<{ status: HubStatus; servers: ServerStatus[] } | Finding> {
  try {
    const answer = await ifHubRuns(options, async (client) => ({
      servers: await serversOf(client).list(),
      status: await client.request('get_status', {}),
    }));
    const details = ['Start it with: mcp-hub start'];
    return answer ?? { check: 'hub', verdict: 'note', summary: 'The hub is not running.', details };
  } catch (error) {
    return {
      check: 'hub',
      verdict: 'problem',
      summary: 'The hub cannot be asked.',
      details: [messageOf(error)],
    };
  }
}

async function examine(options: LocalOptions): Promise<Finding[]> {
  const home = locateHome(options.home);
  const { finding, config = {}, settings } = checkConfig(home);
  const first = [NODE_FINDING, finding, ...checkFiles(home)];
  const hub = await askHub(options);
  if ('status' in hub)
    return [...first, ...checkRunningHub(hub.status, config), ...hub.servers.map(serverFinding)];
  const servers = serverEntries(config, home).map((entry) => reportWithoutHub(entry, home));
  return [...first, hub, ...(settings ? await checkStart(settings) : []), ...servers.map(serverFinding)];
}

function printFinding({ verdict, summary, details = [] }: Finding): void {
  const label = verdict === 'problem' ? 'PROBLEM' : verdict;
  print(label.padEnd(LABEL_WIDTH) + indented([summary, ...details].join('\n'), LABEL_WIDTH).trimStart());
}

export async function doctor(options: LocalOptions): Promise<void> {
  const findings = await examine(options);
  const problems = findings.filter(({ verdict }) => verdict === 'problem');
  if (problems.length > 0)
    process.exitCode = problems.some(({ check }) => check === 'config') ? EXIT_USAGE : EXIT_FAILED;
  if (options.json) return printJson(findings);
  findings.forEach(printFinding);
  print(problems.length === 0 ? '\nNo problems found.' : `\n${counted(problems.length, 'problem')} found.`);
}
