import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import t from 'tap';
import { shellWord } from '../../../src/base/platform/shell-word.js';

await t.test(
  'a shell reads the word back as it was',
  { skip: process.platform === 'win32' && 'needs sh' },
  async (t) => {
    const unit = fc.constantFrom(
      ...'a1 "\'$`\\!%&;|<>(){}*?~#=@-/猫'.split(''),
      '$(echo x)',
      '`echo x`',
      '$HOME',
    );
    const words = fc.sample(fc.string({ unit, maxLength: 8 }), { seed: 1, numRuns: 500 });
    const script = words.map((word) => `printf '%s\\n' ${shellWord(word)}`).join('\n');
    const printed = execFileSync('sh', ['-c', script], { cwd: t.testdir(), encoding: 'utf8' });
    t.strictSame(printed.split('\n').slice(0, -1), words);
  },
);

await t.test('quotes no more than it must', async (t) => {
  t.equal(shellWord('/home/user/.mcp-hub', 'linux'), '/home/user/.mcp-hub');
  t.equal(shellWord("the cat's notes", 'linux'), `"the cat's notes"`);
});

await t.test('on Windows a path stays whole, and nothing is left to expand', async (t) => {
  t.equal(shellWord('C:\\Users\\A & B\\.mcp-hub', 'win32'), '"C:\\Users\\A & B\\.mcp-hub"');
  t.equal(shellWord('$(calc) %PATH% " & calc \u201d; calc', 'win32'), '"?(calc) ?PATH? ? & calc ?; calc"');
  t.equal(shellWord('@notes', 'win32'), '"@notes"', 'PowerShell would take it for a variable');
});
