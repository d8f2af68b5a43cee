// What a form asks for a tool's arguments, and the JSON that the answers make. No DOM.
import { listOf, parseJson, recordOf, type JsonObject } from '../../base/json/values.js';
import { t } from '../i18n/translate.js';

export interface ArgumentField {
  readonly name: string;
  /** `text` is taken as typed. `json` must be JSON. `any` is JSON if it reads as that, else text. */
  readonly kind: 'text' | 'json' | 'any';
  readonly isRequired: boolean;
  readonly type: string;
  readonly description: string;
  /** Set where the schema lists every value. */
  readonly choices: readonly unknown[];
  readonly default: unknown;
}

function kindOf({ type }: JsonObject): ArgumentField['kind'] {
  const types = [type].flat().filter((name) => name !== 'null' && name !== undefined);
  if (types.length === 1 && types[0] === 'string') return 'text';
  return types.length === 0 || types.includes('string') ? 'any' : 'json';
}

export function argumentFields({ properties, required }: JsonObject): ArgumentField[] {
  return Object.entries(recordOf(properties)).map(([name, value]) => {
    const schema = recordOf(value);
    const choices = schema.type === 'boolean' ? [true, false] : listOf(schema.enum);
    return {
      name,
      kind: choices.length > 0 ? 'json' : kindOf(schema),
      isRequired: listOf(required).includes(name),
      type: [schema.type].flat().join(' '),
      description: typeof schema.description === 'string' ? schema.description : '',
      choices,
      default: schema.default,
    };
  });
}

/** Returns the text unchanged, so that large integers keep their digits. */
export function checkedJson(name: string, text: string): string {
  if (parseJson(text) !== undefined) return text;
  throw new Error(
    t('{name} needs a number or other JSON, such as 12, ["a", "b"] or {"key": "value"}.', { name }),
  );
}

/** An empty answer leaves its argument out, unless that is required text. */
export function jsonFromFields(answers: readonly (readonly [ArgumentField, string])[]): string {
  const members = answers.flatMap(([{ name, kind, isRequired }, typed]) => {
    if (kind === 'text' ? !typed && !isRequired : !typed.trim()) return [];
    const isText = kind === 'text' || (kind === 'any' && parseJson(typed) === undefined);
    return `${JSON.stringify(name)}: ${isText ? JSON.stringify(typed) : checkedJson(name, typed)}`;
  });
  return `{${members.join(', ')}}`;
}
