import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import t from 'tap';
import { ENGINES } from '../support/hub.js';
import { moduleSource, startWithModules } from '../support/modules.js';
import { MockProgram } from '../support/servers/programs.js';
import { eventually } from '../support/wait.js';

const TIMEOUT_MS = 2000;
const LARGE = 3_000_000;
const skip = process.platform === 'win32' && 'needs SIGSTOP';

/** Answers once the file "go" exists. */
const WAITING_MODULE = `async () => {
  const fs = require('fs');
  fs.writeFileSync('../started', '');
  while (!fs.existsSync('../go')) await new Promise((resolve) => setTimeout(resolve, 10));
  return 'x'.repeat(${LARGE});
}`;

t.jobs = 2;
for (const engine of ENGINES) {
  void t.test(`${engine}: answers that arrive while the hub is paused count`, { skip }, async (t) => {
    const config = { mcpServers: { mock: new MockProgram(t).entry() } };
    const files = { 'waiting.js': moduleSource('waiting', WAITING_MODULE) };
    const { hub } = await startWithModules(t, files, { engine, config });
    const [provider, caller] = [await hub.member([]), await hub.member([])];
    await provider.provide('provided');
    await provider.provide('mute');
    await caller.call('mock__echo');
    // This call starts the module's process, and keeps it for the next.
    caller.send('execute_tool', { executionId: 'first', name: 'waiting' });
    await eventually(() => existsSync(join(hub.home, 'started')));

    const call = (name: string, args = {}) => caller.call(name, args, { timeoutMs: TIMEOUT_MS });
    const answered = [call('provided'), call('waiting'), call('mock__progress', { steps: 1, pauseMs: 1000 })];
    const unanswered = call('mute');
    const { executionId } = (await provider.next('execute_tool')).data;
    await caller.next(({ data }) => data.progress === 1);
    hub.process.kill('SIGSTOP');
    provider.send('tool_execution_completed', { executionId, result: 'x'.repeat(LARGE) });
    writeFileSync(join(hub.home, 'go'), '');
    await delay(TIMEOUT_MS + 1000);
    hub.process.kill('SIGCONT');

    t.strictSame(
      (await Promise.all(answered)).map(
        ({ result, error }) => error?.code ?? result.length ?? result.content[0].text,
      ),
      [LARGE, LARGE, 'done'],
    );
    t.equal((await unanswered).error.code, 'TIMEOUT');
  });
}
