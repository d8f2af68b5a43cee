import fc from 'fast-check';
import t from 'tap';
import { safeName } from '../../src/protocol/safe-name.js';

const SAFE = /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/;

void t.test('a safe name is unchanged', async (t) => {
  for (const name of ['roll_dice', 'notion__API-get-user', '_', 'a'.repeat(64)])
    t.equal(safeName(name), name);
});

void t.test('any other stays readable', async (t) => {
  t.match(safeName('files.read'), /^files_read_\w{10}$/);
  t.match(safeName('3d-print'), /^_3d-print_\w{10}$/);
  t.match(safeName('météo du jour'), /^meteo_du_jour_\w{10}$/);
  t.match(safeName(`github__${'x'.repeat(80)}_list_issues`), /^github__x+__x+_list_issues_\w{10}$/);
});

void t.test('the suffix is FNV-1a, so that a name is the same in every version', async (t) => {
  // The published 64-bit value for the empty text is the offset basis.
  t.equal(safeName(''), `_${0xcbf29ce484222325n.toString(36).slice(-10)}`);
  t.equal(safeName('files.read'), 'files_read_3tzdleopr6');
});

void t.test('names that read the same stay apart', async (t) => {
  const long = Array.from({ length: 5000 }, (_, index) => `${'a'.repeat(60)}${index}${'b'.repeat(60)}`);
  const names = ['a.b', 'a b', 'a/b', 'a_b', '天気', '時間', ...long];
  t.equal(new Set(names.map(safeName)).size, names.length);
});

void t.test('every name comes out safe, and stays as it is from then on', async (t) => {
  const anyName = fc.oneof(fc.string({ unit: 'binary', maxLength: 90 }), fc.string({ size: 'medium' }));
  const holds = (name: string) => SAFE.test(safeName(name)) && safeName(safeName(name)) === safeName(name);
  t.doesNotThrow(() => fc.assert(fc.property(anyName, holds), { seed: 1, numRuns: 2000 }));
});
