import { CommanderError } from 'commander';
import { messageOf } from '../base/errors.js';
import { escapeControls } from '../base/text/escape-controls.js';
import { HubError } from '../protocol/errors.js';
import { CommandError, EXIT_FAILED, EXIT_USAGE } from './command-error.js';
import { createProgram } from './program.js';

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
  if (error instanceof CommandError) return error.exitStatus;
  return error instanceof HubError && error.code === 'INVALID_CONFIG' ? EXIT_USAGE : EXIT_FAILED;
}

function report(error: unknown): void {
  // Commander has printed its own.
  if (!(error instanceof CommanderError)) console.error(escapeControls(messageOf(error)));
  process.exitCode = exitStatusOf(error);
}

export function run(): Promise<unknown> {
  return createProgram().parseAsync().catch(report);
}

export async function rehearse(): Promise<void> {
  await (await import('./embedded/rehearsal.js')).rehearse();
}
