import { isIP } from 'node:net';
import * as z from 'zod';
import { DEFAULT_LIMITS, MAX_TIMER_MS, type Limits } from '../protocol/limits.js';
import type { WrittenServer } from './servers/entry.js';

/** The Fetch standard's "bad ports", to which no browser connects. */
const BLOCKED_PORTS = new Set([
  1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95, 101, 102, 103, 104,
  109, 110, 111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389, 427, 465, 512, 513, 514, 515,
  526, 530, 531, 532, 540, 548, 554, 556, 563, 587, 601, 636, 989, 990, 993, 995, 1719, 1720, 1723, 2049,
  3659, 4045, 4190, 5060, 5061, 6000, 6566, 6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080,
]);

/** A JavaScript string holds about twice this, and a frame may be twice a message. */
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;

const lowerCase = (value: unknown): unknown =>
  typeof value === 'string' ? value.trim().toLowerCase() : value;

function wholeNumber(least: number, most: number): z.ZodType<number> {
  const expected = `must be a whole number from ${least} to ${most}`;
  const fromDigits = (value: unknown): unknown =>
    typeof value === 'string' && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
  return z.preprocess(fromDigits, z.int(expected).min(least, expected).max(most, expected));
}

function oneOf<const Choice extends string>(choices: readonly Choice[]): z.ZodType<Choice> {
  return z.preprocess(lowerCase, z.enum(choices, `must be one of ${choices.join(', ')}`));
}

const text = z.string('must be text in double quotes').trim().min(1, 'must not be empty');

const origin = text
  .refine((value) => /^[a-z][\w+.-]*:\/\/[^/]/i.test(value) && URL.canParse(value), {
    error: 'must be a web address, such as "https://chat.example.com"',
    abort: true,
  })
  .transform((value) => `${new URL(value).protocol}//${new URL(value).host}`);

export const LIMIT_NAMES = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];

function limit(name: keyof Limits): z.ZodType<number | undefined> {
  if (name === 'maxMessageBytes') return wholeNumber(1, MAX_MESSAGE_BYTES).optional();
  return wholeNumber(1, name.endsWith('Ms') ? MAX_TIMER_MS : Number.MAX_SAFE_INTEGER).optional();
}

/** The settings that a flag or a variable can also give. */
export const SETTING_SCHEMAS = {
  port: wholeNumber(0, 65_535).refine(
    (port) => !BLOCKED_PORTS.has(port),
    'is a port that browsers refuse to connect to; choose another, such as 5005',
  ),
  host: z
    .preprocess(lowerCase, text)
    .transform((host) => host.replace(/^\[(.*)\]$/, '$1'))
    .refine(
      (host) => isIP(host) !== 0 || !/[:/\s]/.test(host),
      'must be just a name or an address, with no port or http://',
    ),
  logLevel: oneOf(['debug', 'info', 'warn', 'error']),
  engine: oneOf(['uws', 'node']),
  guests: z.union([z.boolean(), z.stringbool()], 'must be true or false'),
  toolsDir: text,
};

export const configSchema = z
  .object(
    {
      ...SETTING_SCHEMAS,
      limits: z.object(
        Object.fromEntries(LIMIT_NAMES.map((name) => [name, limit(name)])),
        'must be an object',
      ) as z.ZodType<Partial<Limits>>,
      allowedOrigins: z.array(origin, 'must be a list, such as ["https://chat.example.com"]'),
    },
    'must be an object, in { and }',
  )
  .partial();

export type Config = z.output<typeof configSchema> & {
  /** In the order written. Read them with `serverEntries`. */
  servers?: readonly WrittenServer[];
  /** Top-level keys that belong to another MCP client. */
  ignoredKeys?: readonly string[];
};
