import { locateHome, prepareHome } from '../../home/home.js';
import { LiveConfig } from '../../home/live-config.js';
import { readOverrides, type Flags } from '../../home/settings.js';
import { startDaemon } from '../../hub/daemon.js';
import { openLog } from '../../hub/log/log.js';
import type { HomeOptions } from '../options.js';

export type StartOptions = HomeOptions & Flags;

/** SIGHUP is also what Windows sends when the console window is closed. */
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** The listeners stay: `npm start` passes Ctrl+C on, so it arrives twice. */
function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of STOP_SIGNALS) process.on(signal, () => resolve());
    // A parent that forked the hub, such as SillyTavern, stops it by letting go. Windows has no signal for that.
    process.on('disconnect', resolve);
    // Listening for that must not keep alive a hub that has failed to start.
    process.channel?.unref();
    if (process.send && !process.connected) resolve();
  });
}

export async function start(options: StartOptions): Promise<void> {
  // Commander says true when --no-guests is absent, which must not override the config.
  const overrides = readOverrides({ ...options, guests: options.guests === false ? false : undefined });
  const home = locateHome(options.home);
  await prepareHome(home);
  const config = new LiveConfig(home, overrides);
  const log = openLog(config.settings.logLevel);
  const stopping = stopRequested();
  const daemon = await startDaemon(config, log);
  const keepOpen = process.stdout.isTTY ? '\nKeep this window open; Ctrl+C stops the hub.' : '';
  // After `npm start`, the command is probably not on the PATH.
  const command = process.env.npm_lifecycle_event === 'start' ? 'node bin/mcp-hub.js' : 'mcp-hub';
  log.announce(
    `Settings are in ${home.config}. To try a tool, run: ${command} call roll_dice notation=2d6${keepOpen}`,
  );

  await stopping;
  log.logger.info('Stopping. Running calls get a few seconds to finish.');
  await daemon.stop();
  log.logger.info('Stopped.');
  await log.drain();
  // Clients that do not answer the close frame would keep the process alive.
  process.exit(0);
}
