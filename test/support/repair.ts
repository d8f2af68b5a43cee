import { ExactJson } from '../../src/extension/model/exact-json.js';
import { repairArguments as repairWith } from '../../src/extension/model/repair-arguments.js';

/** For values whose numbers JavaScript holds exactly. */
export const repairArguments = (args: unknown, schema: unknown) => repairWith(args, schema, new ExactJson());
