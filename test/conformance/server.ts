// The official suite's server scenarios, through the hub to a server of each era.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { ENGINES, type Scope, type TestHub } from '../support/hub.js';
import { hubWithServers } from '../support/servers/hub-with-servers.js';
import { nodeEntry } from '../support/servers/programs.js';
import { runSuite } from './suite.js';

const entry = (file: string) => ({ ...nodeEntry(fileURLToPath(new URL(file, import.meta.url))), prefix: '' });

/** The suite cannot send a token, so this adds it and changes nothing else. */
async function addTokenBefore(scope: Scope, hub: TestHub) {
  const relay = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${hub.token}` };
    const target = { host: '127.0.0.1', port: hub.port, path: incoming.url, method: incoming.method };
    const onward = request({ ...target, headers, agent: false }, (response) => {
      outgoing.writeHead(response.statusCode!, response.headers).flushHeaders();
      response.on('error', () => outgoing.destroy()).pipe(outgoing);
    });
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
    outgoing.on('close', () => onward.destroy());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  scope.teardown(() => relay.close().closeAllConnections());
  return `http://127.0.0.1:${(relay.address() as AddressInfo).port}/mcp`;
}

async function runOn(engine: string): Promise<boolean> {
  const cleanUps: (() => unknown)[] = [];
  const scope: Scope = { teardown: (cleanUp) => void cleanUps.unshift(cleanUp) };
  try {
    const servers = { fixture: entry('fixture-server.js'), asking: entry('asking-server.js') };
    const { hub, reaches } = await hubWithServers(scope, servers, {}, { engine });
    for (const name in servers) await reaches(name, 'ready');
    const url = await addTokenBefore(scope, hub);
    let hasPassed = true;
    for (const revision of ['2025-11-25', '2026-07-28']) {
      console.log(`Server scenarios of ${revision}, on the ${engine} engine`);
      const args = ['server', '--url', url, '--requirements', revision];
      hasPassed = (await runSuite(args)) && hasPassed;
    }
    return hasPassed;
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

export async function runServerScenarios(): Promise<boolean> {
  const results: boolean[] = [];
  for (const engine of ENGINES) results.push(await runOn(engine));
  return results.every(Boolean);
}
