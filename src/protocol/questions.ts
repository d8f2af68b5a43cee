// What a tool may ask of its caller, and tell it, while a call runs. The names are MCP's.
import type { JsonObject } from '../base/json/values.js';

export const ELICITATION = 'elicitation/create';

export const ASKABLE = ['elicitation', 'sampling', 'roots'] as const;
export type Askable = (typeof ASKABLE)[number];

/** By the question's method. */
export const QUESTION_KINDS: ReadonlyMap<string, Askable> = new Map([
  [ELICITATION, 'elicitation'],
  ['sampling/createMessage', 'sampling'],
  ['roots/list', 'roots'],
]);

export interface InputRequest {
  readonly method: string;
  readonly params: JsonObject;
}

/** The levels of a tool's log lines, lowest first. */
export const LINE_LEVELS = [
  'debug',
  'info',
  'notice',
  'warning',
  'error',
  'critical',
  'alert',
  'emergency',
] as const;
export type LineLevel = (typeof LINE_LEVELS)[number];

export const isLineLevel = (value: unknown): value is LineLevel => LINE_LEVELS.includes(value as LineLevel);
