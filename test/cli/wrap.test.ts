import t from 'tap';
import { indented } from '../../src/cli/output.js';

await t.test('text is broken between words, but never within a URL or a command', async (t) => {
  t.equal(indented('one two three\n   four', 2, 10), '  one two\n  three\n     four');
  t.equal(indented('See https://example.com now', 0, 10), 'See\nhttps://example.com\nnow');
  t.equal(indented('Run: mcp-hub server login a', 0, 15), 'Run:\nmcp-hub server login a');
});
