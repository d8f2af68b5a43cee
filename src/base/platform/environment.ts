// What the hub takes from the system around it.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';

export type Environment = Readonly<Record<string, string | undefined>>;

/** What programs need in order to run and to reach the network. Any other variable may be someone's secret. */
const INHERITED = new RegExp(
  `^(${[
    'PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\\w+|TMPDIR|TEMP|TMP',
    'XDG_\\w+_(HOME|DIRS?)|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|LD_LIBRARY_PATH',
    '(HTTPS?|ALL|NO)_PROXY|NODE_USE_ENV_PROXY',
    'SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|(REQUESTS|CURL)_CA_BUNDLE',
    // Where launchers keep their programs and downloads.
    'NPM_CONFIG_(CACHE|PREFIX)|UV_(CACHE|TOOL|PYTHON_INSTALL)_DIR|(JAVA|VOLTA|PNPM)_HOME|DOCKER_(HOST|CONTEXT)',
    // Windows
    'PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|OS|PROCESSOR_ARCHITECTURE|NUMBER_OF_PROCESSORS',
    'USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA|PROGRAMDATA|PROGRAMW6432|PROGRAMFILES(\\(X86\\))?',
    // Termux
    'PREFIX|LD_PRELOAD|TERMUX_\\w+|ANDROID_\\w*(ROOT|DATA)',
  ].join('|')})$`,
  'i',
);

/** The harmless part of the hub's environment, with `own` on top. */
export function childEnvironment(
  own: Environment,
  parent: Environment = process.env,
  platform: NodeJS.Platform = process.platform,
): Environment {
  // Windows ignores case, and of "Path" and "PATH" it would pass on just one.
  const spell = (name: string): string => (platform === 'win32' ? name.toUpperCase() : name);
  const inherited = Object.entries(parent).filter(([name]) => INHERITED.test(name));
  const variables = [...inherited, ...Object.entries(own)];
  return Object.fromEntries(variables.map(([name, value]) => [spell(name), value]));
}

/** Expands a leading `~` in a path, as a shell would. */
export const expandTilde = (word: string): string => word.replace(/^~(?=$|[\\/])/, () => homedir());

/** The name by which a container reaches the computer that it runs on. Undefined outside a container. */
export function hostAlias(exists: (path: string) => boolean = existsSync): string | undefined {
  if (exists('/run/.containerenv')) return 'host.containers.internal';
  return exists('/.dockerenv') ? 'host.docker.internal' : undefined;
}
