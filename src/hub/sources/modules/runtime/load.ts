import { spawnSync } from 'node:child_process';
import { readFileSync, realpathSync, existsSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packagePath } from '../../../../base/package.js';
import { HubError } from '../../../../protocol/errors.js';
import type { LoadOrder } from '../frames.js';
import type { CallContext } from './call-context.js';
import { errorText } from './error-text.js';
import * as hooks from './module-hooks-entry.js';
import { compileCommonJs, isCommonJs, isOwnScript } from './syntax.js';

export interface ToolExports {
  readonly [field: string]: unknown;
  execute(args: unknown, context: CallContext): unknown;
}

interface Compiling {
  _compile(source: string, filename: string): void;
}

function letSyntaxDecide(entry: hooks.Entry): void {
  const { registerHooks } = Module as { registerHooks?: (hooks: object) => void };
  hooks.initialize(entry);
  if (registerHooks) registerHooks(hooks);
  else Module.register(pathToFileURL(packagePath('dist/module-hooks-entry.js')), { data: entry });
  // The CommonJS loader would still go by package.json.
  const { extensions } = createRequire(import.meta.url);
  const byPackageType = extensions['.js'];
  extensions['.js'] = (module, filename) =>
    isOwnScript(filename)
      ? (module as unknown as Compiling)._compile(readFileSync(filename, 'utf8'), filename)
      : byPackageType(module, filename);
}

async function evaluate({ file, source }: LoadOrder): Promise<unknown> {
  // As in Node, a linked file finds its neighbours where it really is.
  const path = existsSync(file) ? realpathSync(file) : file;
  const url = pathToFileURL(path).href;
  letSyntaxDecide({ url, source });
  const require = createRequire(path);
  if (!isCommonJs(source)) {
    // Pasted code often has `require` above `export default`.
    Object.assign(globalThis, { require });
    return { ...(await import(url)) };
  }
  const module = new Module(path);
  module.filename = path;
  const { exports } = module;
  compileCommonJs(source, path).call(exports, exports, require, module, path, dirname(path));
  return module.exports;
}

export async function loadTool(order: LoadOrder): Promise<ToolExports> {
  const exported = (await evaluate(order)) as { default?: Partial<ToolExports> } | null;
  const tool = (exported?.default ?? exported) as Partial<ToolExports> | null;
  if (typeof tool?.execute === 'function') return tool as ToolExports;
  throw new HubError(
    'INVALID_HANDLER',
    'It exports no "execute" function. Export {name, schema, execute}; if it is not a tool, move it into a subfolder.',
  );
}

/** The line of the module's own file in which an error was made. */
export function lineInStack(error: unknown, file: string): string | undefined {
  const stack = error instanceof Error ? String(error.stack) : '';
  const afterName = stack.split(pathToFileURL(file).href)[1] ?? stack.split(file)[1];
  return afterName?.match(/^:(\d+)/)?.[1];
}

function lineOf(error: unknown, { file, source }: LoadOrder): string | undefined {
  const line = lineInStack(error, file);
  if (line || !(error instanceof SyntaxError)) return line;
  // Node prints where an ES module's syntax is wrong, but does not put it in the error.
  const { stderr } = spawnSync(process.execPath, ['--check', '--input-type=module'], { input: source });
  return String(stderr).match(/^\[stdin\]:(\d+)/m)?.[1];
}

function remedyFor(text: string, code: unknown, folder: string): string {
  if (String(code).endsWith('MODULE_NOT_FOUND')) {
    return `Correct that name, or install the package with "npm install --prefix . NAME" in ${folder}.`;
  }
  return /^(module|exports) is not defined/.test(text)
    ? 'In a file that uses "import", write "export default" in place of "module.exports =".'
    : 'Correct the file and save it.';
}

export function explainLoadError(error: unknown, order: LoadOrder): string {
  if (error instanceof HubError) return error.message;
  const line = lineOf(error, order);
  const { name = 'Error', code } = (error ?? {}) as Partial<NodeJS.ErrnoException>;
  const text = errorText(error).split('\n')[0]!;
  return `${name}${line ? ` in line ${line}` : ''}: ${text}. ${remedyFor(text, code, dirname(order.file))}`;
}
