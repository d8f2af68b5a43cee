// Builds the SillyTavern extension into bin/extension/, which is committed because SillyTavern runs no build.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build, transform } from 'esbuild';

/** For all that loads with the page: the scripts, the styles and a language. */
const MAX_BYTES = 200_000;

const NOTICES = 'licences.txt';

const root = fileURLToPath(new URL('..', import.meta.url));
const sources = join(root, 'src/extension');
const { values: options } = parseArgs({
  options: { check: { type: 'boolean' }, out: { type: 'string', default: join(root, 'bin/extension') } },
});

const read = (...parts) => readFileSync(join(...parts), 'utf8');
const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => path.endsWith(ending))
    .map((path) => path.replaceAll('\\', '/'))
    .sort();

function bundle() {
  return build({
    absWorkingDir: root,
    entryPoints: ['src/extension/main.ts'],
    bundle: true,
    splitting: true,
    outdir: '.',
    minify: true,
    format: 'esm',
    target: 'es2022',
    charset: 'utf8',
    write: false,
    metafile: true,
    legalComments: 'none',
    banner: { js: `// The licences of the libraries in this file are in ${NOTICES}.` },
  });
}

/** The licence of each library that has code in the bundle. */
function notices({ inputs }) {
  const folders = Object.keys(inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  const texts = [...new Set(folders)].sort().map((folder) => {
    const { name, version } = JSON.parse(read(root, folder, 'package.json'));
    const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) fail(`${name} comes without a licence file, so it cannot go into the extension.`);
    return `${name} ${version}\n\n${read(root, folder, file).replaceAll('\r', '').trim()}\n`;
  });
  return texts.join(`\n${'-'.repeat(80)}\n\n`);
}

async function styles() {
  const sheets = filesIn(sources, '.css').map((path) => read(sources, path));
  return (await transform(sheets.join('\n'), { loader: 'css', minify: true, target: 'safari15' })).code;
}

/** Each key is marked as `t` looks it up. */
function languages() {
  const folder = join(sources, 'i18n');
  return filesIn(folder, '.json').map((name) => {
    const texts = Object.entries(JSON.parse(read(folder, name)));
    const table = Object.fromEntries(
      texts.map(([english, translated]) => [`mcp-hub:${english}`, translated]),
    );
    return [name, `${JSON.stringify(table)}\n`];
  });
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

const { outputFiles, metafile } = await bundle();
const scripts = outputFiles.map(({ path, text }) => [basename(path), text]);
const sheet = ['style.css', await styles()];
const translations = languages();
const files = new Map([...scripts, sheet, ...translations, [NOTICES, notices(metafile)]]);

const sizeOf = ([, text]) => Buffer.byteLength(text);
const withImports = (name) => [
  name,
  ...metafile.outputs[name].imports
    .filter(({ kind }) => kind !== 'dynamic-import')
    .flatMap(({ path }) => withImports(path)),
];
const sumOf = (some) =>
  some.reduce((sum, file) => sum + sizeOf(file), sizeOf(sheet) + Math.max(...translations.map(sizeOf)));
const bytes = sumOf(scripts.filter(([name]) => withImports('main.js').includes(name)));

if (options.check) {
  const present = existsSync(options.out) ? readdirSync(options.out) : [];
  const stale = [...new Set([...files.keys(), ...present])].filter(
    (name) => !present.includes(name) || read(options.out, name) !== files.get(name),
  );
  if (stale.length > 0) {
    fail(`The built extension is stale (${stale.join(', ')}). Run "npm run build:extension" and commit it.`);
  }
  if (bytes >= MAX_BYTES)
    fail(`The extension loads ${bytes} bytes with the page. Make that less than ${MAX_BYTES}.`);
} else {
  mkdirSync(options.out, { recursive: true });
  // A script's name changes with its content.
  for (const name of readdirSync(options.out)) if (/-\w{8}\.js$/.test(name)) rmSync(join(options.out, name));
  for (const [name, text] of files) writeFileSync(join(options.out, name), text);
}
console.log(
  `The extension is ${sumOf(scripts)} bytes with its largest language, and ${bytes} of them load with the page.`,
);
