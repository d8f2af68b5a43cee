import t from 'tap';
import { readRecord, show } from '../../src/plugin/console.js';

const printed = t.capture(console, 'log');
function shown(record: object | string) {
  show(readRecord(typeof record === 'string' ? record : JSON.stringify(record)));
  return printed.args()[0]![0];
}

t.equal(
  shown({ level: 'info', time: 1, msg: 'Run this?\n  npx x', code: 'AB', announcement: true }),
  '[mcp-hub] Run this?\n[mcp-hub]   npx x',
  'an announcement is plain text',
);
t.equal(
  shown({ level: 'warn', time: 1, msg: 'a\nPairing code: X\u001b[2J', server: 's' }),
  '[mcp-hub] warn: a\\nPairing code: X\\u001b[2J {"server":"s"}',
  'any other record stays on one line',
);
for (const line of ['not JSON', 'null', '{"msg":5}']) t.equal(shown(line), `[mcp-hub] ${line}`);
