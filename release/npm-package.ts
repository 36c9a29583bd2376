/** The npm package, whose files are also the core of the Linux packages. */
import { cpSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import picomatch from 'picomatch';
import manifest from '../package.json' with { type: 'json' };
import { ROOT, run, write } from './programs.ts';

/** The built exporter's folder, in the repository and in every package. */
export const DIST = 'exporter/dist';

/** Lays out the package in `dir`. It has a build of its own, as the repository's may hold chunks of earlier ones. */
export function stageNpmPackage(dir: string): void {
  run('npx', ['tsx', 'exporter/build.ts', join(dir, DIST)]);
  for (const pattern of [...manifest.files, 'README.md', 'LICENSE'].filter((each) => each !== DIST)) {
    const folder = dirname(pattern);
    for (const name of readdirSync(join(ROOT, folder)).filter((each) => picomatch.isMatch(each, basename(pattern)))) {
      cpSync(join(ROOT, folder, name), join(dir, folder, name), { recursive: true });
    }
  }
  const published = { ...manifest, scripts: undefined, devDependencies: undefined };
  write(join(dir, 'package.json'), `${JSON.stringify(published, null, 2)}\n`);
}

/** Packs what `stageNpmPackage` laid out. */
export const packNpmPackage = (dir: string, outDir: string): void =>
  void run('npm', ['pack', '--silent', '--pack-destination', outDir], dir);
