#!/usr/bin/env node
import { CommanderError } from 'commander';
import { BAD_USAGE, Failure } from '../failure.ts';
import { printable } from '../printable.ts';
import { createProgram } from './program.ts';

// Newer Nodes warn of deprecated calls in bundled libraries, about which a user can do nothing.
process.noDeprecation ||= true;

// It is not an error when a reader such as `head` closes the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  process.stderr.write(`saltscope: cannot write the output: ${error.message}\n`, () =>
    process.exit(process.exitCode || 1),
  );
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode && BAD_USAGE);
  if (!(error instanceof Failure)) throw error;
  const { message, fix, exitCode } = error;
  process.stderr.write(`saltscope: ${printable(message)}\n${fix ? `${printable(fix)}\n` : ''}`, () =>
    process.exit(exitCode),
  );
}
