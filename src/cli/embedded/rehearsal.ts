// V8 compiles a function when it first runs. The build runs this before it saves the compiled code, so that
// a start finds most of what it needs ready. It touches no file, port or process.
import { RawJson } from '../../base/json/raw-json.js';
import { configSchema } from '../../home/schema.js';
import { createValidator } from '../../hub/schema/validator.js';
import { createProgram } from '../program.js';

export async function rehearse(): Promise<void> {
  await Promise.all([import('./start.js'), import('../../hub/sources/mcp/session.js')]);
  createProgram();
  configSchema.parse({});
  const properties = { text: { type: 'string' }, count: { type: 'integer', minimum: 0 } };
  createValidator(
    RawJson.of({ type: 'object', properties, required: ['text'] }),
    'inline',
  )(RawJson.EMPTY_OBJECT);
}
