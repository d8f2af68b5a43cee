// Any configured value may be a key, and a server may print it whole or in part.
import { unescape } from 'node:querystring';
import parseCommandLine from 'string-argv';
import type { ServerSpec } from './entry.js';
import { doubtfulArguments, existsAsPath, isPlainPath } from './plain-values.js';

/** Masking anything shorter would garble messages and hide nothing worth hiding. */
const MIN_LENGTH = 4;
/** Some services put the key in the URL's path, where shorter parts are words such as `mcp`. */
const MIN_PATH_PART_LENGTH = 12;
const NO_SECRET = /^(true|false|--?[a-z]{1,12}(-[a-z]{1,12}){0,3})$/;

const wordsOf = (command: string): string[] =>
  existsAsPath(command) ? [command] : parseCommandLine(command);

function partsOfUrl(text: string): string[] {
  if (!/^[a-z][\w+.-]*:\/\//i.test(text) || !URL.canParse(text)) return [];
  const { username, password, pathname, search, searchParams, hash } = new URL(text);
  const parts = [
    username,
    password,
    hash.slice(1),
    ...pathname.split('/').filter((part) => part.length >= MIN_PATH_PART_LENGTH),
    ...search
      .slice(1)
      .split('&')
      .map((pair) => pair.slice(pair.indexOf('=') + 1)),
  ];
  return [...parts, ...parts.map((part) => unescape(part)), ...searchParams.values()];
}

/** The value, and the key within `--key=KEY`, `Bearer KEY`, `Name:KEY`, a URL, JSON or several lines. */
function withParts(value: string): string[] {
  const afterName = /^[\w.-]+\s*[=:](?!\/\/)(.*)$/s.exec(value)?.[1] ?? value;
  const quoted = /^\s*[[{]/.test(afterName)
    ? Array.from(afterName.matchAll(/"([^"]*)"\s*(:?)/g), ([, text, colon]) => (colon ? '' : text!))
    : [];
  const parts = [value, afterName, ...quoted, ...value.split(/[\r\n]+/)].map((part) => part.trim());
  return parts.flatMap((part) => [
    part,
    part.replace(/^(Bearer|Basic|Token|Bot|Api-?Key) +/i, ''),
    ...partsOfUrl(part),
  ]);
}

export function secretsIn(connection: ServerSpec['connection'], filledIn: Iterable<string>): string[] {
  const found =
    connection.transport === 'stdio'
      ? [
          ...Object.entries(connection.env).flatMap(([name, value]) =>
            isPlainPath(value, name) ? [] : [value],
          ),
          ...doubtfulArguments([...wordsOf(connection.command), ...connection.args]),
        ].flatMap(withParts)
      : [
          ...[...Object.values(connection.headers), connection.oauth?.clientSecret ?? ''].flatMap(withParts),
          ...partsOfUrl(connection.url),
        ];
  const fromVariables = [...filledIn].filter((value) => !existsAsPath(value));
  return [...new Set([...found, ...fromVariables])].filter(
    (secret) => secret.length >= MIN_LENGTH && !NO_SECRET.test(secret),
  );
}
