export const EXIT_FAILED = 1;
export const EXIT_USAGE = 2;

/** Ends a command with a message that says what happened and what to do. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitStatus: number = EXIT_FAILED,
  ) {
    super(message);
  }
}
