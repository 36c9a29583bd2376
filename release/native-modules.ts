/** The package's dependencies for one processor, as the lock file pins them. */
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Architecture } from './node.ts';
import { filesIn, ROOT, run } from './programs.ts';

const PACKAGE_MANIFEST = /(?:^|\/)node_modules\/(?:@[^/]+\/)?[^/]+\/package\.json$/;
/** Sources, types, tests and manuals are not needed to run. Nor are a package's commands. */
const NEEDED = /^(?!.*\/(?:test|deps|example)s?\/).*(?:\.c?js|\.node|\/package\.json)$/;

/** Installs them into `dir`, and returns each package's folder and the files that are needed, relative to `dir`. */
export function installDependencies(arch: Architecture, dir: string): { folders: string[]; files: string[] } {
  for (const name of ['package.json', 'package-lock.json']) cpSync(join(ROOT, name), join(dir, name));
  const system = ['--os=linux', `--cpu=${arch}`, '--libc=glibc'];
  run('npm', ['ci', '--omit=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline', ...system], dir);
  // libsql's build for musl does not tell npm that it is for musl.
  const files = filesIn(dir).filter((path) => path.startsWith('node_modules/') && !path.includes('-musl/'));
  return {
    folders: files.filter((path) => PACKAGE_MANIFEST.test(path)).map((path) => join(path, '..')),
    files: files.filter((path) => NEEDED.test(path) && !readFileSync(join(dir, path), 'latin1').startsWith('#!')),
  };
}
