import type { ErrorObject } from 'ajv';
import { clip } from '../../base/text/clip.js';

const MAX_ERRORS = 4;
const MAX_PART_LENGTH = 300;

const shortened = (text: string): string => clip(text, MAX_PART_LENGTH);

function describeError({ instancePath, keyword, params, message }: ErrorObject, whole: string): string {
  const steps = instancePath.split('/').slice(1);
  const path = steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  const field = (...inner: unknown[]): string => `"${shortened([...path, ...inner].join('.'))}"`;
  const subject = path.length > 0 ? field() : whole;
  switch (keyword) {
    case 'required':
      return `${field(params.missingProperty)} is required`;
    case 'additionalProperties':
    case 'unevaluatedProperties':
      return `${field(params.additionalProperty ?? params.unevaluatedProperty)} is not an allowed field`;
    case 'enum':
      return `${subject} must be one of ${shortened(JSON.stringify(params.allowedValues))}`;
    case 'const':
      return `${subject} must be ${shortened(JSON.stringify(params.allowedValue))}`;
    default:
      return `${subject} ${shortened(message ?? 'is not valid')}`;
  }
}

/** Names each field and what was expected of it, never its value. `whole` names the top level. */
export function describeErrors(errors: readonly ErrorObject[], whole: string): string {
  const descriptions = errors.slice(0, MAX_ERRORS).map((error) => describeError(error, whole));
  return [...new Set(descriptions)].join('; ');
}
