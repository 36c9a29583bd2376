import { CommanderError } from 'commander';
import { SourceError } from '../sources/source.ts';
import { StoreError } from '../store/folder.ts';
import { OtelSettingError } from '../traces/otel-settings.ts';
import { BAD_USAGE, Failure } from './failure.ts';
import { createProgram } from './program.ts';
import { printable } from './terminal/printable.ts';

// A reader that has seen enough, such as `head`, is no fault.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode && BAD_USAGE);
  if (!(
    error instanceof Failure ||
    error instanceof SourceError ||
    error instanceof StoreError ||
    error instanceof OtelSettingError
  ))
    throw error;
  const fix = error instanceof OtelSettingError ? undefined : error.fix;
  process.exitCode = error instanceof Failure ? error.exitCode : error instanceof OtelSettingError ? BAD_USAGE : 1;
  process.stderr.write(`saltscope: ${printable(error.message)}\n${fix ? `${printable(fix)}\n` : ''}`, () =>
    process.exit(),
  );
}
