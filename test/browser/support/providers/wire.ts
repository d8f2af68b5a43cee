// What the mocks of all providers share. Their rules come from providers' docs and users' reports of refusals.
import { createHash } from 'node:crypto';

export interface ScriptedCall {
  name: string;
  /** JSON text. */
  args: string;
}

export interface Answer {
  story?: string;
  reasoning?: string;
  calls?: ScriptedCall[];
}

/** One thing in a prompt, as the model would read it. */
export type Item =
  | { kind: 'user' | 'story' | 'result' | 'reasoning'; text: string }
  | { kind: 'call'; name: string; text: string }
  | { kind: 'image'; text: string; bytes: Buffer };

/** A request, whatever its format. */
export interface Reading {
  items: Item[];
  tools: { name: string; description: string; schema: any }[];
  mayCall: boolean;
}

export interface Wire {
  /** Throws a `Refusal` where the provider would answer 400. */
  read(body: any): Reading;
  whole(answer: Answer, body: any): object;
  /** The data of each event. */
  events(answer: Answer, body: any): (string | object)[];
}

export class Refusal extends Error {}

export function insist(holds: unknown, refusal: string): asserts holds {
  if (!holds) throw new Refusal(refusal);
}

export function onlyKeys(object: object, allowed: string, where: string) {
  for (const key of Object.keys(object)) {
    insist(allowed.split(' ').includes(key), `${where}: unknown field ${key}`);
  }
}

export const isObject = (value: unknown) =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function isObjectText(text: unknown) {
  try {
    return typeof text === 'string' && isObject(JSON.parse(text));
  } catch {
    return false;
  }
}

export const halves = (text = '') =>
  text ? [text.slice(0, text.length >> 1), text.slice(text.length >> 1)] : [];

let idCount = 0;
export const nextId = (prefix: string, digits = 8) => prefix + String(++idCount).padStart(digits, '0');

/** Holds the reasoning, as a real signature does, and is valid for one model only. */
export function sign(model: string, reasoning: string) {
  const seal = createHash('sha256').update(`${model}\n${reasoning}`).digest('hex').slice(0, 16);
  return btoa(seal + reasoning);
}

export function unsign(model: string, signature: unknown): string {
  const reasoning = Buffer.from(String(signature), 'base64').toString('latin1').slice(16);
  insist(sign(model, reasoning) === signature, 'Invalid signature');
  return reasoning;
}

/** A schema and all that are inside it. */
export function schemasIn(schema: any): any[] {
  if (!isObject(schema)) return [];
  const inner = [...Object.values(schema.properties ?? {}), schema.items, ...(schema.anyOf ?? [])];
  return [schema, ...inner.flatMap(schemasIn)];
}

export function checkTools(tools: Reading['tools'], namePattern: RegExp) {
  insist(new Set(tools.map(({ name }) => name)).size === tools.length, 'Tool names must be unique');
  for (const { name, schema } of tools) {
    insist(namePattern.test(name), `Invalid tool name: ${name}`);
    insist(!schema || schema.type === 'object', `${name}: the schema's type must be object`);
    for (const { type, items } of schemasIn(schema))
      insist(type !== 'array' || items, `${name}: missing items`);
  }
}

export function imageItem(dataUrl: string): Item {
  const [, type, data] = /^data:(image\/(?:png|jpeg|gif|webp));base64,(.+)$/.exec(dataUrl) ?? [];
  insist(type && data, 'Unsupported image');
  return { kind: 'image', text: type, bytes: Buffer.from(data, 'base64') };
}
