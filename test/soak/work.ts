// The one tool that every source in the soak serves. It has no imports, so that its text can be a tool module.

export interface Job {
  /** Unique to the call. */
  key: string;
  plan: 'answer' | 'ask' | 'slow' | 'fail' | 'hang' | 'exit';
  padding: string;
  /** What the source does wrong on the way. */
  mischief?: 'malformed ids' | 'notice storm' | 'blocking work' | 'stray error' | undefined;
}

interface Context {
  signal?: AbortSignal;
  ask(form: object): Promise<any>;
}

export async function work({ key, plan, padding, mischief }: Job, context: Context) {
  if (mischief === 'stray error')
    Object.assign(globalThis, { strayText: `planned failure of ${key}'s timer.` });
  if (mischief === 'blocking work') {
    const { writeFileSync } = process.getBuiltinModule('node:fs');
    writeFileSync(`../${key}.begun`, '');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
    writeFileSync(`../${key}.finished`, '');
  }
  if (plan === 'exit') process.kill(process.pid, 'SIGKILL');
  if (plan === 'fail') throw new Error(`planned failure of ${key}.`);
  // A module's process stays for as long as a cancelled call works on.
  if (plan === 'hang') await new Promise((_, reject) => context.signal?.addEventListener('abort', reject));
  if (plan === 'ask') {
    const reply = await context.ask({ message: key, requestedSchema: { type: 'object', properties: {} } });
    return { key, padding, answer: reply?.content?.key ?? 'none' };
  }
  if (plan === 'slow') await new Promise((resolve) => setTimeout(resolve, 20));
  return { key, padding };
}
