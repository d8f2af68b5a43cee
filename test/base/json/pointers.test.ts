import t from 'tap';
import { resolvePointer } from '../../../src/base/json/pointer.js';

await t.test('a pointer reaches a key however that is escaped, and nothing else', async (t) => {
  const root = { $defs: { 'a/b': 1, '~1': 2, 'é x': 3, '100%': 4, list: [5], text: 'abc' } };
  const at = (path: string) => resolvePointer(root, `#/$defs/${path}`);
  t.equal(resolvePointer(root, '#'), root);
  t.same(['a~1b', '~01', '%C3%A9%20x', '100%25', '100%', 'list/0'].map(at), [1, 2, 3, 4, 4, 5]);
  for (const path of ['missing', 'constructor', 'text/0', 'list/1']) t.equal(at(path), undefined, path);
  for (const other of ['other.json', 'other.json#/$defs', '#anchor'])
    t.equal(resolvePointer(root, other), undefined, other);
});
