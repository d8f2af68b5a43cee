import { HubError } from '../../../protocol/errors.js';
import type { HubMessages } from '../../../protocol/messages.js';
import type { Connection } from './connection.js';
import { encode } from './encode.js';
import type { RequestData, RequestId, RequestType } from './requests.js';

/** A handler reports a fault by throwing, or rejecting with, a `HubError`. */
export type Handler<Data> = (connection: Connection, data: Data) => void | Promise<void>;

export type Handlers<Types extends RequestType = RequestType> = {
  readonly [Type in Types]: Handler<RequestData<Type>>;
};

export function requireMember(connection: Connection): void {
  if (connection.role !== 'member') {
    throw new HubError(
      'UNAUTHORIZED',
      'Only members may do this. Connect with the token, which "mcp-hub token" prints.',
    );
  }
}

/** The handler of a request that only members may make, and that has one reply. */
export function forMembers<Reply extends keyof HubMessages, Data extends { requestId?: RequestId }>(
  reply: Reply,
  answer: (data: Data) => HubMessages[Reply] | Promise<HubMessages[Reply]>,
): Handler<Data> {
  return (connection, data) => {
    requireMember(connection);
    const send = (result: HubMessages[Reply]): void => connection.send(encode(reply, result, data.requestId));
    const result = answer(data);
    // An answer that is ready keeps its place among the replies.
    return result instanceof Promise ? result.then(send) : send(result);
  };
}
