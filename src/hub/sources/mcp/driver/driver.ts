// Carries calls, prompts and resource reads to one server, past the SDK, so that they pass as the text they came in.
import { messageOf } from '../../../../base/errors.js';
import { isObject, type JsonObject } from '../../../../base/json/values.js';
import { CAPABILITIES_KEY, LOG_LEVEL_KEY } from '../../../../mcp/eras.js';
import { HubError, type Failure } from '../../../../protocol/errors.js';
import { ChurnMap } from '../../../core/churn-map.js';
import { errorText, idNumber, progressOf, type Answerer } from '../answers.js';
import type { ServerSession } from '../session.js';
import { Callbacks } from './callbacks.js';
import type { Errand } from './errand.js';
import { follow, isFinal, type Answer, type Flight } from './follow-ups.js';
import type { RawMessage, RequestHead, Wire } from './wire.js';

/** Far above the ids of the SDK's own requests, which count from 0. Some servers take only numbers. */
const FIRST_ID = 500_000_000;
const TASKS = { 'io.modelcontextprotocol/tasks': {} };

interface Sent extends RequestHead {
  readonly flight: Running;
  /** Absent on an errand's first request. */
  readonly onAnswer: ((answer: Answer) => void) | undefined;
}

interface Running extends Flight {
  readonly key: object;
  /** Its unanswered requests. */
  ids: number[];
  progressToken: number;
}

const failed = (message: string): Failure => ({ code: 'TOOL_EXECUTION_FAILED', message });

export class Driver {
  private nextId = FIRST_ID;
  private sent = new ChurnMap<number, Sent>();
  private flights = new ChurnMap<object, Running>();
  private readonly callbacks: Callbacks;
  private session: ServerSession | undefined;
  /** The members of a 2026-era `_meta` that are the same for all callers. Undefined in the 2025 era. */
  private envelope: string | undefined;

  constructor(
    private readonly server: Answerer,
    private readonly wire: Wire,
  ) {
    this.callbacks = new Callbacks(server, wire, () => this.flights.values());
  }

  get hasSentAny(): boolean {
    return this.nextId > FIRST_ID;
  }

  get isIdle(): boolean {
    return this.flights.size === 0;
  }

  hasArgumentsOver(bytes: number): boolean {
    return this.flights.values().some(({ errand }) => (errand.args?.size ?? 0) > bytes);
  }

  connected(session: ServerSession): void {
    this.session = session;
    this.envelope = session.envelope && JSON.stringify(session.envelope).slice(1, -1);
  }

  /** `key` is what `abandon` takes. */
  start(errand: Errand, key: object = errand): void {
    const isModern = this.envelope !== undefined;
    const { execution } = errand.tool ?? ({} as JsonObject);
    const isTask = !isModern && isObject(execution) && execution.taskSupport === 'required';
    const flight: Running = { errand, key, isModern, isTask, ids: [], progressToken: 0, taskId: undefined };
    this.flights.set(key, flight);
    const logging = errand.respondent?.logLevel && this.session!.enableLogging();
    if (logging) void logging.then(() => this.attempt(flight, '', undefined));
    else this.attempt(flight, '', undefined);
  }

  abandon(key: object): void {
    const flight = this.flights.get(key);
    if (!flight) return;
    if (flight.ids.length > 0 || flight.taskId !== undefined)
      this.callbacks.noteCancelled(flight.progressToken, flight.errand.client);
    this.end(flight);
  }

  /** False if the message is for the SDK. `within` is the request whose HTTP response brought it. */
  receive(message: RawMessage, depth: number, within?: number): boolean {
    const { id, method, params } = message;
    if (method === undefined) return this.answered(idNumber(id), message, depth);
    if (method !== 'notifications/progress')
      return this.callbacks.receive(
        message,
        depth,
        within === undefined ? undefined : (this.sent.get(within)?.flight ?? 'ended'),
      );
    const fields = params?.parse();
    if (!isObject(fields)) return true;
    const token = idNumber(fields.progressToken);
    const flight =
      this.sent.get(token)?.flight ??
      this.flights.values().find(({ progressToken }) => progressToken === token);
    flight?.errand.progress?.(progressOf(this.server, fields));
    return true;
  }

  isAwaited(id: number): boolean {
    return this.sent.get(id) !== undefined;
  }

  /** Ends the errand that a request is for. False if `id` is not an unanswered request's. */
  fail(id: unknown, failure: Failure): boolean {
    const sent = this.take(idNumber(id));
    if (sent && this.end(sent.flight)) sent.flight.errand.fail(failure);
    return sent !== undefined;
  }

  /** Gives back the errand of a request that has not run, unless an earlier one of its requests has. */
  resend(id: number): boolean {
    const sent = this.sent.get(id);
    if (!sent?.flight.errand.resend || sent.onAnswer) return false;
    this.take(id);
    this.end(sent.flight);
    sent.flight.errand.resend();
    return true;
  }

  failAll(failure: Failure): void {
    const flights = this.flights.values();
    this.sent = new ChurnMap();
    this.flights = new ChurnMap();
    for (const { errand } of flights) errand.fail(failure);
  }

  /** Sends the errand's own request. `more` are further members of `params`, each with a comma before it. */
  private attempt(flight: Running, more: string, onAnswer: Sent['onAnswer']): void {
    if (!this.isRunning(flight)) return;
    const { method, subject, members, tool, args } = flight.errand;
    const id = (flight.progressToken = this.nextId++);
    const sent = { id, method, subject, tool, args, flight, onAnswer };
    this.send(sent, flight.isTask ? `${members},"task":{}${more}` : members + more);
  }

  private sendAboutTask(flight: Running, method: string, more: string, onAnswer: Sent['onAnswer']): void {
    const sent = { id: this.nextId++, method, subject: flight.taskId, flight, onAnswer };
    this.send(sent, `"taskId":${JSON.stringify(flight.taskId)}${more}`);
  }

  private send(sent: Sent, members: string): void {
    const { id, method, args, flight } = sent;
    this.sent.set(id, sent);
    flight.ids.push(id);
    const head = `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":{${members}${this.metaOf(sent)}`;
    this.wire.send(args ? args.onOneLine().between(`${head},"arguments":`, '}}\n') : `${head}}}\n`, sent);
  }

  /** In the 2026 era each request tells the server what its own caller can be asked. */
  private metaOf({ id, tool, flight }: Sent): string {
    const token = tool ? `"progressToken":${id}` : '';
    if (this.envelope === undefined) return token && `,"_meta":{${token}}`;
    const { capabilities, logLevel } = flight.errand.respondent ?? {};
    const own = { [CAPABILITIES_KEY]: { ...capabilities, extensions: TASKS }, [LOG_LEVEL_KEY]: logLevel };
    return `,"_meta":{${token && `${token},`}${this.envelope},${JSON.stringify(own).slice(1)}`;
  }

  private answered(id: number, answer: Answer, depth: number): boolean {
    if (!(id >= FIRST_ID)) return false;
    const sent = this.take(id);
    if (!sent) return (this.callbacks.noteAnswered(id), true);
    const { flight, onAnswer } = sent;
    if (depth > this.server.hub.limits.maxDepth) {
      const message = `The answer of the server "${this.server.name}" is nested too deeply. Raise limits.maxDepth to allow it.`;
      if (this.end(flight)) flight.errand.fail(failed(message));
    } else if (onAnswer) onAnswer(answer);
    else if (isFinal(flight, answer)) this.settle(flight, answer);
    else void this.followUp(flight, answer);
    return true;
  }

  /** Once the errand has ended, nothing more is sent, and what waits for an answer is left to be collected. */
  private async followUp(flight: Running, first: Answer): Promise<void> {
    try {
      const last = await follow(flight, first, {
        server: this.server,
        again: (more) => new Promise((resolve) => this.attempt(flight, more, resolve)),
        aboutTask: (method, more = '') =>
          new Promise(
            (resolve) => this.isRunning(flight) && this.sendAboutTask(flight, method, more, resolve),
          ),
      });
      flight.taskId = undefined;
      this.settle(flight, last);
    } catch (error) {
      if (this.end(flight)) flight.errand.fail(error instanceof HubError ? error : failed(messageOf(error)));
    }
  }

  private settle(flight: Running, { result, error }: Answer): void {
    const { server } = this;
    const { errand } = flight;
    if (!this.end(flight)) return;
    if (!result || error)
      errand.refuse(error, server.secrets.quote(errorText(error)) || 'no reason given', server);
    else if (result.isObject) errand.complete(result, server);
    else errand.fail(failed(`The server "${server.name}" gave a result that is not MCP. Tell its author.`));
  }

  private isRunning(flight: Running): boolean {
    return this.flights.get(flight.key) === flight;
  }

  private take(id: number): Sent | undefined {
    const sent = this.sent.get(id);
    if (!sent) return undefined;
    this.sent.delete(id);
    sent.flight.ids = sent.flight.ids.filter((other) => other !== id);
    return sent;
  }

  /** Stops whatever the server still does for the errand. False if it had ended already. */
  private end(flight: Running): boolean {
    if (!this.isRunning(flight)) return false;
    this.flights.delete(flight.key);
    for (const requestId of flight.ids) {
      this.sent.delete(requestId);
      const params = { requestId, reason: 'The caller no longer waits.', _meta: this.session!.envelope };
      const notice = JSON.stringify({ jsonrpc: '2.0', method: 'notifications/cancelled', params });
      this.wire.cancel(requestId, `${notice}\n`);
    }
    if (flight.taskId === undefined) return true;
    this.sendAboutTask(flight, 'tasks/cancel', '', undefined);
    this.sent.delete(flight.ids.at(-1)!);
    return true;
  }
}
