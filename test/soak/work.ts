// The one tool that every source in the soak serves. It has no imports, so that its text can be a tool module.

export interface Job {
  /** Unique to the call. */
  key: string;
  plan: 'answer' | 'slow' | 'fail' | 'hang' | 'exit';
  padding: string;
}

export async function work({ key, plan, padding }: Job) {
  if (plan === 'exit') process.kill(process.pid, 'SIGKILL');
  if (plan === 'fail') throw new Error(`planned failure of ${key}.`);
  if (plan === 'hang') await new Promise(() => {});
  if (plan === 'slow') await new Promise((resolve) => setTimeout(resolve, 20));
  return { key, padding };
}
