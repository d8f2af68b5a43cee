// V8 compiles a function when it first runs. The build runs this before it saves the compiled code, so that
// a start finds most of what it needs ready. It touches no file, port or process.
import { configSchema } from '../config/schema.js';
import { RawJson } from '../json/raw-json.js';
import { createValidator } from '../schema/validator.js';
import { createProgram } from './program.js';

export async function rehearse(): Promise<void> {
  await Promise.all([import('./start.js'), import('../sources/mcp/session.js')]);
  createProgram();
  configSchema.parse({});
  const properties = { text: { type: 'string' }, count: { type: 'integer', minimum: 0 } };
  createValidator({ type: 'object', properties, required: ['text'] }, 'inline')(RawJson.EMPTY_OBJECT);
}
