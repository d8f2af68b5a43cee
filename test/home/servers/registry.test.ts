import t from 'tap';
import { parsePastedServers } from '../../../src/home/servers/pasted.js';
import { fits } from '../../support/fits.js';

const about = {
  name: 'io.github.example/weather',
  version: '1.2.0',
  repository: { url: 'https://example.com/source', source: 'github' },
};
const paste = (file: object) => parsePastedServers(JSON.stringify(file));
const entriesOf = (file: object) => Object.fromEntries(paste(file).entries);
const stdio = { version: '1.2.0', transport: { type: 'stdio' } };

await t.test('a remote is taken, with a variable for each value that only the user has', async (t) => {
  const remotes = [
    { type: 'sse', url: 'https://example.com/sse' },
    {
      type: 'streamable-http',
      url: 'https://{region}.example.com/{path}',
      variables: { region: { default: 'eu' }, path: { isRequired: true } },
      headers: [
        {
          name: 'Authorization',
          value: 'Bearer {key}',
          isRequired: true,
          variables: { key: { isSecret: true } },
        },
        { name: 'X-Optional', value: 'Bearer {other}', variables: { other: {} } },
        { name: 'X-Literal', value: '${HOME}' },
      ],
    },
  ];
  const weather = {
    type: 'http',
    url: 'https://eu.example.com/${WEATHER_PATH}',
    headers: { Authorization: 'Bearer ${WEATHER_KEY}', 'X-Literal': '$${HOME}' },
  };
  t.strictSame(entriesOf({ ...about, remotes }), { weather });
  t.strictSame(
    entriesOf({ server: { ...about, name: 'com.example/mcp', remotes: [remotes[0]] }, _meta: {} }),
    { example: remotes[0] },
  );
  fits(t, paste({ ...about, remotes }).notes, [/WEATHER_KEY/, /WEATHER_PATH/]);
});

await t.test('else the first package that can be run', async (t) => {
  const inputs = {
    environmentVariables: [{ name: 'API_KEY', isRequired: true }, { name: 'OPTIONAL' }],
    packageArguments: [
      { type: 'positional', value: 'serve' },
      { type: 'named', name: '--units', default: 'metric' },
      { type: 'named', name: '--port', format: 'number' },
      { type: 'named', name: '--read-only', format: 'boolean', default: 'true' },
    ],
  };
  const cases: [object, string][] = [
    [{ registryType: 'npm', identifier: '@example/weather' }, 'npx -y @example/weather@1.2.0'],
    [{ registry_type: 'pypi', identifier: 'weather' }, 'uvx weather@1.2.0'],
    [{ registryType: 'nuget', identifier: 'Weather' }, 'dnx --yes Weather@1.2.0 --'],
    [
      { registryType: 'oci', identifier: 'example.com/weather:1' },
      'docker run -i --rm -e API_KEY example.com/weather:1',
    ],
    [
      {
        registryType: 'oci',
        registryBaseUrl: 'https://example.com',
        identifier: 'weather',
        runtimeArguments: [{ type: 'named', name: '--init' }],
      },
      'docker run -i --rm --init -e API_KEY example.com/weather:1.2.0',
    ],
  ];
  for (const [item, start] of cases) {
    const packages = [
      { registryType: 'mcpb', identifier: 'https://example.com/a.mcpb' },
      { ...stdio, ...inputs, ...item },
    ];
    const [command, ...args] = `${start} serve --units metric --read-only`.split(' ');
    t.strictSame(entriesOf({ ...about, packages }), {
      weather: { command, args, env: { API_KEY: '${API_KEY}' } },
    });
  }
});

await t.test('a name that no variable can have gets one that it can', async (t) => {
  const environmentVariables = [{ name: 'api-key', isRequired: true }];
  const packages = [{ ...stdio, registryType: 'npm', identifier: 'weather', environmentVariables }];
  fits(t, entriesOf({ ...about, packages }), { weather: { env: { 'api-key': '${WEATHER_API_KEY}' } } });
});

await t.test("a source code's page is never taken for a server", async (t) => {
  const npm = { ...stdio, registryType: 'npm', identifier: 'weather' };
  for (const odd of [{ registryBaseUrl: 'https://example.com' }, { transport: { type: 'sse' } }]) {
    t.throws(
      () => paste({ ...about, packages: [{ ...npm, ...odd }] }),
      /has no remote, and no stdio package/,
    );
  }
  t.throws(() => paste(about), /holds no server/);
  t.throws(() => paste({ name: 'a-package', bugs: { url: 'https://example.com/bugs' } }), /holds no server/);
});
