import { watchFolder } from '../base/files/watch.js';
import type { LiveConfig } from '../home/live-config.js';
import type { Token } from './access/token.js';
import type { Logger } from './log/log.js';

/** Takes up each save of the config and the token. Returns the function that stops it. */
export function followHome(config: LiveConfig, token: Token, logger: Logger): () => void {
  const reportIgnoredKeys = (): void => {
    const { ignoredKeys = [] } = config.file;
    if (ignoredKeys.length === 0) return;
    logger.warn(
      `These keys in config.json are another program's, and are ignored: ${ignoredKeys.join(', ')}.`,
    );
  };
  reportIgnoredKeys();
  config.changed.listen(reportIgnoredKeys);

  return watchFolder({
    folder: config.home.folder,
    wants: (fileName) => ['config.json', 'token'].includes(fileName),
    onChange() {
      token.refresh();
      const fault = config.reloadIfValid();
      if (fault) logger.error({ code: 'INVALID_CONFIG' }, `${fault} The hub keeps its last good settings.`);
    },
  });
}
