// Puts a tool's question to the person at the terminal. It writes to stderr, so that stdout is only the result.
import { createInterface } from 'node:readline/promises';
import { Mutex } from '../base/async.js';
import { isObject, listOf, recordOf, type JsonObject } from '../base/json/values.js';
import { escapeControls, escapeToOneLine } from '../base/text/escape-controls.js';
import type { RequestOptions } from '../protocol/hub-client.js';

type Prompt = (text: string) => Promise<string>;

interface Choice {
  readonly value: unknown;
  readonly title: string;
}

const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
const say = (line: string): void => console.error(escapeToOneLine(line));

function choicesOf(field: JsonObject): Choice[] {
  const { enum: values, enumNames, oneOf, anyOf } = isObject(field.items) ? field.items : field;
  return [
    ...listOf(values).map((value, at) => ({ value, title: textOf(listOf(enumNames)[at] ?? value) })),
    ...listOf(oneOf ?? anyOf)
      .filter(isObject)
      .map((choice) => ({ value: choice.const, title: textOf(choice.title ?? choice.const ?? '') })),
  ];
}

function within(size: number, least: unknown, most: unknown, unit: string): void {
  if (typeof least === 'number' && size < least) throw new Error(`Give at least ${least}${unit}.`);
  if (typeof most === 'number' && size > most) throw new Error(`Give at most ${most}${unit}.`);
}

/** Throws what the person should do instead. */
function valueOf(typed: string, field: JsonObject, choices: Choice[]): unknown {
  const chosen = (word: string): unknown => {
    const choice =
      choices[Number(word) - 1] ?? choices.find(({ title }) => title.toLowerCase() === word.toLowerCase());
    if (!choice) throw new Error(`Type a number from 1 to ${choices.length}.`);
    return choice.value;
  };
  if (field.type === 'array') {
    const words = typed.split(',').map((word) => word.trim());
    within(words.length, field.minItems, field.maxItems, '');
    return choices.length > 0 ? words.map(chosen) : words;
  }
  if (choices.length > 0) return chosen(typed);
  if (field.type === 'boolean') {
    if (!/^(y|yes|true|n|no|false)$/i.test(typed)) throw new Error('Type y or n.');
    return /^[yt]/i.test(typed);
  }
  if (field.type !== 'number' && field.type !== 'integer') {
    within(Array.from(typed).length, field.minLength, field.maxLength, ' characters');
    return typed;
  }
  const isWhole = field.type === 'integer';
  if (!(isWhole ? Number.isSafeInteger : Number.isFinite)(Number(typed)))
    throw new Error(`Type a ${isWhole ? 'whole ' : ''}number.`);
  within(Number(typed), field.minimum, field.maximum, '');
  return Number(typed);
}

async function askField(
  prompt: Prompt,
  name: string,
  field: JsonObject,
  isRequired: boolean,
): Promise<unknown> {
  const choices = choicesOf(field);
  if (typeof field.description === 'string') say(`  ${field.description}`);
  choices.forEach(({ title }, at) => say(`  ${at + 1}. ${title}`));
  const hints = [
    field.type === 'boolean' && 'y/n',
    field.type === 'array' && 'separate with commas',
    field.default === undefined ? !isRequired && 'optional' : `default: ${textOf(field.default)}`,
  ].filter(Boolean);
  for (;;) {
    const typed = await prompt(
      `${textOf(field.title ?? name)}${hints.length > 0 ? ` (${hints.join('; ')})` : ''}: `,
    );
    if (typed === '' && (!isRequired || field.default !== undefined)) return field.default;
    try {
      if (typed !== '') return valueOf(typed, field, choices);
      say('This one is required.');
    } catch (error) {
      say((error as Error).message);
    }
  }
}

/** `params` are those of MCP's elicitation, and the answer is its result. */
export async function interview(tool: string, params: JsonObject, prompt: Prompt): Promise<JsonObject> {
  const isLink = params.mode === 'url';
  say(`"${tool}" asks:`);
  // Marked, so that no line of it passes for the command's own.
  console.error(escapeControls(textOf(params.message)).replace(/^/gm, '| '));
  if (isLink) say(`It wants you to open: ${new URL(textOf(params.url)).href}`);
  const agrees = await prompt(
    isLink ? 'Open it yourself if you trust it. Go on? (y/n): ' : 'Answer? (y/n): ',
  );
  if (!/^y(es)?$/i.test(agrees)) return { action: 'decline' };
  if (isLink) return { action: 'accept' };
  const { properties, required } = params.requestedSchema as JsonObject;
  const content: [string, unknown][] = [];
  for (const [name, field] of Object.entries(recordOf(properties)))
    content.push([name, await askField(prompt, name, recordOf(field), listOf(required).includes(name))]);
  return { action: 'accept', content: Object.fromEntries(content) };
}

/** Undefined without a terminal. Ctrl+C or Ctrl+D at a question cancels that question. */
export function askOnTerminal(tool: string): RequestOptions['onInput'] {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return undefined;
  const oneAtATime = new Mutex();
  return ({ params }, closed) =>
    oneAtATime.run(async () => {
      closed.throwIfAborted();
      const terminal = createInterface({ input: process.stdin, output: process.stderr });
      const left = new AbortController();
      terminal.on('close', () => left.abort());
      const signal = AbortSignal.any([closed, left.signal]);
      try {
        return await interview(tool, params, async (text) =>
          (await terminal.question(escapeToOneLine(text), { signal })).trim(),
        );
      } catch {
        return { action: 'cancel' };
      } finally {
        terminal.close();
      }
    });
}
