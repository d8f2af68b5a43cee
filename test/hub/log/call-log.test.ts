import t from 'tap';
import { escapeControls, escapeToOneLine } from '../../../src/base/text/escape-controls.js';
import { fits } from '../../support/fits.js';
import { startHub } from '../../support/hub.js';

await t.test('each finished call is one line, without what it carried', async (t) => {
  const hub = await startHub(t, { config: { logLevel: 'debug' } });
  const peer = await hub.member([]);
  await peer.provide('echo', (args) => args);
  await peer.provide('fails');
  await peer.call('echo', { text: 'MARKER' }, { executionId: 'first' });
  const failing = peer.call('fails', { text: 'MARKER' }, { executionId: 'second' });
  await peer.next('execute_tool');
  peer.send('tool_execution_failed', { executionId: 'second', error: { code: 'MARKER', message: 'MARKER' } });
  await failing;
  await hub.logged(({ executionId, outcome }) => executionId === 'second' && outcome);

  fits(
    t,
    hub.records.filter(({ level, executionId }) => level === 'info' && executionId),
    [
      { tool: 'echo', executionId: 'first', durationMs: Number, outcome: 'success', time: Number },
      { tool: 'fails', executionId: 'second', durationMs: Number, outcome: 'TOOL_EXECUTION_FAILED' },
    ],
  );
  t.notMatch(hub.stdout, /MARKER/);
  t.notMatch(hub.stdout, hub.token);
});

await t.test('no line is lost at exit', { skip: process.platform === 'win32' && 'no SIGTERM' }, async (t) => {
  const hub = await startHub(t);
  const peer = await hub.guest([]);
  for (let index = 0; index < 5000; index++)
    peer.send('execute_tool', { executionId: `${index}`, name: 'none' });
  await peer.takeAll();
  await hub.stop();
  t.equal(hub.records.filter(({ tool }) => tool === 'none').length, 5000);
});

await t.test('outside text cannot steer a terminal', async (t) => {
  const text = 'a\u001b[2J\u009b\r\u202e骰\n\tb';
  t.equal(escapeControls(text), 'a\\u001b[2J\\u009b\\u000d\\u202e骰\n\tb');
  t.match(escapeToOneLine(text), /骰\\n\\tb$/);
  t.equal(JSON.parse(escapeControls(JSON.stringify(text))), text);
});
