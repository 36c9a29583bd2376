// Builds and signs both plugins for private use, and writes the dashboards that go with them.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { DIST_DIR, PLUGIN_FOLDERS, PLUGIN_ROOT, pluginFiles, writeFolder, writeZip } from './bundle.ts';
import type { PluginFiles } from './bundle.ts';

const SIGN_PLUGIN = createRequire(import.meta.url).resolve('@grafana/sign-plugin/dist/bin/run.js');
const DASHBOARDS = join(PLUGIN_ROOT, '..', 'dashboards');
const IDS = new RegExp(Object.keys(PLUGIN_FOLDERS).join('|'), 'g');

function parseOrg(slug: string): string {
  if (/^[a-z\d]+$/.test(slug)) return slug;
  throw new InvalidArgumentError('Give the slug in grafana.com/orgs/SLUG: lowercase letters and digits.');
}

function parseUrls(text: string, earlier: string[] = []): string[] {
  const urls = text.split(',').map((url) => url.trim());
  if (urls.every((url) => /^https?:\/\//.test(url) && URL.canParse(url))) return [...earlier, ...urls];
  throw new InvalidArgumentError("Give Grafana's root_url, such as https://grafana.example.com/.");
}

const program = new Command('npm run sign:grafana --')
  .description('Sign both plugins for private use. GRAFANA_ACCESS_POLICY_TOKEN needs the scope plugins:write.')
  .requiredOption('--org <slug>', 'your organization on grafana.com', parseOrg)
  .requiredOption('--root-url <url>', 'the root_url of a Grafana that will load them; can be repeated', parseUrls)
  .option('--out <dir>', 'where to write them', join(DIST_DIR, 'signed'))
  .parse();
const { org, rootUrl, out } = program.opts<{ org: string; rootUrl: string[]; out: string }>();
if (!process.env.GRAFANA_ACCESS_POLICY_TOKEN) {
  program.error('error: set GRAFANA_ACCESS_POLICY_TOKEN to a token of that organization with the scope plugins:write');
}

/** Grafana signs only a plugin whose id begins with the organization's slug. */
const withOwnIds = (text: string): string => text.replace(IDS, (id) => org + id.slice(id.indexOf('-')));
const renamed = (files: PluginFiles, names: string[]): PluginFiles => ({
  ...files,
  ...Object.fromEntries(names.map((name) => [name, Buffer.from(withOwnIds(String(files[name])))])),
});

for (const [publicId, folder] of Object.entries(PLUGIN_FOLDERS)) {
  const id = withOwnIds(publicId);
  const dir = resolve(out, id);
  const files = renamed(await pluginFiles(folder), ['plugin.json', 'module.js']);
  // A file left from an earlier version would be in the signature, and not in the zip.
  rmSync(dir, { recursive: true, force: true });
  writeFolder(dir, files);
  const args = [SIGN_PLUGIN, '--distDir', dir, '--rootUrls', rootUrl.join()];
  if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exit(1);
  console.log(`Wrote ${writeZip(out, id, { ...files, 'MANIFEST.txt': readFileSync(join(dir, 'MANIFEST.txt')) })}`);
}

const names = readdirSync(DASHBOARDS).filter((name) => name.endsWith('.json'));
const dashboards = Object.fromEntries(names.map((name) => [name, readFileSync(join(DASHBOARDS, name))]));
writeFolder(join(out, 'dashboards'), renamed(dashboards, names));
console.log(`Wrote ${join(out, 'dashboards')}`);
