// Checks the compose file. .ci/deploy-files runs this in an empty network, with the file as JSON in COMPOSE.
import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { temporaryFolder } from '../support/hub.js';
import { outputOf, Program } from './programs.js';

t.setTimeout(5 * 60_000);

const { services, networks } = JSON.parse(process.env.COMPOSE!);

await t.test('ports are published on this computer only', async (t) => {
  const ports = Object.values<any>(services).flatMap(({ ports }) => ports);
  t.strictSame(
    ports.map((port) => port.host_ip),
    ['127.0.0.1', '127.0.0.1'],
  );
});

await t.test("SillyTavern admits the network's gateway, and no other container", async (t) => {
  const [{ gateway }] = networks.default.ipam.config;
  const [own, neighbour] = ['2', '3'].map((last) => gateway.replace(/\d+$/, last));
  for (const address of [gateway, own, neighbour])
    await outputOf(['ip', 'addr', 'add', address, 'dev', 'lo']);

  const data = temporaryFolder(t);
  const flags = [
    '--dataRoot',
    data,
    '--configPath',
    join(data, 'config.yaml'),
    '--browserLaunchEnabled=false',
  ];
  // Its image starts it with --listen.
  const sillyTavern = new Program([process.execPath, 'server.js', '--listen', ...flags], {
    cwd: packagePath('test/browser/node_modules/sillytavern'),
    env: services.sillytavern.environment,
  });
  t.teardown(() => sillyTavern.stop('SIGKILL'));
  await sillyTavern.printed(/is listening/, 4 * 60_000);

  const statusFor = async (localAddress: string) => {
    const request = get({ host: own, port: 8000, localAddress, headers: { host: 'localhost:8000' } });
    const [response] = await once(request, 'response');
    return response.destroy().statusCode;
  };
  t.equal(await statusFor(gateway), 200);
  t.equal(await statusFor(neighbour), 403);
});
