// A plugin for oxlint. Its one rule takes, from .oxlintrc.json, what each folder of src/ may import.
import { dirname, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCE = fileURLToPath(new URL('../src', import.meta.url));
const inSource = (path) => relative(SOURCE, path).replaceAll('\\', '/');
const isWithin = (path, place) => `${path}/`.startsWith(`${place}/`) || path === `${place}.js`;

/** The longest key that holds a file decides. A file that no key holds may import nothing. */
function create(context) {
  const [allowedByFolder] = context.options;
  const file = inSource(context.filename);
  const folder = Object.keys(allowedByFolder)
    .filter((key) => isWithin(file, key))
    .sort((a, b) => b.length - a.length)[0];
  const allowed = folder === undefined ? [] : [folder, ...allowedByFolder[folder].split(' ')];

  function check({ source }) {
    const name = source?.value ?? '';
    const isNode = name.startsWith('node:');
    if (!isNode && !name.startsWith('.')) return;
    const target = isNode ? `node/${name.slice(5)}` : inSource(resolve(dirname(context.filename), name));
    if (allowed.some((place) => isWithin(target, place))) return;
    const message = `${folder ?? file} may not import ${target}. See "imports/allowed" in .oxlintrc.json.`;
    context.report({ node: source, message });
  }
  return {
    ImportDeclaration: check,
    ImportExpression: check,
    ExportNamedDeclaration: check,
    ExportAllDeclaration: check,
  };
}

export default { meta: { name: 'imports' }, rules: { allowed: { meta: { schema: false }, create } } };
