import { HubError } from '../../../protocol/errors.js';
import type { Hub } from '../../core/hub.js';
import { toolNameProblem } from '../../core/definition.js';
import { schemaProblem } from '../../schema/schema-problem.js';
import { encode, encodeTool, encodeTools } from './encode.js';
import type { Handlers } from './handlers.js';
import { NameGuard } from './name-guard.js';

export function toolHandlers(hub: Hub): Handlers<'register_tool' | 'unregister_tool' | 'list_tools'> {
  const names = new NameGuard(hub);
  return {
    register_tool(connection, { name, schema, description, timeoutMs, stateful, requestId }) {
      const { provider } = connection;
      const definition = {
        name,
        schema,
        description: description ?? '',
        timeoutMs: timeoutMs ?? undefined,
        stateful: stateful || undefined,
      };
      const problem =
        toolNameProblem(name) ??
        names.refusal(provider, name) ??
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
      const reply = (): void => {
        if (!connection.outbox.isClosed)
          connection.send(encodeTools(hub.tools.list(connection.role), requestId));
      };
      return hub.loadingSources.listsHeld?.then(reply) ?? reply();
    },
  };
}
