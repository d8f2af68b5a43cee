// Bundles the hub into dist/. With --tests, also compiles src/ and test/ file by file into build/.
import { isAscii } from 'node:buffer';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { sourceStamp, STAMP_FILE } from './source-stamp.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const forNode = {
  absWorkingDir: root,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
};

const asBundle = {
  ...forNode,
  bundle: true,
  // Inlines constants, which a bundle otherwise keeps as variables. Names stay, for stack traces.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 160,
  mainFields: ['module', 'main'],
};

/** Every command in one script, compiled ahead: a third of a start would otherwise go on loading code. */
async function bundleCommands() {
  const outfile = join(root, 'dist/cli.cjs');
  await build({
    ...asBundle,
    entryPoints: ['src/cli/main.ts'],
    outfile,
    format: 'iife',
    globalName: 'commands',
    // undici and tough-cookie are large, and only servers at a URL need them.
    external: ['uWebSockets.js', 'undici', 'tough-cookie', 'utf-8-validate'],
    alias: {
      '@modelcontextprotocol/client/_shims': './src/hub/sources/mcp/sdk-shims.ts',
      bufferutil: './src/hub/net/frame-masks.ts',
    },
    // The script is a function for cli-entry.ts to call, and has no module loader but its require.
    banner: { js: '(function (require, importMetaUrl) {' },
    footer: { js: 'return commands })' },
    define: { 'import.meta.url': 'importMetaUrl' },
    supported: { 'dynamic-import': false },
    // They may hold characters beyond ASCII.
    legalComments: 'external',
  });
  const source = readFileSync(outfile);
  if (!isAscii(source)) throw new Error(`${outfile} must be ASCII. Use \\u escapes in regular expressions.`);
  const script = new Script(source.toString(), { filename: 'dist/cli.cjs' });
  await script.runInThisContext()(createRequire(outfile), pathToFileURL(outfile).href).rehearse();
  writeFileSync(`${outfile}.cache`, script.createCachedData());
}

/** A file that runs as a process or thread of its own says so in its name, and keeps that name in dist/. */
async function bundlePrograms() {
  await build({
    ...asBundle,
    entryPoints: typeScriptFiles('src').filter((path) => /-(process|thread|entry)\.ts$/.test(path)),
    entryNames: '[name]',
    outdir: 'dist',
    splitting: true,
    // Bundled CommonJS libraries call require() for Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  });
}

/** With this, a first start need not run a process for each starter tool to learn what it is. */
async function describeStarterTools() {
  const folder = join(root, 'config/tools');
  const describe = async (fileName) => {
    const { name, description, schema, stateful } = (await import(pathToFileURL(join(folder, fileName)).href))
      .default;
    return [fileName, { name, description, schemaText: JSON.stringify(schema), stateful }];
  };
  const found = await Promise.all(
    readdirSync(folder)
      .filter((name) => name.endsWith('.js'))
      .map(describe),
  );
  writeFileSync(join(root, 'dist/starter-tools.json'), JSON.stringify(found));
}

function typeScriptFiles(folder) {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : typeScriptFiles(path);
    return /(?<!\.d)\.tsx?$/.test(path) ? [path] : [];
  });
}

/** It tries again because on Windows a virus scanner may hold a file for a moment. */
const removeFolder = (name) => rm(join(root, name), { recursive: true, force: true, maxRetries: 5 });

async function compileTests() {
  await removeFolder('build');
  const entryPoints = ['src', 'test'].flatMap(typeScriptFiles);
  await build({ ...forNode, entryPoints, outdir: 'build', outbase: '.', sourcemap: 'inline' });
}

const stamp = sourceStamp();
await removeFolder('dist');
await Promise.all([bundleCommands(), bundlePrograms()]);
await describeStarterTools();
writeFileSync(STAMP_FILE, stamp);
if (process.argv.includes('--tests')) await compileTests();
