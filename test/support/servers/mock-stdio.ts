// The mock server as a program. The file that MOCK names, in its working folder, holds its options.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { MockCore, text, type MockOptions } from './mock-core.js';

export interface StdioOptions extends MockOptions {
  /** Reads nothing until this file exists. */
  waitFor?: string;
  /** Prints this and its arguments, then exits with code 1. */
  dieSaying?: string;
  /** Prints log lines between its messages. */
  noisy?: boolean;
  /** Ignores SIGTERM and the end of its input, and has a child that does too. */
  stubborn?: boolean;
  /** Prints each request about a prompt or a resource, and exits. */
  diesOfRequests?: boolean;
  onProbe?: 'exit' | 'silence';
}

const options: StdioOptions = JSON.parse(readFileSync(`${process.env.MOCK}.json`, 'utf8'));
const started = (pid: number | undefined) => appendFileSync(`${process.env.MOCK}.pids`, `${pid}\n`);
started(process.pid);

function die(saying: string, code: number): never {
  writeSync(2, `${saying}\nargs: ${process.argv.slice(2).join(' ')}\nkey: ${process.env.API_KEY}\n`);
  process.exit(code);
}

function send(message: object) {
  if (options.noisy) process.stdout.write('Working…\n{"level":"info","id":0,"result":{}}\n[1,2\n\n');
  process.stdout.write(`${JSON.stringify(message)}${options.noisy ? '\r\n' : '\n'}`);
}

if (options.dieSaying) die(options.dieSaying, 1);
if (options.stubborn) {
  // The timers also bound what a failed test leaves behind.
  const script = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 60000); console.log('up')";
  const child = spawn(process.execPath, ['-e', script]);
  await new Promise((resolve) => child.stdout.once('data', resolve));
  started(child.pid);
  process.on('SIGTERM', () => {});
  setTimeout(() => process.exit(), 60_000);
}
if (options.waitFor) {
  console.error('Downloading…');
  while (!existsSync(options.waitFor)) await delay(20);
}

let lastLine = '';
const core = new MockCore(options, send);
Object.assign(core.extraTools, {
  info: () =>
    text({
      pid: process.pid,
      cwd: process.cwd(),
      env: process.env,
      argv: process.argv.slice(2),
      received: core.received,
    }),
  crash: ({ saying }: any) => die(saying, 3),
  /** Answers with `result` exactly as given, or else with the request's own line. */
  raw: ({ result = lastLine }: any, id: number) =>
    void process.stdout.write(`{"jsonrpc":"2.0","id":${id},"result":${result}}\n`),
  /** Prints these lines, in which "$ID" stands for this call's id, and then answers. */
  print({ lines }: any, id: number) {
    for (const line of lines) process.stdout.write(`${line.replaceAll('"$ID"', id)}\n`);
    return text('printed');
  },
  async flood({ mebibytes }: any) {
    const block = `${'e'.repeat(1023)}\n`.repeat(1024);
    for (let count = 0; count < mebibytes; count++)
      await new Promise((done) => process.stderr.write(block, done));
    return text('flooded');
  },
});

createInterface({ input: process.stdin }).on('line', (line) => {
  const message = JSON.parse(line);
  lastLine = line;
  if (options.diesOfRequests && /\/(get|read|complete|subscribe)$/.test(message.method)) die(line, 3);
  if (message.method === 'server/discover' && options.onProbe === 'exit') process.exit(1);
  if (message.method !== 'server/discover' || !options.onProbe) void core.handle(message, send);
});
