import { HubError, type Failure } from '../../../protocol/errors.js';
import type { Hub } from '../../core/hub.js';
import type { Logger } from '../../log/log.js';
import type { Connection } from './connection.js';
import { decodeRequest, type BadRequest, type Request, type RequestIds } from './decode.js';
import { encodeError } from './encode.js';
import type { Handlers } from './handlers.js';
import type { RequestType } from './requests.js';

const HUB_FAULT: Failure = {
  code: 'SERVER_ERROR',
  message:
    "The hub failed to handle this message. Try again; if it fails again, report it with the hub's log.",
};

/** Takes each message to its handler, and each fault back to its sender. */
export class Dispatcher {
  constructor(
    private readonly hub: Hub,
    private readonly logger: Logger,
    private readonly handlers: Handlers,
  ) {}

  receive(connection: Connection, bytes: Buffer, isBinary: boolean): void {
    // Nothing would be answered, and one read may hold thousands of requests.
    if (connection.outbox.isClosed) return;
    connection.showedLife();
    const request = decodeRequest(bytes, isBinary, this.hub.limits);
    if (request.failure) return this.refuse(connection, request);
    try {
      this.handle(connection, request)?.catch((error: unknown) =>
        this.report(connection, error, request.data),
      );
    } catch (error) {
      this.report(connection, error, request.data);
    }
  }

  private handle<Type extends RequestType>(
    connection: Connection,
    { type, data }: Request<Type>,
  ): Promise<void> | void {
    return this.handlers[type](connection, data);
  }

  private refuse(connection: Connection, request: BadRequest): void {
    const { type, executionId, failure } = request;
    connection.send(encodeError(failure, request));
    // The provider thinks that it has answered, so its caller would wait for the timeout.
    const isAnswer = type === 'tool_execution_completed' || type === 'tool_execution_failed';
    const call = isAnswer && executionId !== undefined && connection.provider.takeAnswered(executionId);
    if (!call) return;
    this.hub.fail(call, {
      code: 'TOOL_EXECUTION_FAILED',
      message: `The tool's answer was refused. ${failure.message}`,
    });
  }

  private report(connection: Connection, error: unknown, ids: RequestIds): void {
    if (!(error instanceof HubError)) this.logger.error({ err: error }, 'A message could not be handled.');
    connection.send(encodeError(error instanceof HubError ? error : HUB_FAULT, ids));
  }
}
