import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { zipSync } from 'fflate';
import { VERSION } from '../exporter/src/version.ts';
import { licenceFiles } from '../exporter/licences.ts';
import { PANEL_ID } from './panel/options.ts';
import { DATASOURCE_ID } from './shared/query.ts';

/** This folder. */
export const PLUGIN_ROOT = fileURLToPath(new URL('.', import.meta.url));

/** Where the plugins and their zips are built to. */
export const DIST_DIR = join(PLUGIN_ROOT, 'dist');

/** Each plugin's source folder, by its id. */
export const PLUGIN_FOLDERS = { [PANEL_ID]: 'panel', [DATASOURCE_ID]: 'datasource' };

/** The oldest Grafana that the plugins claim to work on. */
export const OLDEST_GRAFANA = '12.4.0';

/** A plugin's files, by their paths in its folder. */
export type PluginFiles = Record<string, Buffer>;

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

/** A plugin's code, its source map, and the licences of the libraries in it, by file name. */
async function compile(folder: string): Promise<Record<string, string>> {
  const { outputFiles, metafile } = await build({
    entryPoints: [join(PLUGIN_ROOT, folder, 'module.ts')],
    bundle: true,
    minify: true,
    write: false,
    // Nothing is written there. Grafana's review looks for the map's sources from a folder `src` of the repository.
    outfile: join(PLUGIN_ROOT, '..', 'src', 'module.js'),
    sourcemap: 'external',
    // An empty line, so that the map leaves room for the wrapper.
    banner: { js: ' ' },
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
  const output = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))!.text;
  const code = [
    `define(${JSON.stringify(names)}, function (...supplied) {`,
    `const module = { exports: {} }, require = (name) => supplied[${JSON.stringify(names)}.indexOf(name)];`,
    `{${output('.js')}}`,
    'return module.exports; });\n//# sourceMappingURL=module.js.map\n',
  ].join(' ');
  return { 'module.js': code, 'module.js.map': output('.map'), ...licenceFiles(Object.keys(metafile.inputs)) };
}

function manifest(folder: string): string {
  const own = JSON.parse(read(folder, 'plugin.json').toString()) as { name: string; info: object };
  const info = {
    ...own.info,
    author: { name: 'Saltscope' },
    keywords: ['salt', 'saltstack', 'deployment', 'orchestration'],
    logos: { small: 'img/logo.svg', large: 'img/logo.svg' },
    screenshots: [{ name: own.name, path: 'img/screenshot.png' }],
    version: VERSION,
    updated: new Date().toISOString().slice(0, 10),
  };
  const dependencies = { grafanaDependency: `>=${OLDEST_GRAFANA}`, plugins: [] };
  return JSON.stringify({ ...own, info, dependencies }, null, 2);
}

/** Builds the plugin in a source folder, with all that Grafana's catalog asks for. */
export async function pluginFiles(folder: string): Promise<PluginFiles> {
  const texts = {
    ...(await compile(folder)),
    'plugin.json': manifest(folder),
    'CHANGELOG.md': `# Changelog\n\n## ${VERSION}\n\nReleased with Saltscope ${VERSION}, for Grafana ${OLDEST_GRAFANA} or later.\n`,
  };
  return {
    ...Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, Buffer.from(text)])),
    'img/logo.svg': read('..', 'ui', 'logo.svg'),
    'img/screenshot.png': read(folder, 'screenshot.png'),
    'README.md': read(folder, 'README.md'),
    LICENSE: read('..', 'LICENSE'),
  };
}

/** Writes files into a folder. They are replaced in place, since a running Grafana may have it mounted. */
export function writeFolder(dir: string, files: PluginFiles): void {
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), bytes);
  }
}

/** Writes `<outDir>/<id>-<version>.zip`, and returns its path. */
export function writeZip(outDir: string, id: string, files: PluginFiles): string {
  const zip = join(outDir, `${id}-${VERSION}.zip`);
  writeFileSync(zip, zipSync({ [id]: files }));
  return zip;
}

/** Builds both plugins to `<outDir>/<id>/` and `<outDir>/<id>-<version>.zip`, and returns those paths. */
export async function buildPlugins(outDir = DIST_DIR): Promise<string[]> {
  const built = Object.entries(PLUGIN_FOLDERS).map(async ([id, folder]) => {
    const files = await pluginFiles(folder);
    writeFolder(join(outDir, id), files);
    return [join(outDir, id), writeZip(outDir, id, files)];
  });
  return (await Promise.all(built)).flat();
}
