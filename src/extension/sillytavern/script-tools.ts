// Lets SillyTavern's own /tools-list and /tools-invoke reach the hub's tools. No model gets them this way.
import type { ToolInfo } from '../../protocol/messages.js';
import { safeName } from '../../protocol/safe-name.js';
import type { HubConnection } from '../connection/hub-connection.js';
import type { Runner } from '../tools/runner.js';
import type { ToolSets } from '../tools/tool-sets.js';
import { context, type FunctionTool } from './context.js';
import { inert } from './inert.js';

export function shareWithScripts(connection: HubConnection, toolSets: ToolSets, runner: Runner): void {
  const manager = context().ToolManager;
  /** By the schema that SillyTavern was given, since another extension may take over a name at any time. */
  const own = new WeakMap<object, ToolInfo>();
  const registered = (): FunctionTool['function'][] =>
    manager.tools.map((tool) => tool.toFunctionOpenAI().function);

  function register(): void {
    const tavern = context();
    const taken = new Set<string>();
    for (const { name, parameters } of registered()) {
      if (own.has(parameters)) tavern.unregisterFunctionTool(name);
      else taken.add(name);
    }
    const isOn = toolSets.resolve();
    for (const tool of connection.tools.values()) {
      const name = safeName(tool.name);
      if (taken.has(name) || !isOn(tool.name)) continue;
      // SillyTavern reads these as HTML when it completes a command, and /tools-list pipes them on.
      const parameters = { toJSON: (): unknown => JSON.parse(inert(JSON.stringify(tool.schema))) };
      own.set(parameters, tool);
      tavern.registerFunctionTool({
        name,
        parameters,
        description: inert(tool.description),
        displayName: tool.name,
        action: (args) => runner.runForScript(tool, args),
        formatMessage: () => '',
        shouldRegister: () => false,
      });
    }
  }
  connection.toolsChanged.listen(register);
  toolSets.changed.listen(register);

  // SillyTavern would parse the arguments first, and so round large integers.
  const invoke = manager.invokeFunctionTool.bind(manager);
  manager.invokeFunctionTool = (name, args) => {
    const known = registered().find((tool) => tool.name === name);
    // One that is off too, so that the script learns why it does not run.
    const tool = known ? own.get(known.parameters) : connection.tools.get(name);
    return tool ? runner.runForScript(tool, args).catch((error: Error) => error) : invoke(name, args);
  };
}
