import t from 'tap';
import { clip } from '../../../src/base/text/clip.js';
import { portableSchema } from '../../../src/extension/model/portable-schema.js';
import { Secrets } from '../../../src/hub/sources/mcp/secrets.js';
import { OutputTail } from '../../../src/hub/sources/mcp/stdio/output-tail.js';
import { errorText } from '../../../src/hub/sources/modules/runtime/error-text.js';
import { containing, fits } from '../../support/fits.js';

await t.test('a text is cut only past the limit, and between characters', async (t) => {
  t.same(
    [1, 2, 3, 4].map((maxLength) => clip('a😀b', maxLength)),
    ['a…', 'a…', 'a😀…', 'a😀b'],
  );
});

await t.test('no shortened text that a model reads holds half an emoji', async (t) => {
  for (const lead of ['', 'x']) {
    const long = lead + '😀'.repeat(10_000);
    const notes = {
      type: 'string',
      description: `${lead}${'y'.repeat(1500)}`,
      default: long,
      not: { const: long },
    };
    const texts = {
      "a server's error": new Secrets([]).quote(long),
      "a module's error": errorText(new Error(long)),
      "a field's description": (portableSchema({ properties: { notes } }) as any).properties.notes
        .description,
    };
    for (const [what, text] of Object.entries(texts)) t.notMatch(text.slice(-3), /\p{Cs}…?$/u, what);
  }
});

await t.test("nor does the end of a server's output begin with half an emoji", async (t) => {
  for (const end of ['', 'x']) {
    const output = new OutputTail(new Secrets([]));
    output.add(Buffer.from('😀'.repeat(1500) + end));
    fits(t, output.lastLines('ended').slice(0, 2), containing('😀'));
  }
});
