// Bundles the hub into dist/. With --tests, also compiles src/ and test/ file by file into build/.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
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
    format: 'cjs',
    // undici is large, and only servers at a URL need it.
    external: ['uWebSockets.js', 'undici', 'bufferutil', 'utf-8-validate'],
    alias: { '@modelcontextprotocol/client/_shims': './src/sources/mcp/sdk-shims.ts' },
    // The script is a function for cli-entry.ts to call, and has no module loader but its require.
    banner: { js: '(function (require, importMetaUrl) {' },
    footer: { js: '})' },
    define: { 'import.meta.url': 'importMetaUrl' },
    supported: { 'dynamic-import': false },
    // One character beyond ASCII would double the script's size in memory.
    legalComments: 'external',
  });
  const script = new Script(readFileSync(outfile, 'utf8'), { filename: 'dist/cli.cjs' });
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

function typeScriptFiles(folder) {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : typeScriptFiles(path);
    return /(?<!\.d)\.ts$/.test(path) ? [path] : [];
  });
}

async function compileTests() {
  rmSync(join(root, 'build'), { recursive: true, force: true });
  const entryPoints = ['src', 'test'].flatMap(typeScriptFiles);
  await build({ ...forNode, entryPoints, outdir: 'build', outbase: '.', sourcemap: 'inline' });
}

const stamp = sourceStamp();
rmSync(join(root, 'dist'), { recursive: true, force: true });
await Promise.all([bundleCommands(), bundlePrograms()]);
writeFileSync(STAMP_FILE, stamp);
if (process.argv.includes('--tests')) await compileTests();
