// Bundles the hub into dist/. With --tests, also compiles src/ and test/ file by file into build/.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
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

/** A file that runs as a process or thread of its own says so in its name, and keeps that name in dist/. */
function programs() {
  const others = typeScriptFiles('src').filter((path) => /-(process|thread|entry)\.ts$/.test(path));
  return [
    { in: 'src/cli/main.ts', out: 'cli' },
    ...others.map((path) => ({ in: path, out: basename(path, '.ts') })),
  ];
}

/** A few lines each, with no state and no class, so that a copy does as well as the original. */
const TINY_FILES = /\/(values|pointer|rpc-codes|clip|escape-controls|own-upstream|process-group|tilde)\.js$/;

/** Shared, each would become a chunk of its own, and a start pays for every chunk that it loads. */
const copyTinyFiles = {
  name: 'copy-tiny-files',
  setup(bundler) {
    bundler.onResolve({ filter: TINY_FILES }, ({ path, importer, resolveDir }) =>
      importer.endsWith('.ts')
        ? { path: join(resolveDir, path.replace(/js$/, 'ts')), suffix: `?${relative(root, importer)}` }
        : undefined,
    );
  },
};

/** A bundle starts several times faster than the same code read from node_modules. */
async function bundleHub() {
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  await build({
    ...forNode,
    entryPoints: programs(),
    outdir: 'dist',
    bundle: true,
    splitting: true,
    plugins: [copyTinyFiles],
    // Inlines constants, which a bundle otherwise keeps as variables. Names stay, for stack traces.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 160,
    alias: { '@modelcontextprotocol/client/_shims': './src/sources/mcp/sdk-shims.ts' },
    mainFields: ['module', 'main'],
    external: ['uWebSockets.js', 'bufferutil', 'utf-8-validate'],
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
await bundleHub();
writeFileSync(STAMP_FILE, stamp);
if (process.argv.includes('--tests')) await compileTests();
