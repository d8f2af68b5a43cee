// Tells the hub's settings from mistyped ones, and from what came along with another client's file.
import { errorAt, propertiesOf, type JsoncDocument, type Property } from './jsonc.js';
import { isServerListKey, looksLikeServer } from './servers/locate.js';
import { readRules } from './servers/tool-rules.js';
import { likelyMeant, properSpelling } from './spelling.js';

/** Enough of each client's keys to recognise its file. */
const OTHER_CLIENTS_KEYS = Object.values({
  claudeDesktop: ['globalShortcut', 'preferences', 'isUsingBuiltInNodeForMcp', 'isDxtAutoUpdatesEnabled'],
  claudeCode: ['numStartups', 'projects', 'permissions', 'hooks'],
  vsCode: ['inputs', 'sandbox'],
  geminiCli: ['theme', 'selectedAuthType', 'general', 'ui', 'ide', 'model', 'context', 'privacy', 'security'],
  sillyTavernPlugin: ['cachedTools'],
}).flat();

/** Notes to editors and readers, and the version of the file's format. */
const REMARK = /^(\$schema$|version$|\/\/|[_$]*comment)/i;

const isOtherClients = ({ name }: Property): boolean => OTHER_CLIENTS_KEYS.includes(name);

function unknownKeyError(document: JsoncDocument, { name, key }: Property, known: string[]): Error {
  const meant = likelyMeant(name, known);
  const remedy = meant ? `Did you mean "${meant}"?` : `Remove it, or use one of: ${known.join(', ')}.`;
  return errorAt(document, key.offset, `"${name}" is not a setting. ${remedy}`);
}

/** The properties under their proper spelling. Refuses unknown and repeated ones. */
export function knownProperties(
  document: JsoncDocument,
  properties: readonly Property[],
  known: string[],
): Map<string, Property> {
  const found = new Map<string, Property>();
  for (const property of properties) {
    const name = properSpelling(property.name, known);
    if (name === undefined) throw unknownKeyError(document, property, known);
    if (found.has(name))
      throw errorAt(document, property.key.offset, `"${name}" is set twice. Merge the two into one.`);
    found.set(name, property);
  }
  return found;
}

export function sortTopLevelKeys(
  document: JsoncDocument,
  settingNames: readonly string[],
): { settings: Map<string, Property>; ignoredKeys: string[] } {
  const known = [...settingNames, 'mcpServers'];
  const properties = propertiesOf(document.root).filter(
    ({ name }) => !isServerListKey(name) && !REMARK.test(name),
  );
  const isOtherClientsFile = properties.some(isOtherClients);
  const own: Property[] = [];
  const ignoredKeys: string[] = [];
  for (const property of properties) {
    const { name, key, value } = property;
    if (readRules(property, document.text) && !looksLikeServer(value)) continue;
    if (name === 'repository' || name === 'remotes' || name === 'packages')
      throw errorAt(
        document,
        key.offset,
        `"${name}" is not a setting. Add a server.json with "mcp-hub server import".`,
      );
    if (looksLikeServer(value) && !isOtherClients(property))
      throw errorAt(document, key.offset, `"${name}" looks like a server. Move it into "mcpServers": { }.`);
    const mayBeSetting = likelyMeant(name, [...known, 'disabledServers', 'disabledTools']) !== undefined;
    if (isOtherClients(property) || (isOtherClientsFile && !mayBeSetting)) ignoredKeys.push(name);
    else own.push(property);
  }
  return { settings: knownProperties(document, own, known), ignoredKeys };
}
