/** A fault that a person can mend: the message names the cause, and `fix` says what to do. It is shown with no stack. */
export class Failure extends Error {
  readonly fix: string | undefined;
  readonly exitCode: number;

  constructor(message: string, fix?: string, exitCode = 1) {
    super(message);
    this.fix = fix;
    this.exitCode = exitCode;
  }
}

/** The exit code for a command line or a setting that cannot be used. */
export const BAD_USAGE = 2;
