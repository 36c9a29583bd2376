/** Bundles the exporter into `dist/`. Each command is a chunk of its own, so that it loads only what it needs. */
import { chmod, mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type BuildOptions, type Plugin } from 'esbuild';

const ROOT = dirname(fileURLToPath(import.meta.url));
const DIST = join(ROOT, 'dist');
const ENTRY = join(DIST, 'saltscope.js');
/** An exporter that runs from an earlier build may still load that build's chunks. */
const STALE_CHUNK_MILLIS = 3_600_000;

/**
 * Loading hundreds of small files costs more CPU than a highstate on a thousand minions, so libraries are bundled.
 * These stay outside: they have native code, or are large and seldom used.
 */
const EXTERNAL = ['classic-level', 'libsql', 'zeromq', '@kubernetes/client-node', 'undici', 'yaml', '@grpc/*'];

/** The SDK's start from a YAML file is not used, and its schema would be half of all that the SDK takes to load. */
const withoutSdkFileConfig: Plugin = {
  name: 'without-sdk-file-config',
  setup: (bundler) =>
    bundler.onLoad({ filter: /@opentelemetry.sdk-node.build.src.start\.js$/ }, () => ({ contents: '' })),
};

/** @hono/zod-openapi imports all of zod, whose messages in other languages are a third of it. */
const withoutZodLocales: Plugin = {
  name: 'without-zod-locales',
  setup: (bundler) => bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export {};' })),
};

/**
 * esbuild makes a chunk for each set of lazy imports that share code, and Node takes some milliseconds for each file.
 * If every lazy import also reaches all that `replay` needs, that code falls into one chunk.
 */
const withOneCoreChunk: Plugin = {
  name: 'with-one-core-chunk',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' ? { namespace: 'lazy', path: relative(ROOT, join(resolveDir, path)) } : undefined,
    );
    bundler.onLoad({ namespace: 'lazy', filter: /./ }, ({ path }) => ({
      contents: `import './src/cli/replay.ts'; export * from './${path}';`,
      resolveDir: ROOT,
    }));
  },
};

const SHARED = {
  outdir: DIST,
  // The CommonJS libraries in the bundle need a `require`.
  banner: {
    js: `#!/usr/bin/env node
import { createRequire as createBundleRequire } from 'node:module';
const require = createBundleRequire(import.meta.url);`,
  },
  bundle: true,
  external: EXTERNAL,
  mainFields: ['module', 'main'],
  metafile: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  write: false,
} satisfies BuildOptions;

const commands = await build({
  ...SHARED,
  entryPoints: { saltscope: join(ROOT, 'src/cli/main.ts') },
  chunkNames: 'chunks/[name]-[hash]',
  splitting: true,
  plugins: [withoutSdkFileConfig, withoutZodLocales, withOneCoreChunk],
});
/** Each of the store's threads loads this, so it shares no chunk with the commands. `#store-worker` in package.json finds it. */
const worker = await build({ ...SHARED, entryPoints: { 'store-worker': join(ROOT, 'src/store/worker/main.ts') } });
const outputFiles = [...commands.outputFiles, ...worker.outputFiles];

/** The licence of each library in the bundle. */
async function licences(inputs: string[]): Promise<string> {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const texts = [...folders].sort().map(async (folder) => {
    const file = (await readdir(folder)).find((name) => /^licen[sc]e/i.test(name));
    const { license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8')) as { license: string };
    return `== ${folder.replace(/^.*node_modules\//, '')}\n\n${file ? await readFile(join(folder, file), 'utf8') : license}\n`;
  });
  return (await Promise.all(texts)).join('\n');
}

await mkdir(join(DIST, 'chunks'), { recursive: true });
await writeFile(
  join(DIST, 'LICENSES.txt'),
  await licences(Object.keys({ ...commands.metafile.inputs, ...worker.metafile.inputs })),
);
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
