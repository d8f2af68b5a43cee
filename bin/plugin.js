// What SillyTavern loads as a server plugin. It is not built, so that it can mend or report a stale build.
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const info = {
  id: 'mcp-hub',
  name: 'MCP Hub',
  description: "Runs mcp-hub, and relays its WebSocket on SillyTavern's own address.",
};

/** A slower start goes on in the background, so that SillyTavern is never held up for long. */
const START_PATIENCE_MS = 10_000;

const folder = fileURLToPath(new URL('..', import.meta.url));

function unavailable(problem) {
  return {
    problem: async () => problem,
    relay: async (_request, response) => response.writeHead(503).end(),
    stop: async () => {},
  };
}

let plugin = unavailable('The hub is being built. That takes a minute at most.');

async function start() {
  // The packed package comes built, and without sources.
  if (existsSync(new URL('../src', import.meta.url))) {
    const { isBuildCurrent, refreshBuild } = await import('../scripts/refresh-build.js');
    if (!isBuildCurrent()) {
      console.log('[mcp-hub] Building the hub, because it is new or has been updated.');
      await refreshBuild();
    }
  }
  const { Plugin } = await import('../dist/plugin-entry.js');
  plugin = new Plugin();
  await plugin.started;
}

function reportFailure(error) {
  const problem = `The mcp-hub plugin could not start (${error.message}). Run "npm install" in ${folder}, then restart SillyTavern.`;
  console.error(`[mcp-hub] ${problem}`);
  plugin = unavailable(problem);
}

export async function init(router) {
  router.get('/status', async (_request, response) => {
    const status = JSON.stringify({ relay: true, problem: await plugin.problem() });
    response.writeHead(200, { 'content-type': 'application/json', 'cache-control': 'no-store' }).end(status);
  });
  router.get('/ws', (request, response) => plugin.relay(request, response));
  await Promise.race([start().catch(reportFailure), delay(START_PATIENCE_MS, undefined, { ref: false })]);
}

export function exit() {
  return plugin.stop();
}
