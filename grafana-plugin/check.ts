// Checks with Grafana's ESLint rule that the plugins import only what the oldest Grafana that they claim has.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { DIST_DIR, OLDEST_GRAFANA, PLUGIN_FOLDERS, PLUGIN_ROOT, pluginFiles } from './bundle.ts';

/**
 * The rule takes Grafana's packages from this folder in the temporary directory. Left to itself, it would install all
 * of their dependencies, and the newest @grafana/runtime in place of the oldest.
 */
const PACKAGES = join(DIST_DIR, `gf-eslint-plugin-compatible-${OLDEST_GRAFANA}`, 'node_modules', '@grafana');

function unpackOldest(name: string): void {
  const cwd = join(PACKAGES, name);
  const tarball = join(cwd, `grafana-${name}-${OLDEST_GRAFANA}.tgz`);
  if (existsSync(join(cwd, 'package.json')) && !existsSync(tarball)) return;
  mkdirSync(cwd, { recursive: true });
  execFileSync('npm', ['pack', '--loglevel=error', `@grafana/${name}@${OLDEST_GRAFANA}`], { cwd });
  execFileSync('tar', ['-xzf', tarball, '--strip-components=1'], { cwd });
  rmSync(tarball);
}

/** The project's own files in a built plugin. */
async function sourcesOf(folder: string): Promise<string[]> {
  const { sources } = JSON.parse(String((await pluginFiles(folder))['module.js.map'])) as { sources: string[] };
  return sources.filter((path) => !path.includes('/node_modules/')).map((path) => join(PLUGIN_ROOT, path));
}

['data', 'runtime', 'ui'].forEach(unpackOldest);
process.env.TMPDIR = DIST_DIR;
const eslint = new ESLint({
  cwd: join(PLUGIN_ROOT, '..'),
  overrideConfigFile: true,
  allowInlineConfig: false,
  overrideConfig: {
    files: ['**/*.{ts,tsx}'],
    languageOptions: { parser: tseslint.parser },
    plugins: { grafana: createRequire(import.meta.url)('@grafana/eslint-plugin-plugins') as ESLint.Plugin },
    rules: { 'grafana/import-is-compatible': ['error', { minGrafanaVersion: OLDEST_GRAFANA }] },
  },
});

// The rule passes everything from a package whose types it cannot read.
const unknown = ['data', 'runtime', 'ui'].map((name) => `import { unknownTo${name} } from '@grafana/${name}';`);
const [control] = await eslint.lintText(unknown.join('\n'), { filePath: join(PLUGIN_ROOT, 'control.ts') });
if (control?.errorCount !== unknown.length) throw new Error(`Cannot read Grafana's types. Delete ${PACKAGES}.`);

const files = new Set((await Promise.all(Object.values(PLUGIN_FOLDERS).map(sourcesOf))).flat());
const results = await eslint.lintFiles([...files]);
const report = await (await eslint.loadFormatter()).format(results);
console.log(report || `The plugins' ${files.size} files import only what Grafana ${OLDEST_GRAFANA} has.`);
process.exitCode = report ? 1 : 0;
