import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { runChecked } from './processes.ts';

const PRINT_PATHS = 'import sysconfig; print(sysconfig.get_path("stdlib")); print(sysconfig.get_path("purelib"))';
const UNUSED_IN_STDLIB = /^(?:site-packages|test|config-.*)$/;

/**
 * Copies a virtual environment's libraries into `dir`, and returns the folders for `PYTHONPATH`. Salt imports modules
 * after it has switched user, and the originals may be in a home folder that the new user cannot enter.
 */
export async function copyPythonLibraries(binDir: string, dir: string): Promise<string[]> {
  const [stdlib, packages] = (await runChecked(join(binDir, 'python'), ['-c', PRINT_PATHS])).split('\n');
  const [stdlibCopy, packagesCopy] = [join(dir, 'stdlib'), join(dir, 'packages')];
  const options = { recursive: true, preserveTimestamps: true };
  cpSync(stdlib!, stdlibCopy, { ...options, filter: (path) => !UNUSED_IN_STDLIB.test(basename(path)) });
  cpSync(packages!, packagesCopy, options);
  return [stdlibCopy, join(stdlibCopy, 'lib-dynload'), packagesCopy];
}
