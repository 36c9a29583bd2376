/** Bundles the exporter into `dist/`. Each command is a chunk of its own, so that it loads only what it needs. */
import { chmod, mkdir, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const ROOT = dirname(fileURLToPath(import.meta.url));
const DIST = join(ROOT, 'dist');
const ENTRY = join(DIST, 'saltscope.js');
/** An exporter that runs from an earlier build may still load that build's chunks. */
const STALE_CHUNK_MILLIS = 3_600_000;

const { outputFiles } = await build({
  entryPoints: { saltscope: join(ROOT, 'src/cli/main.ts') },
  outdir: DIST,
  chunkNames: 'chunks/[name]-[hash]',
  banner: { js: '#!/usr/bin/env node' },
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  write: false,
});

await mkdir(join(DIST, 'chunks'), { recursive: true });
// The entry goes last, and each file appears whole, so that a command started meanwhile never sees half a build.
for (const { path, contents } of outputFiles.toSorted((a, b) => Number(a.path === ENTRY) - Number(b.path === ENTRY))) {
  const draft = `${path}.${process.pid}`;
  await writeFile(draft, contents);
  if (path === ENTRY) await chmod(draft, 0o755);
  await rename(draft, path);
}
for (const name of await readdir(join(DIST, 'chunks'))) {
  const path = join(DIST, 'chunks', name);
  const stats = await stat(path).catch(() => undefined);
  if (stats && Date.now() - stats.mtimeMs > STALE_CHUNK_MILLIS) await rm(path, { force: true });
}
