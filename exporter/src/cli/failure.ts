/** A fault that ends a command with a message for a person, and no stack. */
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
