// For one more try at a call that could not be read: what holds a back end to `{"name": …, "arguments": …}`.
import type { JsonObject } from '../../../base/json/values.js';
import type { Definition } from '../transcript.js';

/** For llama.cpp and TabbyAPI, whose older versions take no other key beside `anyOf`. Needs at least one tool. */
export function callSchema(definitions: readonly Definition[]): JsonObject {
  return {
    anyOf: definitions.map(({ name, parameters }) => ({
      type: 'object',
      properties: { name: { enum: [name] }, arguments: parameters },
      required: ['name', 'arguments'],
      additionalProperties: false,
    })),
  };
}

/** GBNF, for KoboldCpp. */
export function callGrammar(definitions: readonly Definition[]): string {
  const names = definitions.map(({ name }) => JSON.stringify(JSON.stringify(name)));
  return String.raw`root ::= "{\"name\": " name ", \"arguments\": " object "}"
name ::= ${names.join(' | ')}
object ::= "{" (member ("," " "? member)*)? "}"
member ::= string ":" " "? value
value ::= object | array | string | number | "true" | "false" | "null"
array ::= "[" (value ("," " "? value)*)? "]"
string ::= "\"" ([^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" hex hex hex hex))* "\""
hex ::= [0-9a-fA-F]
number ::= "-"? ("0" | [1-9] [0-9]*) ("." [0-9]+)? ([eE] [+-]? [0-9]+)?
`;
}
