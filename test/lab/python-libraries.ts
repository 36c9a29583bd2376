import { cpSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { runChecked } from './processes.ts';

const PRINT_PATHS = 'import sysconfig; print(sysconfig.get_path("stdlib")); print(sysconfig.get_path("purelib"))';
const UNUSED_IN_STDLIB = /^(?:site-packages|test|config-.*)$/;
const SHARED_LIBRARY = /\.so(?:\.|$)/;

/**
 * Copies a virtual environment's libraries into `dir`, and returns the folders for `PYTHONPATH`. Salt imports modules
 * after it has switched user, and the originals may be in a home folder that the new user cannot enter.
 */
export async function copyPythonLibraries(binDir: string, dir: string): Promise<string[]> {
  const [stdlib, packages] = (await runChecked(join(binDir, 'python'), ['-c', PRINT_PATHS])).split('\n');
  const [stdlibCopy, packagesCopy] = [join(dir, 'lib', 'stdlib'), join(dir, 'packages')];
  const options = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };
  cpSync(stdlib!, stdlibCopy, { ...options, filter: (path) => !UNUSED_IN_STDLIB.test(basename(path)) });
  // The C modules look for libraries such as libexpat beside the standard library's folder.
  for (const name of readdirSync(dirname(stdlib!)).filter((each) => SHARED_LIBRARY.test(each))) {
    cpSync(join(dirname(stdlib!), name), join(dirname(stdlibCopy), name), options);
  }
  cpSync(packages!, packagesCopy, options);
  return [stdlibCopy, join(stdlibCopy, 'lib-dynload'), packagesCopy];
}
