// Gemini, by AI Studio and by Vertex.
import {
  checkTools,
  halves,
  imageItem,
  insist,
  isObject,
  onlyKeys,
  schemasIn,
  sign,
  unsign,
} from './wire.js';
import type { Answer, Item, Reading, Wire } from './wire.js';

const KEYWORDS =
  'type format title description nullable default enum items minItems maxItems properties required ' +
  'minLength maxLength pattern minimum maximum anyOf';
const NO_SIGNATURE = 'skip_thought_signature_validator';

export function checkGoogleSchemas(tools: Reading['tools'], isVertex: boolean) {
  const schemas = tools.flatMap(({ schema }) => schemasIn(schema));
  for (const schema of schemas) {
    onlyKeys(schema, KEYWORDS, 'Invalid JSON payload');
    insist(schema.anyOf || typeof schema.type === 'string', "The schema didn't specify one type");
    insist(
      schema.enum?.every((value: unknown) => value && typeof value === 'string') ?? true,
      'Invalid enum',
    );
    if (!isVertex) continue;
    insist(
      !schema.anyOf || Object.keys(schema).length === 1,
      'When using any_of, it must be the only field set',
    );
    insist(schema.type !== 'null', 'Invalid type: null');
  }
  const total = schemas.reduce((sum, { maxItems = 0 }) => sum + maxItems, 0);
  insist(total < 960, 'Request contains an invalid argument: maxItems');
}

const having = (turn: any, key: string): any[] => turn?.parts.filter((part: any) => part[key]) ?? [];

function checkTurns({ contents }: any, isVertex: boolean) {
  const start = contents.findLastIndex(
    (turn: any) => turn.role === 'user' && having(turn, 'text').length > 0,
  );
  for (const [index, turn] of contents.entries()) {
    const [calls, responses] = [having(turn, 'functionCall'), having(turn, 'functionResponse')];
    const before = contents[index - 1];
    insist(turn.parts.length > 0, 'contents.parts must not be empty');
    insist(calls.length === 0 || before?.role === 'user', 'A function call turn must follow a user turn');
    insist(calls.length === 0 || index < contents.length - 1, 'A function call needs a response');
    const asked = having(before, 'functionCall').map((part) => part.functionCall.name);
    const answered = responses.map((part) => part.functionResponse.name);
    insist(asked.join() === answered.join(), 'Function response parts must match the function call parts');
    const isMixed = responses.length > 0 && responses.length < turn.parts.length;
    insist(!(isVertex && isMixed), 'A function response must not share its turn');
    insist(
      index < start || !calls[0] || calls[0].thoughtSignature,
      'Function call is missing a thought_signature',
    );
  }
}

function itemsOf(part: any, role: string, model: string): Item[] {
  const { text, inlineData, functionCall: call, functionResponse, thoughtSignature: signature } = part;
  const isSigned = signature && signature !== NO_SIGNATURE;
  const thought: Item[] = isSigned ? [{ kind: 'reasoning', text: unsign(model, signature) }] : [];
  if (inlineData) return [imageItem(`data:${inlineData.mimeType};base64,${inlineData.data}`)];
  if (functionResponse) return [{ kind: 'result', text: functionResponse.response.content }];
  if (call) {
    insist(call.name && isObject(call.args), 'Invalid value at function_call');
    return [...thought, { kind: 'call', name: call.name, text: JSON.stringify(call.args) }];
  }
  insist(text, 'A text part must not be empty');
  return [{ kind: role === 'model' ? 'story' : 'user', text }];
}

/** As text, since arguments are part of the event's own JSON and may hold integers that no double does. */
function partsOf({ story, reasoning, calls = [] }: Answer, body: any, split: (text: string) => string[]) {
  const isShown = reasoning && body.generationConfig?.thinkingConfig?.includeThoughts;
  const texts = [
    ...(isShown ? [{ text: reasoning, thought: true }] : []),
    ...(story ? split(story) : []).map((text) => ({ text })),
  ];
  const signature = `,"thoughtSignature":"${sign(body.model, reasoning ?? '')}"`;
  return [
    ...texts.map((part) => JSON.stringify(part)),
    ...calls.map(
      ({ name, args }, index) =>
        `{"functionCall":{"name":${JSON.stringify(name)},"args":${args}}${index === 0 ? signature : ''}}`,
    ),
  ];
}

const candidate = (parts: string[]) =>
  `{"candidates":[{"content":{"role":"model","parts":[${parts.join()}]}}]}`;

const googleWire = (isVertex: boolean): Wire => ({
  read(body) {
    const declared = (body.tools ?? []).flatMap((tool: any) => tool.function_declarations ?? []);
    const tools = declared.map(({ name, description, parameters }: any) => ({
      name,
      description,
      schema: parameters,
    }));
    const searches = body.tools?.some((tool: any) => tool.google_search);
    insist(!searches || tools.length === 0, 'Built-in tools and function calling cannot be combined');
    checkTools(tools, /^[A-Za-z_][\w.:-]{0,63}$/);
    checkGoogleSchemas(tools, isVertex);
    checkTurns(body, isVertex);
    const items = body.contents.flatMap(({ role, parts }: any) =>
      parts.flatMap((part: any) => itemsOf(part, role, body.model)),
    );
    return {
      items,
      tools,
      mayCall: tools.length > 0 && body.toolConfig?.functionCallingConfig.mode !== 'NONE',
    };
  },
  whole: (answer, body) => JSON.parse(candidate(partsOf(answer, body, (text) => [text]))),
  events: (answer, body) => [
    ...partsOf(answer, body, halves).map((part) => candidate([part])),
    { candidates: [{ content: { role: 'model', parts: [{ text: '' }] }, finishReason: 'STOP' }] },
  ],
});

export const gemini = googleWire(false);
export const vertex = googleWire(true);
