import type * as z from 'zod';
import { HubError } from '../protocol/errors.js';
import { DEFAULT_LIMITS, type Limits } from '../protocol/limits.js';
import type { Engine, LogLevel } from '../protocol/messages.js';
import { resolveUserPath, type Home } from './home.js';
import { SETTING_SCHEMAS, type Config } from './schema.js';

export type SettingName = keyof typeof SETTING_SCHEMAS;
export type Flags = Partial<Record<SettingName, unknown>>;

/** What flags and variables fix for this run, and for each setting which of them did. */
export interface Overrides {
  readonly values: Pick<Config, SettingName>;
  readonly fixedBy: Partial<Record<SettingName, string>>;
}

export interface Settings {
  readonly port: number;
  readonly host: string;
  readonly logLevel: LogLevel;
  readonly engine: Engine | undefined;
  readonly guests: boolean;
  readonly toolsDir: string;
  readonly limits: Limits;
  readonly allowedOrigins: readonly string[];
}

const SPELLINGS: Record<SettingName, { flag: string; variable: string }> = {
  port: { flag: '--port', variable: 'MCP_HUB_PORT' },
  host: { flag: '--host', variable: 'MCP_HUB_HOST' },
  logLevel: { flag: '--log-level', variable: 'MCP_HUB_LOG_LEVEL' },
  engine: { flag: '--engine', variable: 'MCP_HUB_ENGINE' },
  guests: { flag: '--no-guests', variable: 'MCP_HUB_GUESTS' },
  toolsDir: { flag: '--tools-dir', variable: 'MCP_HUB_TOOLS_DIR' },
};

/** `givenAs` names the value in the error. */
export function parseSetting<Name extends SettingName>(
  name: Name,
  value: unknown,
  givenAs: string,
): z.output<(typeof SETTING_SCHEMAS)[Name]> {
  const { data, error } = SETTING_SCHEMAS[name].safeParse(value);
  if (error)
    throw new HubError('INVALID_CONFIG', `${givenAs} ${JSON.stringify(value)} ${error.issues[0]!.message}.`);
  return data as z.output<(typeof SETTING_SCHEMAS)[Name]>;
}

export function readOverrides(flags: Flags): Overrides {
  const values: Flags = {};
  const fixedBy: Overrides['fixedBy'] = {};
  for (const name of Object.keys(SPELLINGS) as SettingName[]) {
    const { flag, variable } = SPELLINGS[name];
    const value = flags[name] ?? (process.env[variable] || undefined);
    if (value === undefined) continue;
    fixedBy[name] = flags[name] === undefined ? variable : flag;
    values[name] = parseSetting(name, value, fixedBy[name]);
  }
  return { values: values as Overrides['values'], fixedBy };
}

export function resolveSettings(home: Home, config: Config, { values }: Overrides): Settings {
  const chosen = { ...config, ...values };
  // A path in the file is relative to the file, one on the command line to the current folder.
  const toolsBase = values.toolsDir === undefined ? home.folder : '.';
  return {
    port: chosen.port ?? 5005,
    host: chosen.host ?? 'localhost',
    logLevel: chosen.logLevel ?? 'info',
    engine: chosen.engine,
    guests: chosen.guests ?? true,
    toolsDir: resolveUserPath(chosen.toolsDir ?? home.tools, toolsBase),
    limits: { ...DEFAULT_LIMITS, ...config.limits },
    allowedOrigins: config.allowedOrigins ?? [],
  };
}
