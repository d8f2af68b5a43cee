// What a reply is made of. A round is one request to the model, its answer, and the calls in that answer.
import type { JsonObject } from '../../base/json/values.js';

/** A tool as a model is told of it. */
export interface Definition {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonObject;
}

export interface RequestedCall {
  /** The provider's own id, for a native call. */
  readonly id?: string | undefined;
  readonly name: string;
  /** JSON text, so that large integers keep their digits. */
  readonly args: string;
}

export const CALL_STATUSES = ['running', 'done', 'failed', 'denied', 'stopped'] as const;
export type CallStatus = (typeof CALL_STATUSES)[number];

/** A file among the user's own in SillyTavern. */
export interface Media {
  readonly type: 'image' | 'audio';
  readonly url: string;
}

/** What came of a call. All of it is kept in the chat. */
export interface Outcome {
  status: CallStatus;
  /** What the model reads. */
  result: string;
  /** The tool's own line for the reader. */
  display?: string | undefined;
  media?: readonly Media[] | undefined;
  /** The tools that a search has brought into view. */
  found?: readonly string[] | undefined;
  /** The URIs of the resources that the result links to. */
  links?: readonly string[] | undefined;
  /** The id of what it did to the speaker's memories. See memory/book.ts. */
  deed?: string | undefined;
}

export interface Call extends RequestedCall, Outcome {
  readonly id: string;
  /** The hub's name for the tool, where the model's differs. */
  readonly tool?: string | undefined;
  /** The tool's name for people, where the model's name for it differs. */
  readonly title?: string | undefined;
}

export const toolOf = ({ tool, name }: Call): string => tool ?? name;

/** Reasoning and signatures, which a provider wants back with the calls that they led to. */
export interface Echo {
  /** No other model may be sent them. */
  readonly model: string;
  readonly fields: JsonObject;
  /** For the rest of this reply. Not kept in the chat: a signature that has gone stale gets a request refused. */
  readonly fresh?: JsonObject | undefined;
}

export interface Round {
  /** What the model wrote for the reader before its calls. */
  story: string;
  calls: Call[];
  echo?: Echo | undefined;
  /** All that it wrote up to the end of its calls, if it wrote them as text. Not kept in the chat. */
  written?: string | undefined;
  /** The results' images as data URLs, for a model that can see. Not kept in the chat. */
  images?: readonly string[] | undefined;
  /** What the model is told after the results. Not kept in the chat. */
  notes?: readonly string[] | undefined;
}

/** A message of a prompt, in the shape that SillyTavern's server takes for Chat Completion. */
export interface Message {
  readonly role: string;
  readonly content?: string | readonly JsonObject[] | undefined;
  readonly name?: string | undefined;
  readonly [field: string]: unknown;
}
