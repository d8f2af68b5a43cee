// A member cannot read a server's secrets, and so could not type them again after removing it by mistake.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { HubError } from '../../protocol/errors.js';
import type { Home } from '../home.js';
import { endOf, type JsoncDocument } from '../jsonc.js';
import { writePrivateFile } from '../private-file.js';
import type { ServerPlaces } from './locate.js';
import { ToolRules } from './tool-rules.js';
import { disabledToolsOf } from './written.js';

function freePath(home: Home, name: string): string {
  const folder = join(home.folder, 'removed-servers');
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    const remedy = 'The server was not removed. Check that you may write to the home folder.';
    throw new HubError('SERVER_ERROR', `Could not make ${folder} (${messageOf(error)}). ${remedy}`);
  }
  const stem = `${name.replace(/\W+/g, '_').slice(0, 60)}-${new Date().toISOString().slice(0, 10)}`;
  for (let count = 1; ; count += 1) {
    const path = join(folder, `${stem}${count > 1 ? `-${count}` : ''}.json`);
    if (!existsSync(path)) return path;
  }
}

/** Saves each entry of that name exactly as it is written, with what restricts it. Returns the files' paths. */
export function keepRemoved(
  home: Home,
  name: string,
  document: JsoncDocument,
  places: ServerPlaces,
): string[] {
  const { text } = document;
  const rules = new ToolRules(document, places).properties.map(
    ({ name: key, value }) => `${JSON.stringify(key)}: ${text.slice(value.offset, endOf(value))}`,
  );
  const quotedName = JSON.stringify(name);
  const tools = disabledToolsOf(name, text, places);
  return places.entries.get(name)!.map(({ value }) => {
    const properties = [
      '"version": 1',
      `"mcpServers": {\n    ${quotedName}: ${text.slice(value.offset, endOf(value))}\n  }`,
      ...(places.disabled.has(name) ? [`"disabledServers": [${quotedName}]`] : []),
      ...(tools.length > 0 ? [`"disabledTools": { ${quotedName}: ${JSON.stringify(tools)} }`] : []),
      ...rules,
    ];
    const path = freePath(home, name);
    writePrivateFile(path, `{\n  ${properties.join(',\n  ')}\n}\n`);
    return path;
  });
}
