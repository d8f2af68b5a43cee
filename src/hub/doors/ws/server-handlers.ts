import type { JsonObject } from '../../../base/json/values.js';
import type { LiveConfig } from '../../../home/live-config.js';
import { addServers, removeServer, setServerEnabled } from '../../../home/servers/edits.js';
import { parsePastedServers } from '../../../home/servers/pasted.js';
import { HubError } from '../../../protocol/errors.js';
import type { HubMessages } from '../../../protocol/messages.js';
import type { Proposals } from '../../access/proposals.js';
import type { ResourcesAndPrompts, ServerDirectory } from '../../core/servers.js';
import { forMembers, type Handlers } from './handlers.js';
import type { RequestType } from './requests.js';

export interface ServerParts {
  readonly servers: ServerDirectory;
  readonly resourcesAndPrompts: ResourcesAndPrompts;
  readonly proposals: Proposals;
  readonly config: LiveConfig;
  /** Reads the servers' entries again, with the variable files that they name. */
  readonly applyServers: () => void;
}

type ServerRequest = Extract<RequestType, `${string}_${'server' | 'resource'}${'' | 's'}`>;

export function serverHandlers({
  servers,
  resourcesAndPrompts,
  proposals,
  config,
  applyServers,
}: ServerParts): Handlers<ServerRequest> {
  const { home } = config;
  const listAfter = (action: () => void): HubMessages['servers'] => {
    action();
    return { servers: servers.list() };
  };
  const listAfterEdit = async (edit: () => void): Promise<HubMessages['servers']> => {
    await config.applyEdit(edit);
    return { servers: servers.list() };
  };

  return {
    // A command that has just saved the file asks before the watcher has noticed.
    list_servers: forMembers('servers', () => listAfter(() => config.reloadIfValid())),
    restart_server: forMembers('servers', ({ name }) =>
      listAfter(() => {
        applyServers();
        servers.restart(name);
      }),
    ),
    warm_server: forMembers('servers', ({ name }) => listAfter(() => servers.warm(name))),
    enable_server: forMembers('servers', ({ name }) =>
      listAfterEdit(() => setServerEnabled(home, name, true)),
    ),
    disable_server: forMembers('servers', ({ name }) =>
      listAfterEdit(() => setServerEnabled(home, name, false)),
    ),
    remove_server: forMembers('servers', ({ name }) => listAfterEdit(() => removeServer(home, name))),

    propose_server: forMembers('server_proposed', ({ config: text }) => {
      const pasted = parsePastedServers(text);
      const taken = servers.list().find(({ name }) => pasted.entries.has(name));
      if (taken) {
        throw new HubError(
          'SERVER_EXISTS',
          `There is already a server named "${taken.name}". Rename the new one, or remove the old one first.`,
        );
      }
      return {
        proposalId: proposals.propose(pasted),
        names: [...pasted.entries.keys()],
        notes: pasted.notes,
      };
    }),
    confirm_server: forMembers('servers', ({ proposalId, code }) =>
      listAfterEdit(() => proposals.confirm(proposalId, code, (entries) => addServers(home, entries))),
    ),

    list_resources: forMembers('resources', async () => {
      const [resources, resourceTemplates] = await Promise.all([
        resourcesAndPrompts.listResources(),
        resourcesAndPrompts.listResourceTemplates(),
      ]);
      return { resources, resourceTemplates };
    }),
    read_resource: forMembers('resource', async ({ uri }) => {
      const { contents } = await resourcesAndPrompts.readResource(uri);
      return { uri, contents: contents as JsonObject[] };
    }),
  };
}
