import { readChat, wireCalls } from './openai.js';
import { checkTools, halves, insist, nextId, onlyKeys, type Answer, type Wire } from './wire.js';

const NAME = /^[A-Za-z_]\w*$/;
const callsOf = (answer: Answer) => wireCalls(answer, () => nextId('tool_'));

export const cohere: Wire = {
  read(body) {
    for (const message of body.messages) {
      onlyKeys(message, 'role content tool_calls tool_call_id tool_plan', 'invalid request');
      insist(!(message.tool_calls && message.content), 'Messages with tool_calls cannot contain text');
      for (const call of message.tool_calls ?? []) insist(NAME.test(call.function.name), 'Invalid tool name');
    }
    const reading = readChat(body);
    checkTools(reading.tools, NAME);
    return reading;
  },

  whole(answer) {
    const tool_calls = callsOf(answer);
    const said =
      tool_calls.length > 0
        ? { tool_plan: answer.story, tool_calls }
        : { content: [{ type: 'text', text: answer.story }] };
    return {
      finish_reason: tool_calls.length > 0 ? 'TOOL_CALL' : 'COMPLETE',
      message: { role: 'assistant', ...said },
    };
  },

  events(answer) {
    const calls = callsOf(answer);
    const event = (type: string, message: object, index?: number) => ({ type, index, delta: { message } });
    return [
      event('message-start', { role: 'assistant', content: [], tool_plan: '', tool_calls: [] }),
      ...halves(answer.story).map((text) =>
        calls.length > 0
          ? event('tool-plan-delta', { tool_plan: text })
          : event('content-delta', { content: { text } }, 0),
      ),
      ...calls.flatMap((call, index) => [
        event(
          'tool-call-start',
          { tool_calls: { ...call, function: { ...call.function, arguments: '' } } },
          index,
        ),
        ...halves(call.function.arguments).map((piece) =>
          event('tool-call-delta', { tool_calls: { function: { arguments: piece } } }, index),
        ),
        { type: 'tool-call-end', index },
      ]),
      { type: 'message-end', delta: { finish_reason: calls.length > 0 ? 'TOOL_CALL' : 'COMPLETE' } },
    ];
  },
};
