import { resolve } from 'node:path';
import { shellWord } from '../../base/platform/shell-word.js';
import { escapeToOneLine } from '../../base/text/escape-controls.js';
import type { ServerState, ServerStatus, ToolInfo } from '../../protocol/messages.js';
import type { HomeOptions, LocalOptions } from '../options.js';
import { counted, indented, print, printJson, printTable } from '../output.js';

export type ToolSummary = Pick<ToolInfo, 'name' | 'description' | 'source'>;

export interface ServerReport extends Omit<ServerStatus, 'state'> {
  /** Adds the state `stopped`, for a server that looks fine while no hub runs. */
  readonly state: ServerState | 'stopped';
  readonly tools?: readonly ToolSummary[];
}

export const START_THE_HUB = 'The hub is not running. Start it with: mcp-hub start';

export const isUsable = ({ state }: ServerReport): boolean => state === 'ready' || state === 'idle';

const stateText = ({ state }: ServerReport): string => (state === 'needs-sign-in' ? 'needs sign-in' : state);

/** A `server` command for the user to copy, for the same home folder as this one. */
export function serverCommand(verb: string, argument: string, { home }: HomeOptions): string {
  return `mcp-hub server ${verb} ${shellWord(argument)}${home ? ` --home ${shellWord(resolve(home))}` : ''}`;
}

/** Why it is not ready, and its warnings. */
export function remarksOn({ state, cause, nextTryAt, warnings }: ServerReport): string[] {
  const seconds = nextTryAt === undefined ? 0 : Math.ceil((nextTryAt - Date.now()) / 1000);
  return [
    ...(cause && state !== 'disabled' ? [cause] : []),
    ...(seconds > 1 ? [`The hub tries again in ${seconds} s.`] : []),
    ...warnings.map((warning) => `Warning: ${escapeToOneLine(warning)}`),
  ];
}

export function headlineOf(report: ServerReport): string {
  const summaries: Record<ServerReport['state'], string> = {
    ready: `is ready, with ${counted(report.toolCount, 'tool')}`,
    idle: `starts when needed, with ${counted(report.toolCount, 'tool')}`,
    starting: 'is starting',
    retrying: 'is not working',
    failed: 'cannot start',
    'needs-sign-in': 'needs you to sign in',
    disabled: 'is switched off',
    stopped: 'will start with the hub',
  };
  return `"${escapeToOneLine(report.name)}" ${summaries[report.state]}.`;
}

/** One server with its tools, or with why it has none. */
export function printReport(report: ServerReport, { json }: LocalOptions): void {
  if (json) return printJson(report);
  print([headlineOf(report), ...remarksOn(report).map((remark) => indented(remark, 2))].join('\n'));
  if (report.tools?.length) printTable(report.tools.map(({ name, description }) => ['', name, description]));
}

export function printServerTable(reports: readonly ServerReport[]): void {
  printTable([
    ['NAME', 'STATE', 'TRANSPORT', 'TOOLS'],
    ...reports.map((report) => [
      report.name,
      stateText(report),
      report.transport ?? '-',
      isUsable(report) || report.toolCount > 0 ? report.toolCount : '-',
    ]),
  ]);
  for (const report of reports) {
    const remarks = remarksOn(report);
    if (remarks.length > 0) print(`\n${escapeToOneLine(report.name)}:\n${indented(remarks.join('\n'), 2)}`);
  }
}
