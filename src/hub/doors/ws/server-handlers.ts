import { membersOf } from '../../../base/json/members.js';
import type { RawJson } from '../../../base/json/raw-json.js';
import type { LiveConfig } from '../../../home/live-config.js';
import { addServers, removeServer, setServerEnabled } from '../../../home/servers/edits.js';
import { parsePastedServers } from '../../../home/servers/pasted.js';
import { HubError } from '../../../protocol/errors.js';
import type { HubMessages } from '../../../protocol/messages.js';
import type { Proposals } from '../../access/proposals.js';
import type { Requester, ResourcesAndPrompts, ServerDirectory } from '../../core/servers.js';
import type { Connection } from './connection.js';
import { forMembers, requireMember, type Handlers } from './handlers.js';
import { encodeRaw, type Wishes } from './questions.js';
import type { RequestId, RequestType } from './requests.js';

export interface ServerParts {
  readonly servers: ServerDirectory;
  readonly resourcesAndPrompts: ResourcesAndPrompts;
  readonly proposals: Proposals;
  readonly config: LiveConfig;
  /** Reads the servers' entries again, with the variable files that they name. */
  readonly applyServers: () => void;
}

type ServerRequest = Extract<RequestType, `${string}_${'server' | 'resource' | 'prompt'}${'' | 's'}`>;

/** Replies with the members of a server's result, as they came, and `subject`. */
async function relay(
  connection: Connection,
  reply: 'resource' | 'prompt',
  data: Wishes & { requestId?: RequestId },
  subject: object,
  fetch: (requester: Requester) => Promise<RawJson>,
): Promise<void> {
  requireMember(connection);
  const request = new AbortController();
  connection.requests.add(request);
  try {
    const respondent = connection.interview.respondent(data);
    const result = await fetch({ client: connection, signal: request.signal, respondent });
    const { contents, description, messages } = membersOf(result);
    const members = reply === 'resource' ? { contents } : { description, messages };
    connection.send(encodeRaw(reply, { ...subject, ...members, requestId: data.requestId ?? undefined }));
  } finally {
    connection.requests.delete(request);
  }
}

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
    read_resource: (connection, data) =>
      relay(connection, 'resource', data, { uri: data.uri }, (requester) =>
        resourcesAndPrompts.readResource(data.uri, requester, data.server ?? undefined),
      ),
    list_prompts: forMembers('prompts', async () => ({ prompts: await resourcesAndPrompts.listPrompts() })),
    get_prompt: (connection, data) =>
      relay(connection, 'prompt', data, { name: data.name }, (requester) =>
        resourcesAndPrompts.getPrompt(data.name, data.args?.isNull ? undefined : data.args, requester),
      ),
  };
}
