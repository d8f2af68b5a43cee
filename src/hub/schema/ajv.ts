import { Ajv, type Options } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { JsonObject } from '../../base/json/values.js';
import { REPLACED_KEYWORDS } from './keywords.js';

export type Dialect = 'draft-07' | '2020-12';

/** The dialects to try, in order. A schema that names neither may be written in either. */
export function dialectsOf({ $schema }: JsonObject): Dialect[] {
  if (typeof $schema === 'string' && /draft-0\d/.test($schema)) return ['draft-07'];
  return typeof $schema === 'string' && $schema.includes('2020-12') ? ['2020-12'] : ['2020-12', 'draft-07'];
}

export function createAjv(dialect: Dialect, { code, ...particular }: Options): Ajv {
  const options: Options = {
    strict: false,
    logger: false,
    validateFormats: false,
    validateSchema: false,
    ownProperties: true,
    // Ajv's optimiser takes longer than it ever saves.
    code: { optimize: false, ...code },
    ...particular,
  };
  const ajv = dialect === '2020-12' ? new Ajv2020(options) : new Ajv(options);
  for (const [name, keyword] of Object.entries(REPLACED_KEYWORDS))
    ajv.removeKeyword(name).addKeyword(keyword);
  // Ajv refuses a schema with draft-04's "id".
  return ajv.removeKeyword('id');
}
