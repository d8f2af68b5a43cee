// Loader hooks. They suit both `registerHooks` and, on Node 20, `register`, which runs them in a thread.
import { readFileSync } from 'node:fs';
import { isCommonJs, isOwnScript } from './syntax.js';

export interface Entry {
  readonly url: string;
  readonly source: string;
}

type Next = (specifier: string, context: object) => object;

let entry: Entry;

export function initialize(data: Entry): void {
  entry = data;
}

export function resolve(specifier: string, context: object, next: Next): object {
  return specifier === entry.url ? { url: entry.url, shortCircuit: true } : next(specifier, context);
}

export function load(url: string, context: object, next: Next): object {
  if (url === entry.url) return { format: 'module', source: entry.source, shortCircuit: true };
  if (!url.startsWith('file:') || !isOwnScript(url)) return next(url, context);
  const format = isCommonJs(readFileSync(new URL(url), 'utf8')) ? 'commonjs' : 'module';
  return next(url, { ...context, format });
}
