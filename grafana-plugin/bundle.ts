import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { zipSync } from 'fflate';
import { licenceFiles } from '../exporter/licences.ts';
import { PANEL_ID } from './panel/options.ts';
import { DATASOURCE_ID } from './shared/query.ts';

/** This folder. */
export const PLUGIN_ROOT = fileURLToPath(new URL('.', import.meta.url));

/** Where the plugins, their zips and the preview page are built to. */
export const DIST_DIR = join(PLUGIN_ROOT, 'dist');

/** Each plugin's source folder, by its id. */
export const PLUGIN_FOLDERS = { [PANEL_ID]: 'panel', [DATASOURCE_ID]: 'datasource' };

const SUPPLIED_BY_GRAFANA = [
  'react',
  'react-dom',
  'rxjs',
  '@emotion/css',
  '@grafana/data',
  '@grafana/runtime',
  '@grafana/ui',
];

const read = (...path: string[]): Buffer => readFileSync(join(PLUGIN_ROOT, ...path));

/** A plugin's code, and the licences of the libraries in it, by file name. */
async function compile(folder: string): Promise<Record<string, string>> {
  const { outputFiles, metafile } = await build({
    entryPoints: [join(PLUGIN_ROOT, folder, 'module.ts')],
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    format: 'cjs',
    target: 'es2022',
    external: SUPPLIED_BY_GRAFANA,
    define: { 'process.env.NODE_ENV': '"production"' },
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports.map(({ path }) => path));
  const names = [...new Set(imports)];
  // Such as react/jsx-runtime, which esbuild leaves out along with react.
  const missing = names.filter((name) => !SUPPLIED_BY_GRAFANA.includes(name));
  if (missing.length > 0) throw new Error(`The ${folder} imports what Grafana may not supply: ${missing.join(', ')}`);
  // Grafana loads AMD, which esbuild does not write, so CommonJS gets a `require` over the AMD arguments.
  const code = [
    `define(${JSON.stringify(names)}, function (...supplied) {`,
    `const module = { exports: {} }, require = (name) => supplied[${JSON.stringify(names)}.indexOf(name)];`,
    `{${outputFiles[0]?.text}}`,
    'return module.exports;',
    '});\n',
  ].join('\n');
  return { 'module.js': code, ...licenceFiles(Object.keys(metafile.inputs)) };
}

function manifest(folder: string, version: string): string {
  const own = JSON.parse(read(folder, 'plugin.json').toString()) as { info: object };
  const info = {
    ...own.info,
    author: { name: 'Saltscope' },
    keywords: ['salt', 'saltstack', 'deployment', 'orchestration'],
    logos: { small: 'img/logo.svg', large: 'img/logo.svg' },
    version,
    updated: new Date().toISOString().slice(0, 10),
  };
  return JSON.stringify({ ...own, info, dependencies: { grafanaDependency: '>=12.4.0', plugins: [] } }, null, 2);
}

/** Builds both plugins to `<outDir>/<id>/` and `<outDir>/<id>-<version>.zip`, and returns those paths. */
export async function buildPlugins(outDir = DIST_DIR): Promise<string[]> {
  const { version } = JSON.parse(read('..', 'package.json').toString()) as { version: string };
  const built = Object.entries(PLUGIN_FOLDERS).map(async ([id, folder]) => {
    const files = {
      ...Object.fromEntries(Object.entries(await compile(folder)).map(([name, text]) => [name, Buffer.from(text)])),
      'plugin.json': Buffer.from(manifest(folder, version)),
      'img/logo.svg': read('logo.svg'),
      'README.md': read(folder, 'README.md'),
      LICENSE: read('..', 'LICENSE'),
    };
    const dir = join(outDir, id);
    // Files are replaced in place, since a running Grafana may have this folder mounted.
    for (const [name, bytes] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), bytes);
    }
    const zip = `${dir}-${version}.zip`;
    writeFileSync(zip, zipSync({ [id]: files }));
    return [dir, zip];
  });
  return (await Promise.all(built)).flat();
}
