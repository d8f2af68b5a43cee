// Who hears of calls and tools. Callers and providers get their own messages from their connection.
import type { Call, CalledTool, CallObserver } from '../../core/call.js';
import type { ToolChange } from '../../core/registry.js';
import type { Tool } from '../../core/tool.js';
import type { Audiences } from './audience.js';
import { Connection } from './connection.js';
import {
  encode,
  encodeCall,
  encodeEnding,
  encodeFinalStatus,
  encodeProgress,
  encodeRunningStatus,
  encodeTool,
} from './encode.js';
import { Provider, type ProviderLink } from './provider.js';

/** A member's call may carry chat text, so guests get none of its content. */
const readersOf = ({ caller }: Call): 'everyone' | 'member' =>
  caller.role === 'guest' ? 'everyone' : 'member';

const viewersOf = (tool: CalledTool): 'everyone' | 'member' => (tool.isOpen ? 'everyone' : 'member');

export function callBroadcasts(audiences: Audiences, onRefused: () => void): CallObserver {
  const { tool_execution_started: starts, tool_execution_status: statuses } = audiences;
  return {
    started(call) {
      if (!starts.isEmpty) {
        starts.sendAbout(call, readersOf(call), (id) => encodeCall('tool_execution_started', id, call));
      }
      if (!statuses.isEmpty) statuses.sendAbout(call, viewersOf(call.tool), (id) => encodeRunningStatus(id));
    },

    progressed(call, progress) {
      statuses.sendAbout(call, readersOf(call), (id) => encodeProgress(id, progress), call.caller);
    },

    ended(call, outcome) {
      const { caller, tool } = call;
      const { failure } = outcome;
      const endings = failure ? audiences.tool_execution_failed : audiences.tool_execution_completed;
      if (!tool) onRefused();
      else if (!endings.isEmpty)
        endings.sendAbout(call, readersOf(call), (id) => encodeEnding(id, outcome), caller);
      if (statuses.isEmpty) return;

      if (!tool) {
        if (caller instanceof Connection && statuses.has(caller))
          caller.send(encodeFinalStatus(call.executionId, failure));
      } else if (!failure || caller.role === 'guest') {
        statuses.sendAbout(call, viewersOf(tool), (id) => encodeFinalStatus(id, failure));
      } else {
        statuses.sendAbout(call, 'member', (id) => encodeFinalStatus(id, failure));
        const withoutDetail = { code: failure.code, message: 'The tool failed.' };
        if (tool.isOpen) statuses.sendAbout(call, 'guest', (id) => encodeFinalStatus(id, withoutDetail));
      }
    },
  };
}

const providerOf = (tool: Tool | undefined): ProviderLink | undefined =>
  tool?.source instanceof Provider ? tool.source.link : undefined;

export function broadcastToolChange(audiences: Audiences, { before, after }: ToolChange): void {
  if (before) {
    const loser = providerOf(before);
    const removal = (): string => encode('tool_unregistered', { name: before.name });
    if (!after) audiences.tool_unregistered.send(viewersOf(before), removal, loser);
    else if (before.isOpen && !after.isOpen) audiences.tool_unregistered.send('guest', removal, loser);
    // A provider learns that its name was taken, whatever it subscribes to.
    if (after && after.source !== before.source) loser?.outbox.send(removal());
  }
  if (after) audiences.tool_registered.send(viewersOf(after), () => encodeTool(after), providerOf(after));
}
