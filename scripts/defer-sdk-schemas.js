// The MCP SDK builds some 180 zod schemas when it is loaded, of which a session uses few. That takes
// several MiB and slows the start, so this esbuild plugin has each one built when it is first used.
import { readFileSync } from 'node:fs';

const SCHEMA_FILES = /@modelcontextprotocol[\\/]core[\\/]dist[\\/](schemas|auth)-[\w-]+\.mjs$/;
/** A statement's later lines are indented, or close a bracket. */
const DEFINITION = /^const (\w+Schema) = (.*(?:\n[\t})\]].*)*);$/gm;

/** Goes into the bundle as text. */
function deferred(build) {
  let schema;
  const built = () => (schema ??= build());
  return new Proxy(
    {},
    {
      get: (_, key) => built()[key],
      set: (_, key, value) => Reflect.set(built(), key, value),
      has: (_, key) => key in built(),
      getPrototypeOf: () => Object.getPrototypeOf(built()),
    },
  );
}

export const deferSdkSchemas = {
  name: 'defer-sdk-schemas',
  setup(build) {
    build.onLoad({ filter: SCHEMA_FILES }, ({ path }) => {
      const source = readFileSync(path, 'utf8').replace(DEFINITION, 'const $1 = deferred(() => $2);');
      return { contents: `${source}\n${deferred.toString()}` };
    });
  },
};
