import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { RawJson } from '../../../src/base/json/raw-json.js';
import type { Call, Caller, Outcome } from '../../../src/hub/core/call.js';
import type { Respondent } from '../../../src/hub/core/conversation.js';
import { Hub } from '../../../src/hub/core/hub.js';
import type { Clock } from '../../../src/hub/core/pending-table.js';
import type { ToolSource } from '../../../src/hub/core/tool.js';
import { Provider } from '../../../src/hub/doors/ws/provider.js';
import { OutboxPool } from '../../../src/hub/net/outbox-pool.js';
import { Outbox } from '../../../src/hub/net/outbox.js';
import { HubError } from '../../../src/protocol/errors.js';
import { DEFAULT_LIMITS } from '../../../src/protocol/limits.js';
import { fits } from '../../support/fits.js';

class ManualClock implements Clock {
  time = 0;
  readonly timers = new Set<{ dueAt: number; fire(): void }>();
  now = () => this.time;
  clearTimer = (timer: any) => void this.timers.delete(timer);

  setTimer(onExpiry: (call: Call) => void, delayMs: number, call: Call) {
    const timer = { dueAt: this.time + delayMs, fire: () => onExpiry(call) };
    this.timers.add(timer);
    return timer;
  }

  advance(milliseconds: number) {
    this.time += milliseconds;
    for (const timer of this.timers) if (timer.dueAt <= this.time && this.timers.delete(timer)) timer.fire();
  }
}

/** A hub with a real provider, whose wire leads into `requests`. Each call's argument is its serial number. */
function world() {
  const clock = new ManualClock();
  const checks: (() => void)[] = [];
  const limits = { ...DEFAULT_LIMITS, callTimeoutMs: 100, maxCallMs: 250, maxCallsPerConnection: 3 };
  const slowCheck = () => new Promise<undefined>((resolve) => checks.push(() => resolve(undefined)));
  const hub = new Hub(limits, (tool) => (tool.name === 'checked' ? slowCheck() : undefined), clock);
  const endings = new Map<Call, Outcome[]>();
  const caller = (): Caller => ({
    role: 'member',
    callsInFlight: 0,
    progressed: (call) => assert.ok(!endings.has(call), 'progress after the ending'),
    ended: (call, outcome) => endings.set(call, [...(endings.get(call) ?? []), outcome]),
  });
  const requests: { executionId: string; args: number }[] = [];
  const write = (text: unknown) => {
    const { type, data } = JSON.parse(String(text));
    if (type === 'execute_tool') requests.push(data);
    return true;
  };
  const outbox = new Outbox(
    new OutboxPool(limits),
    { batch: (writeAll) => writeAll(), write },
    { role: 'member', fellBehind() {} },
  );
  const connect = () => {
    const provider = new Provider(hub, {
      role: 'member',
      outbox,
      isOpen: true,
      probe() {},
      couldMistake: () => false,
    });
    for (const name of ['plain', 'checked'])
      hub.tools.offer(provider, { name, description: '', schema: RawJson.EMPTY_OBJECT });
    return provider;
  };
  return { hub, clock, checks, endings, callers: [caller(), caller()], requests, outbox, connect };
}

const action = fc.record({
  kind: fc.constantFrom(
    'call',
    'call',
    'call',
    'answer',
    'answer',
    'progress',
    'cancel',
    'wait',
    'check',
    'leave',
    'drop',
    'load',
    'ask',
    'ask',
    'reply',
  ),
  pick: fc.nat(29),
});

async function play(actions: { kind: string; pick: number }[]) {
  const { hub, clock, checks, endings, callers, requests, outbox, connect } = world();
  const calls: Call[] = [];
  const delivered: number[] = [];
  const questions: { serial: number; closed: AbortSignal; reply(): void }[] = [];
  let unsettledQuestions = 0;
  const respondent = (serial: number): Respondent => ({
    capabilities: { sampling: {} },
    logLevel: undefined,
    log() {},
    ask: ({ params }, closed) =>
      new Promise((resolve) => {
        assert.equal(JSON.parse(params.text()).serial, serial, "a question goes to its own call's caller");
        assert.ok(!calls[serial]!.hasEnded, 'no question after the ending');
        questions.push({ serial, closed, reply: () => resolve(params) });
      }),
  });
  const faults: unknown[] = [];
  let provider = connect();
  let loaded = hub.loadingSources.expect(() => true);
  const announced = new Set<Call>();
  hub.observe({ started: (call) => announced.add(call), ended() {} });

  for (const { kind, pick } of actions) {
    const caller = callers[pick % 2]!;
    const request = requests[pick % requests.length];
    if (kind === 'call') {
      const name = ['plain', 'plain', 'plain', 'checked', 'missing'][pick % 5]!;
      calls.push(
        hub.call(caller, {
          executionId: `id${pick % 3}`,
          name,
          args: RawJson.of(calls.length),
          respondent: pick % 7 ? respondent(calls.length) : undefined,
        }),
      );
    } else if (kind === 'answer' && request) {
      requests.splice(requests.indexOf(request), 1);
      delivered.push(request.args);
      const call = provider.takeAnswered(request.executionId);
      if (call) hub.complete(call, RawJson.of(request.args));
    } else if (kind === 'progress' && request) {
      const call = provider.callFor(request.executionId);
      if (call) hub.progress(call, {});
    } else if (kind === 'ask' && request) {
      const params = RawJson.of({ serial: request.args });
      unsettledQuestions++;
      hub
        .conversation(calls[request.args]!)
        .ask({ method: 'sampling/createMessage', params })
        .then((answer) => assert.equal(answer, params, 'its own answer'))
        .catch((error: unknown) => error instanceof HubError || faults.push(error))
        .finally(() => unsettledQuestions--);
    } else if (kind === 'reply') questions.splice(pick % questions.length, 1)[0]?.reply();
    else if (kind === 'cancel' && calls.length > 0) hub.cancel(calls[pick % calls.length]!);
    else if (kind === 'wait') {
      const asking = questions.map(({ serial }) => calls[serial]!).filter((call) => !call.hasEnded);
      clock.advance(pick * 4);
      for (const call of asking)
        assert.ok(!call.hasEnded || call.durationMs! >= 250, 'no timeout for progress during a question');
    } else if (kind === 'check') checks.shift()?.();
    else if (kind === 'leave') {
      hub.cancelAllOf(caller);
      assert.ok(hub.pending.list().every((call) => call.caller !== caller));
    } else if (kind === 'load') {
      loaded();
      loaded = hub.loadingSources.expect(() => pick % 2 === 0);
    } else if (kind === 'drop') {
      provider.leave();
      delivered.push(...requests.splice(0).map(({ args }) => args));
      provider = connect();
    }
    await Promise.resolve();
    outbox.flush();
  }
  clock.advance(250);
  await new Promise(setImmediate);
  assert.ok(
    questions.every(({ closed }) => closed.aborted),
    'an ending closes its questions',
  );
  assert.deepEqual([unsettledQuestions, faults], [0, []]);

  for (const [serial, call] of calls.entries()) {
    assert.equal(endings.get(call)?.length, 1, 'exactly one ending');
    const { failure, result } = endings.get(call)![0]!;
    if (!failure) assert.equal(result.parse(), serial, 'its own result');
    const runs = [...delivered, ...requests.map(({ args }) => args)].filter((args) => args === serial).length;
    assert.equal(runs, announced.has(call) ? 1 : 0, 'run once if announced, else never');
  }
  assert.deepEqual(
    [hub.pending.size, clock.timers.size, ...callers.map((each) => each.callsInFlight)],
    [0, 0, 0, 0],
  );
}

await t.test('any order of events gives each call one ending and leaves nothing pending', async (t) => {
  const property = fc.asyncProperty(fc.array(action, { maxLength: 60, size: 'max' }), play);
  await t.resolves(fc.assert(property, { seed: 7, numRuns: 1500 }));
});

await t.test('what a source, caller or observer throws affects one call at most', async (t) => {
  const steps = ['check', 'late check', 'refusal', 'start', 'whyNotStarted', 'abandon'];
  const listeners = ['caller progressed', 'caller ended', 'started', 'progressed', 'ended'];
  for (const faulty of [...steps, ...listeners]) {
    const step = (name: string, { name: tool }: { name: string }) => {
      if (name === faulty && tool === 'bad') throw new Error(name);
      return undefined;
    };
    const clock = new ManualClock();
    const hub = new Hub(
      { ...DEFAULT_LIMITS, callTimeoutMs: 100 },
      (tool) => step('check', tool) ?? Promise.resolve().then(() => step('late check', tool)),
      clock,
    );
    const [told, observed, faults]: string[][] = [[], [], []];
    const summary = (call: Call, { failure }: Outcome) => `${call.name} ${failure?.code}`;
    hub.observe({
      started: (call) => step('started', call),
      progressed: (call) => step('progressed', call),
      ended: (call) => step('ended', call),
    });
    hub.observe({
      ended: (call, outcome) => observed!.push(summary(call, outcome)),
      faulted: (_call, error) => faults!.push((error as Error).message),
    });
    const caller: Caller = {
      role: 'member',
      callsInFlight: 0,
      progressed: (call) => step('caller progressed', call),
      ended: (call, outcome) => told!.push(summary(call, outcome)) && step('caller ended', call),
    };
    const calls = ['bad', 'good'].map((name) => {
      const source: ToolSource = {
        kind: 'module',
        label: 'module',
        origin: name,
        refusal: () => step('refusal', { name }),
        start: (call) => step('start', call),
        whyNotStarted: (call) => step('whyNotStarted', call),
        abandon: (call) => step('abandon', call),
      };
      hub.tools.offer(source, { name, description: '', schema: RawJson.EMPTY_OBJECT });
      return hub.call(caller, { executionId: name, name, args: RawJson.NULL });
    });
    await new Promise(setImmediate);
    for (const call of calls) hub.progress(call, {});
    clock.advance(100);

    const isFatal = faulty === 'caller progressed' || (steps.includes(faulty) && faulty !== 'abandon');
    const endings = [isFatal ? 'bad SERVER_ERROR' : 'bad TIMEOUT', 'good TIMEOUT'];
    t.strictSame([told, observed, faults, hub.pending.size], [endings, endings, [faulty], 0], faulty);
  }
});

await t.test('progress puts off the timeout, but not past the most that a call may take', async (t) => {
  const { hub, clock, endings, callers, connect } = world();
  connect();
  const call = hub.call(callers[0]!, { executionId: 'long', name: 'plain', args: RawJson.NULL });
  for (let step = 0; step < 3; step++) {
    clock.advance(80);
    hub.progress(call, {});
  }
  t.notOk(call.hasEnded);
  clock.advance(10);
  fits(t, endings.get(call), [{ failure: { code: 'TIMEOUT', message: /maxCallMs/ } }]);
});
