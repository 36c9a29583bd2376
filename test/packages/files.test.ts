/** What is in the release's folder, and the installs that need no systemd. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { NODE_VERSION } from '../../release/node.ts';
import { makeTempDir, runChecked } from '../lab/processes.ts';
import { expectLibrariesToWork } from '../support/carried-libraries.ts';
import { fixture } from '../support/cli.ts';
import { DEB, NPM_PACKAGE, RELEASE_DIR, RPM, TARBALL, VERSION } from './release.ts';

const at = (name) => join(RELEASE_DIR, name);
const zipped = (name) => Object.keys(unzipSync(readFileSync(at(name))));
const WHEEL = `saltext_saltscope-${VERSION}-py3-none-any.whl`;
const PLUGINS = ['saltscope-live-datasource', 'saltscope-progress-panel'];

test('the folder has every part, each with its checksum', async () => {
  const parts = [
    ...[DEB, DEB.replace('amd64', 'arm64'), RPM, RPM.replace('x86_64', 'aarch64')],
    ...[TARBALL, TARBALL.replace('x64', 'arm64'), NPM_PACKAGE, WHEEL, ...PLUGINS.map((id) => `${id}-${VERSION}.zip`)],
    ...['-dashboards.zip', '-alerts.yml', '.cdx.json'].map((end) => `saltscope-${VERSION}${end}`),
  ].sort();
  expect(readdirSync(RELEASE_DIR).sort()).toEqual(['SHA256SUMS', ...parts]);
  const checked = await runChecked('sha256sum', ['--check', 'SHA256SUMS'], { cwd: RELEASE_DIR });
  expect(checked.match(/^[^:\n]+/gm)).toEqual(parts);
  for (const id of PLUGINS) expect(zipped(`${id}-${VERSION}.zip`)).toContain(`${id}/module.js`);
  expect(zipped(WHEEL)).toContain('saltext/saltscope/__init__.py');
  expect(zipped(`saltscope-${VERSION}-dashboards.zip`)).toContain('live.json');
});

test('the deb is at most 50 MB, and lintian has no errors or warnings', async () => {
  expect(statSync(at(DEB)).size).toBeLessThanOrEqual(50e6);
  await runChecked('lintian', ['--fail-on=error,warning', at(DEB)]);
});

test("the tarball's libraries work on its own Node, and each is in the SBOM and the licences", async () => {
  const dir = makeTempDir('tarball');
  await runChecked('tar', ['-xzf', at(TARBALL), '-C', dir, '--strip-components=1']);
  const [node, entry] = ['node', 'exporter/dist/saltscope.js'].map((path) => join(dir, 'lib/saltscope', path));
  expect(await runChecked(node, ['--version'])).toBe(`v${NODE_VERSION}\n`);
  await expectLibrariesToWork(node, '--no-deprecation', entry);

  const { components } = JSON.parse(readFileSync(at(`saltscope-${VERSION}.cdx.json`), 'utf8'));
  const licences = readFileSync(join(dir, 'share/doc/saltscope/LICENSES.txt'), 'utf8');
  for (const name of ['libsql', 'classic-level', 'zeromq', 'hono', 'react']) {
    expect(licences).toContain(`== ${name} ${components.find((each) => each.name === name).version} (`);
  }
  expect(components).toContainEqual(expect.objectContaining({ name: 'node', version: NODE_VERSION }));
  expect(licences).toContain(`== Node.js ${NODE_VERSION}`);
});

test.each([
  ['the package', at(NPM_PACKAGE)],
  ['the last commit by its git URL', `git+file://${fixture('..')}#HEAD`],
])('npm installs %s in at most 80 MB', async (what, source) => {
  const cwd = makeTempDir('npm');
  await runChecked('npm', ['install', '--prefix=.', '--no-audit', '--no-fund', '--prefer-offline', source], { cwd });
  const bytes = parseInt(await runChecked('du', ['--summarize', '--block-size=1', 'node_modules'], { cwd }));
  console.log(`On Node ${process.version}, ${what} takes ${(bytes / 1e6).toFixed(1)} MB`);
  expect(bytes).toBeLessThanOrEqual(80e6);
  await expectLibrariesToWork(process.execPath, join(cwd, 'node_modules/.bin/saltscope'));
});
