// Real SillyTavern on loopback, with data of its own and a scripted model.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packagePath } from '../../../src/base/package.js';
import { cleanEnvironment, temporaryFolder, type Scope } from '../../support/hub.js';
import { freePort } from '../../support/ports.js';
import { eventually } from '../../support/wait.js';
import { MODEL_NAME, startModel, type ScriptedModel } from './model.js';
import { serveRepository, type Repository } from './repository.js';

export interface TavernOptions {
  /** Top-level keys of config.yaml. */
  config?: object;
  env?: NodeJS.ProcessEnv;
  /** Changes the user's settings.json before the start. */
  settings?: (settings: any) => void;
  /** Runs before the start, to put a server plugin in place, say. */
  prepare?: (paths: { pluginsFolder: string; userFolder: string; repository: Repository }) => unknown;
}

export interface Tavern {
  url: string;
  port: number;
  model: ScriptedModel;
  repository: Repository;
  /** The data of SillyTavern's one user: settings.json, chats, extensions. */
  userFolder: string;
  /** All that the server has printed. */
  output: string;
  process: ChildProcess;
}

const FIRST_START_MS = 300_000;

const NO_OUTSIDE_REQUESTS = {
  listen: false,
  browserLaunch: { enabled: false },
  whitelistDockerHosts: false,
  enableDownloadableTokenizers: false,
  extensions: { enabled: true, autoUpdate: false, models: { autoDownload: false } },
  enableServerPluginsAutoUpdate: false,
};

function link(target: string, path: string) {
  mkdirSync(target, { recursive: true });
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path, 'junction');
}

/** SillyTavern loads plugins from beside its code, so each run gets its own copy of that. */
function layOutServer(folder: string) {
  const modules = realpathSync(packagePath('test/browser/node_modules'));
  const installed = join(modules, 'sillytavern');
  for (const name of ['server.js', 'package.json', 'webpack.config.js', 'src', 'plugins']) {
    cpSync(join(installed, name), join(folder, 'server', name), { recursive: true });
  }
  for (const name of ['public', 'default', 'node_modules']) {
    link(join(installed, name), join(folder, 'server', name));
  }
  link(modules, join(folder, 'node_modules'));
  // Saves compiling the front end each time. In a container, SillyTavern uses the second place.
  for (const place of ['data', 'server/dist']) {
    link(join(modules, '.cache/sillytavern'), join(folder, place, '_webpack'));
  }
}

function seedSettings(server: string, model: ScriptedModel) {
  const settings = JSON.parse(readFileSync(join(server, 'default/content/settings.json'), 'utf8'));
  Object.assign(settings, { firstRun: false, main_api: 'openai' });
  settings.power_user.auto_connect = true;
  Object.assign(settings.oai_settings, {
    chat_completion_source: 'custom',
    custom_url: model.url,
    custom_model: MODEL_NAME,
  });
  const server_urls = { generic: model.url };
  Object.assign(settings.textgenerationwebui_settings, {
    type: 'generic',
    generic_model: MODEL_NAME,
    server_urls,
  });
  return settings;
}

/** Resolves once SillyTavern listens. The extension is not installed yet. */
export async function startSillyTavern(scope: Scope, options: TavernOptions = {}): Promise<Tavern> {
  const folder = temporaryFolder(scope);
  const server = join(folder, 'server');
  const userFolder = join(folder, 'data/default-user');
  const [model, repository] = await Promise.all([startModel(scope), serveRepository(scope)]);
  layOutServer(folder);

  const settings = seedSettings(server, model);
  options.settings?.(settings);
  mkdirSync(userFolder);
  writeFileSync(join(userFolder, 'settings.json'), JSON.stringify(settings));
  const config: any = { ...NO_OUTSIDE_REQUESTS, ...options.config };
  // JSON is YAML.
  writeFileSync(join(folder, 'config.yaml'), JSON.stringify(config));
  await options.prepare?.({ pluginsFolder: join(server, 'plugins'), userFolder, repository });

  const port = await freePort();
  const args = ['--configPath', join(folder, 'config.yaml'), '--dataRoot', join(folder, 'data')];
  const child = spawn(process.execPath, ['server.js', ...args, '--port', String(port)], {
    cwd: server,
    env: cleanEnvironment(options.env),
  });
  const exited = once(child, 'exit');
  scope.teardown(() => (child.kill(), exited));

  const url = `${config.ssl?.enabled ? 'https' : 'http'}://127.0.0.1:${port}`;
  const tavern = { url, port, model, repository, userFolder, output: '', process: child };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => (tavern.output += text));
  }
  const isListening = () => {
    if (child.exitCode !== null) throw new Error(`SillyTavern did not start: ${tavern.output}`);
    return tavern.output.includes('SillyTavern is listening');
  };
  await eventually(isListening, 'SillyTavern to listen', FIRST_START_MS);
  return tavern;
}
