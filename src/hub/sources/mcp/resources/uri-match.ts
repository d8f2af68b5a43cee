import type { JsonObject } from '../../../../base/json/values.js';

const SCHEME = /^[a-z][a-z\d+.-]*:/i;

/** Any scheme will do, and a server may list what a strict parser refuses, such as a space in a file name. */
export function isUri(uri: string): boolean {
  return SCHEME.test(uri) && !/\p{Cc}/u.test(uri);
}

/** Whether the fixed parts of a URI template occur in `uri`, in order. Which values are valid is for the server to say. */
function fits(template: string, uri: string): boolean {
  const [first = '', ...rest] = template.split(/\{[^{}]*\}/);
  const last = rest.pop();
  if (last === undefined) return uri === template;
  let at = uri.startsWith(first) ? first.length : -1;
  for (const part of rest) {
    const found = at === -1 ? -1 : uri.indexOf(part, at);
    at = found === -1 ? -1 : found + part.length;
  }
  return at !== -1 && uri.endsWith(last) && uri.length - last.length >= at;
}

export const Claim = { listed: 3, template: 2, scheme: 1, none: 0 } as const;

/** How strongly a server's lists suggest that a URI is its own. */
export function claimTo(uri: string, resources: JsonObject[], templates: JsonObject[]): number {
  const uris = resources.map((resource) => resource.uri as string);
  const patterns = templates.map((template) => template.uriTemplate as string);
  if (uris.includes(uri) || patterns.includes(uri)) return Claim.listed;
  if (patterns.some((pattern) => fits(pattern, uri))) return Claim.template;
  const scheme = SCHEME.exec(uri)?.[0];
  const sharesScheme = scheme && [...uris, ...patterns].some((other) => other.startsWith(scheme));
  return sharesScheme ? Claim.scheme : Claim.none;
}
