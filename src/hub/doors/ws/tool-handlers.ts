import { HubError, type Failure } from '../../../protocol/errors.js';
import type { Hub } from '../../core/hub.js';
import { toolNameProblem } from '../../core/definition.js';
import { schemaProblem } from '../../schema/schema-problem.js';
import { encode, encodeTool, encodeTools } from './encode.js';
import type { Handlers } from './handlers.js';
import { Provider } from './provider.js';

function nameTaken(hub: Hub, provider: Provider, name: string): Failure | undefined {
  const holder = hub.tools.get(name)?.source;
  if (!holder || holder === provider) return undefined;
  if (holder.kind === 'guest' && provider.kind === 'member') return undefined;
  if (holder instanceof Provider) holder.link.probe();
  const remedy = 'Choose another name. If its provider has just died, try again in five seconds.';
  return { code: 'TOOL_EXISTS', message: `A tool named "${name}" already exists. ${remedy}` };
}

export function toolHandlers(hub: Hub): Handlers<'register_tool' | 'unregister_tool' | 'list_tools'> {
  return {
    register_tool(connection, { name, schema, description, timeoutMs, requestId }) {
      const { provider } = connection;
      const definition = { name, schema, description: description ?? '', timeoutMs: timeoutMs ?? undefined };
      const problem =
        toolNameProblem(name) ??
        nameTaken(hub, provider, name) ??
        schemaProblem(schema, hub.limits) ??
        hub.tools.offer(provider, definition);
      if (problem) throw new HubError(problem.code, problem.message);
      connection.send(encodeTool(hub.tools.get(name)!, requestId));
    },

    unregister_tool(connection, { name, requestId }) {
      if (hub.tools.withdraw(connection.provider, name)) {
        return connection.send(encode('tool_unregistered', { name }, requestId));
      }
      const code = hub.tools.get(name)?.isVisibleTo(connection.role) ? 'UNAUTHORIZED' : 'TOOL_NOT_FOUND';
      throw new HubError(
        code,
        `This connection has no tool named "${name}". Only a tool's provider can remove it.`,
      );
    },

    list_tools(connection, { requestId }) {
      const reply = (): void => connection.send(encodeTools(hub.tools.list(connection.role), requestId));
      return hub.loadingSources.listsHeld?.then(reply) ?? reply();
    },
  };
}
