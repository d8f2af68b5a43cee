import { readdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import ts from 'typescript';
import { packagePath } from '../../../src/base/package.js';
import { t as translate } from '../../../src/extension/i18n/translate.js';

const read = (path: string) => readFileSync(packagePath(path), 'utf8');
const placeholdersIn = (text: string) => text.match(/\{\w+\}/g)?.sort() ?? [];

const used = new Set<string>();
const notLiteral: string[] = [];

function collect(node: ts.Node) {
  if (ts.isCallExpression(node) && node.expression.getText() === 't') {
    const [english] = node.arguments;
    if (english && ts.isStringLiteralLike(english)) used.add(english.text);
    else notLiteral.push(node.getText());
  }
  ts.forEachChild(node, collect);
}

for (const path of readdirSync(packagePath('src/extension'), { recursive: true, encoding: 'utf8' })) {
  if (!/\.tsx?$/.test(path)) continue;
  collect(ts.createSourceFile(path, read(`src/extension/${path}`), ts.ScriptTarget.Latest, true));
}

await t.test('every text to translate is a plain literal', async (t) => {
  t.ok(used.has('Pairing code'));
  t.same(notLiteral, []);
});

for (const language of Object.keys(JSON.parse(read('manifest.json')).i18n)) {
  await t.test(`${language} has each text that is used, with its placeholders, and no other`, async (t) => {
    const texts: Record<string, string> = JSON.parse(read(`src/extension/i18n/${language}.json`));
    const missing = [...used].filter((english) => !texts[english]);
    const unused = Object.keys(texts).filter((english) => !used.has(english));
    const mismatched = Object.entries(texts).filter(
      ([english, translated]) => placeholdersIn(english).join() !== placeholdersIn(translated).join(),
    );
    t.same({ missing, unused, mismatched }, { missing: [], unused: [], mismatched: [] });
  });
}

await t.test('a value is never read as a placeholder or a replacement pattern', async (t) => {
  t.equal(translate('{a} and {b}', { a: '{b} $&', b: 0 }), '{b} $& and 0');
});
