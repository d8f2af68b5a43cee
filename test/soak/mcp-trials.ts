// The limits that /mcp applies in its own way.
import assert from 'node:assert/strict';
import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Scope, TestHub } from '../support/hub.js';
import { BareClient } from '../support/mcp.js';
import { eventually } from '../support/wait.js';
import { openSession } from './clients.js';
import { range, type Trial } from './trial.js';

/** Sends the start of a body that never ends. An answer is added to `refusals`. */
function startUpload(scope: Scope, hub: TestHub, start: Buffer, refusals: string[]) {
  const headers = { authorization: `Bearer ${hub.token}`, 'content-type': 'application/json' };
  const upload = request(`${hub.httpUrl}/mcp`, { method: 'POST', headers }, (response) => {
    text(response).then(
      (body) => refusals.push(`${response.statusCode} ${body}`),
      () => {},
    );
  });
  scope.teardown(() => upload.destroy());
  return new Promise((resolve) => upload.on('error', resolve).on('response', resolve).write(start, resolve));
}

export const MCP_TRIALS: Record<string, Trial> = {
  async maxMcpSessions(hub, limits, scope) {
    const agent = new Agent({ keepAlive: true });
    scope.teardown(() => agent.destroy());
    for (const _ of range(limits.maxMcpSessions)) await openSession(hub, agent);
    await assert.rejects(openSession(hub, agent), /limits\.maxMcpSessions/);
  },

  async 'maxConnections: open requests on /mcp'(hub, limits, scope) {
    const refusals: string[] = [];
    for (let open = 0; open < limits.maxConnections; open += 100) {
      const batch = range(Math.min(100, limits.maxConnections - open));
      await Promise.all(batch.map(() => startUpload(scope, hub, Buffer.from(' '), refusals)));
    }
    const client = new BareClient(scope, hub);
    await eventually(async () => (await client.ping()) === 503, 'a request to be refused');
    assert.match((await client.post({})).text, /limits\.maxConnections/);
  },

  async 'maxTotalArgumentBytes: bodies still arriving on /mcp'(hub, limits, scope) {
    const refusals: string[] = [];
    const fitting = limits.maxTotalArgumentBytes / limits.maxMessageBytes;
    const start = Buffer.alloc(limits.maxMessageBytes - 1000, ' ');
    await Promise.all(range(fitting * 3).map(() => startUpload(scope, hub, start, refusals)));
    await eventually(() => refusals.length >= fitting * 2, 'the bodies that do not fit to be refused');
    for (const refusal of refusals) assert.match(refusal, /^503 .*limits\.maxTotalArgumentBytes/);
  },
};
