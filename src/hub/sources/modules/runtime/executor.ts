import { AsyncLocalStorage } from 'node:async_hooks';
import { HubError, type ErrorCode } from '../../../../protocol/errors.js';
import type { Limits } from '../../../../protocol/limits.js';
import { Report, type UncaughtError } from '../frames.js';
import { contextOf, Execution, type Story } from './call-context.js';
import { errorText } from './error-text.js';
import { parseExactly, stringifyExactly } from './exact-json.js';
import type { ToolExports } from './load.js';
import { flush, report } from './reports.js';

/** Runs a module's calls in the order they came, and reports how each ends. */
export class Executor {
  private served: { readonly tool: ToolExports; readonly limits: Limits } | undefined;
  private readonly queued = new Map<number, Buffer>();
  /** For the queued calls that have one. */
  private readonly stories = new Map<number, Buffer>();
  private readonly running = new Map<number, Execution>();
  /** Tells whose timer or listener it was that threw. */
  private readonly current = new AsyncLocalStorage<Execution>();
  private isDraining = false;

  serve(tool: ToolExports, limits: Limits): void {
    this.served = { tool, limits };
    this.drainSoon();
  }

  expectStory(id: number, story: Buffer): void {
    this.stories.set(id, story);
  }

  enqueue(id: number, args: Buffer): void {
    this.queued.set(id, args);
    this.drainSoon();
  }

  answer(id: number, body: Buffer): void {
    const { number } = JSON.parse(body.toString()) as { number: number };
    let result: object;
    try {
      ({ result } = parseExactly(body) as { result: object });
    } catch {
      result = {
        action: 'cancel',
        reason: 'The answer had a number that JavaScript cannot hold. Ask for it as text.',
      };
    }
    this.running.get(id)?.answered(number, result);
  }

  abort(id: number): void {
    const execution = this.running.get(id);
    if (this.queued.delete(id)) report(Report.finishedAborted, id);
    this.stories.delete(id);
    this.running.delete(id);
    if (execution) this.current.run(execution, () => execution.abort());
  }

  /** For an error that nothing caught. The hub decides which calls fail, and who may read its text. */
  reportUncaught(error: UncaughtError): void {
    report(Report.uncaught, this.current.getStore()?.id, error);
  }

  private drainSoon(): void {
    if (this.isDraining || !this.served) return;
    this.isDraining = true;
    setImmediate(() => this.drain());
  }

  private drain(): void {
    this.isDraining = false;
    for (const [id, args] of this.queued) {
      this.queued.delete(id);
      const execution = new Execution(id);
      this.running.set(id, execution);
      // With the last call's result, which would be lost if this one looped.
      report(Report.began, id);
      flush();
      this.current.run(execution, () => this.execute(execution, args));
      if (execution.hasEnded) continue;
      // Most async functions are done within the turn. That too is reported before the next call begins.
      setImmediate(() => execution.hasEnded || report(Report.responsive));
      if (this.queued.size > 0) this.drainSoon();
      return;
    }
    flush();
  }

  private execute(execution: Execution, args: Buffer): void {
    const fail = (error: unknown): void =>
      this.fail(execution, errorText(error), error instanceof HubError ? error.code : undefined);
    try {
      const context = contextOf(execution, this.takeStory(execution.id));
      const value = this.served!.tool.execute(parseExactly(args), context);
      if (typeof (value as PromiseLike<unknown> | null)?.then !== 'function') this.complete(execution, value);
      else Promise.resolve(value).then((result) => this.complete(execution, result), fail);
    } catch (error) {
      fail(error);
    }
  }

  private takeStory(id: number): Story | undefined {
    const story = this.stories.get(id);
    if (!story) return undefined;
    this.stories.delete(id);
    return parseExactly(story) as Story;
  }

  private complete(execution: Execution, result: unknown): void {
    const { maxMessageBytes } = this.served!.limits;
    const { state, display, pin } = execution;
    let part = 'result';
    let body: string;
    try {
      body = `{"result":${stringifyExactly(result)}`;
      part = 'state';
      body +=
        (state ?? display ?? pin) === undefined
          ? '}'
          : `,${stringifyExactly({ state, display, pin }).slice(1)}`;
    } catch (error) {
      const remedy = `${part === 'state' ? 'Keep' : 'Return'} only text, numbers, true, false, null, arrays and plain objects.`;
      return this.fail(
        execution,
        `The tool's ${part} cannot be sent as JSON (${errorText(error)}). ${remedy}`,
      );
    }
    const bytes = Buffer.byteLength(body);
    if (bytes <= maxMessageBytes) return this.end(execution, Report.completed, body);
    const message = `The tool's result has ${bytes} bytes, and the limit is ${maxMessageBytes}. Ask for less, or raise limits.maxMessageBytes.`;
    this.fail(execution, message, 'MESSAGE_TOO_LARGE');
  }

  private fail(execution: Execution, message: string, code: ErrorCode = 'TOOL_EXECUTION_FAILED'): void {
    this.end(execution, Report.failed, { code, message });
  }

  private end(execution: Execution, kind: number, body: string | object): void {
    execution.hasEnded = true;
    this.running.delete(execution.id);
    if (execution.isAborted) report(Report.finishedAborted, execution.id);
    else report(kind, execution.id, body);
  }
}
