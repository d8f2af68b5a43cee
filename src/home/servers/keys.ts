// What each MCP client calls the parts of a server's entry.
import { bareSpelling } from '../spelling.js';

const SPELLINGS = {
  type: ['type', 'transport', 'transportType'],
  command: ['command', 'cmd'],
  args: ['args', 'arguments'],
  env: ['env', 'environment'],
  envFile: ['envFile'],
  cwd: ['cwd', 'workingDirectory'],
  url: ['url', 'serverUrl', 'baseUrl'],
  httpUrl: ['httpUrl'],
  headers: ['headers', 'httpHeaders'],
  oauth: ['oauth', 'auth'],
  disabled: ['disabled'],
  enabled: ['enabled', 'isActive'],
  prefix: ['prefix'],
  timeoutMs: ['timeoutMs'],
  start: ['start'],
  idleMs: ['idleMs'],
  includeTools: ['includeTools', 'enabledTools', 'allowedTools', 'tools'],
  excludeTools: ['excludeTools', 'disabledTools'],
};

export type Field = keyof typeof SPELLINGS;

export const ENTRY_KEYS: readonly string[] = Object.values(SPELLINGS).flat();

const FIELDS = new Map(
  Object.entries(SPELLINGS).flatMap(([field, keys]) =>
    keys.map((key) => [bareSpelling(key), field as Field]),
  ),
);

export const fieldOf = (key: string): Field | undefined => FIELDS.get(bareSpelling(key));

export const isAutoApproval = (key: string): boolean =>
  /^(autoapprove|alwaysallow|trust$)/.test(bareSpelling(key));

/** Keys that are meant for a reader, so that ignoring them needs no warning. */
export const isRemark = (key: string): boolean =>
  /^(name|description|version|gallery|source|\/\/.*|\$?comments?)$/.test(bareSpelling(key));
