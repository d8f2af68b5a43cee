import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { types } from 'node:util';
import * as sdk from '@modelcontextprotocol/core';
import { build } from 'esbuild';
import fc from 'fast-check';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { temporaryFolder } from '../support/hub.js';

const { deferSdkSchemas } = await import(pathToFileURL(packagePath('scripts/defer-sdk-schemas.js')).href);
const outfile = join(temporaryFolder(t), 'sdk.mjs');
await build({
  stdin: { contents: "export * from '@modelcontextprotocol/core'", resolveDir: packagePath('.') },
  bundle: true,
  format: 'esm',
  outfile,
  plugins: [deferSdkSchemas],
});
const deferred = await import(pathToFileURL(outfile).href);
const names = Object.keys(sdk).filter((name) => name.endsWith('Schema'));

await t.test('every schema of the SDK is deferred', async (t) => {
  t.ok(names.length > 100);
  t.strictSame(
    names.filter((name) => !types.isProxy(deferred[name])),
    [],
  );
});

await t.test('a deferred schema judges as the original does', async (t) => {
  const key = fc.constantFrom(
    ...'jsonrpc id method params result name uri type text content _meta'.split(' '),
  );
  const word = fc.constantFrom('2.0', 'text', 'ping', 'tools/call', 'file:///a', 1, null);
  const { object } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 2 }, word, tie('object'), fc.array(tie('object'), { maxLength: 2 })),
    object: fc.dictionary(key, tie('value'), { noNullPrototype: true }),
  }));
  const accepting = new Set();
  const property = fc.property(object, (value) => {
    for (const name of names) {
      const [expected, actual] = [sdk, deferred].map((schemas) => schemas[name].safeParse(value));
      assert.deepEqual([actual.data, actual.error?.issues], [expected.data, expected.error?.issues], name);
      if (expected.success) accepting.add(name);
    }
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 100 }));
  t.ok(accepting.size > 30, 'the values are not all refused');
});
