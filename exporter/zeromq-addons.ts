/**
 * Carries zeromq's native code in `dist/zeromq`, one build for each system. As a dependency it would install 40 MB:
 * several builds for each system, and the tools to compile more.
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Plugin } from 'esbuild';

const BUILDS = join(dirname(createRequire(import.meta.url).resolve('zeromq')), '..', 'build');
/** Every build works with every Node. For Linux, only this one does without glibc 2.38. */
const LINUX_ABI = 127;

interface BuildConfig {
  os: string;
  arch: string;
  libc: string;
  abi: number;
}

/** Points zeromq's own loader at `dist/zeromq`, from a chunk. */
export const withCarriedAddon: Plugin = {
  name: 'with-carried-addon',
  setup: (bundler) =>
    bundler.onLoad({ filter: /zeromq.lib.load-addon\.js$/ }, () => ({
      contents: `import { fileURLToPath } from 'node:url';
        import { loadAddon } from 'cmake-ts/build/loader';
        export default loadAddon(fileURLToPath(new URL('../zeromq', import.meta.url)));`,
    })),
};

/** The builds, and the manifest from which the loader chooses one. */
export function addonFiles(dist: string): { path: string; contents: Uint8Array }[] {
  const manifest = JSON.parse(readFileSync(join(BUILDS, 'manifest.json'), 'utf8')) as Record<string, string>;
  const builds = Object.entries(manifest)
    .map(([key, file]) => ({ ...(JSON.parse(key) as BuildConfig), key, file: file.replaceAll('\\', '/') }))
    .filter(({ os, libc, abi }) => libc && (os !== 'linux' || abi === LINUX_ABI))
    .sort((a, b) => a.abi - b.abi);
  const newest = [...new Map(builds.map((build) => [`${build.os}-${build.arch}-${build.libc}.node`, build]))];
  const carried = Object.fromEntries(newest.map(([name, { key }]) => [key, name]));
  return [
    ...newest.map(([name, { file }]) => ({
      path: join(dist, 'zeromq', name),
      contents: readFileSync(join(BUILDS, file)),
    })),
    { path: join(dist, 'zeromq', 'manifest.json'), contents: Buffer.from(JSON.stringify(carried)) },
  ];
}
