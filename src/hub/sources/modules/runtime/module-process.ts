// The process in which one version of one tool module runs.
import { Socket } from 'node:net';
import { Worker } from 'node:worker_threads';
import { packagePath } from '../../../../base/package.js';
import { HubError } from '../../../../protocol/errors.js';
import { frameReader, Order, ORDERS_FD, Report, type LoadOrder } from '../frames.js';
import { errorText } from './error-text.js';
import { Executor } from './executor.js';
import { explainLoadError, lineInStack, loadTool } from './load.js';
import { flush, report } from './reports.js';

const LARGE_CHUNK_BYTES = 8192;

const executor = new Executor();

async function load(order: LoadOrder): Promise<void> {
  const { limits } = order;
  const watchdog = packagePath('dist/module-watchdog-thread.js');
  new Worker(watchdog, { workerData: limits.maxModuleMemoryBytes }).unref();

  let isLoaded = false;
  const giveUp = (error: unknown): void => {
    const code = error instanceof HubError ? error.code : 'INVALID_HANDLER';
    report(Report.unusable, 0, { code, message: explainLoadError(error, order) });
    flush();
  };
  process.on('uncaughtException', (error) => {
    if (isLoaded) executor.reportUncaught({ text: errorText(error), line: lineInStack(error, order.file) });
    else giveUp(error);
  });
  try {
    // Before the module, whose loader hooks would slow it down.
    const checks = order.describe ? await import('./describe.js') : undefined;
    const tool = await loadTool(order);
    report(Report.loaded, 0, checks?.describe(tool, limits));
    flush();
    isLoaded = true;
    executor.serve(tool, limits);
  } catch (error) {
    giveUp(error);
  }
}

const read = frameReader((kind, callId, body) => {
  if (kind === Order.call) executor.enqueue(callId, body);
  else if (kind === Order.story) executor.expectStory(callId, body);
  else if (kind === Order.answer) executor.answer(callId, body);
  else if (kind === Order.abort) executor.abort(callId);
  else if (kind === Order.ping) report(Report.pong);
  else void load(JSON.parse(body.toString()) as LoadOrder);
});
new Socket({ fd: ORDERS_FD, writable: false })
  .on('data', read)
  // Large arguments take a while to arrive, which must not pass for a blocked event loop.
  .on('data', (chunk) => chunk.length >= LARGE_CHUNK_BYTES && report(Report.responsive))
  .on('error', () => {});

// A service manager signals every process of the service, and running calls still have their grace period.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
