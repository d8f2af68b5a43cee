import { randomUUID } from 'node:crypto';
import { locateHome } from '../../../src/home/home.js';
import { LiveConfig } from '../../../src/home/live-config.js';
import { serverEntries } from '../../../src/home/servers/read-entries.js';
import { readOverrides } from '../../../src/home/settings.js';
import { startHub, type HubOptions, type Scope } from '../hub.js';
import { eventually } from '../wait.js';

export const textOf = ({ result, error }: any): string =>
  result?.content[0].text ?? `failed: ${JSON.stringify(error)}`;

/** The entries of the config in a home folder. */
export function entriesIn(folder: string) {
  const home = locateHome(folder);
  return { home, entries: serverEntries(new LiveConfig(home, readOverrides({})).file, home) };
}

/** A running hub with these servers, and a member's view of them. */
export async function hubWithServers(
  scope: Scope,
  mcpServers: object,
  limits: object = {},
  options: HubOptions = {},
) {
  const hub = await startHub(scope, { ...options, config: { mcpServers, limits } });
  const member = await hub.member([]);
  const status = async (name: string) =>
    (await member.request('list_servers')).data.servers.find((server: any) => server.name === name);
  return {
    hub,
    member,
    status,
    /** Resolves to the server's status once it is in this state. */
    reaches: async (name: string, state: string, isWanted = (_status: any): unknown => true) => {
      let last: any;
      const probe = async () => (last = await status(name))?.state === state && isWanted(last);
      await eventually(probe).catch(() => Promise.reject(new Error(`Not ${state}: ${JSON.stringify(last)}`)));
      return last;
    },
    /** Resolves once the hub has applied it. */
    configure: async (servers: object) => {
      hub.writeConfig({ mcpServers: servers, limits });
      await member.request('list_servers');
    },
    /** Starts a call that can be cancelled. */
    begin: (name: string, args: object = {}) => {
      const executionId = randomUUID();
      const ending = member.next(
        ({ type, data }) => data.executionId === executionId && /(completed|failed)$/.test(type),
      );
      member.send('execute_tool', { executionId, name, args });
      return {
        ending: ending.then(({ data }) => data),
        cancel: () => member.send('cancel_execution', { executionId }),
        progress: async () =>
          (await member.next(({ data }) => data.executionId === executionId && data.status === 'running'))
            .data,
      };
    },
  };
}
