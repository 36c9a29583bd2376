/** Checks the Salt on this machine. It starts no job: it reads the master's files, and asks Salt for its versions. */
import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { mapOf, type SaltMap } from '../../salt/values.ts';
import { parseSaltYaml } from '../../sources/salt-yaml.ts';
import { type Check, passed, warned } from './check.ts';

const TESTED_SERIES = ['3006', '3007', '3008'];
const REPORT_MILLIS = 60_000;
const DEFAULT_CONFIG_DIR = '/etc/salt';

/** Salt's version, and whether the extension is installed beside it. */
export async function checkInstallation(): Promise<Check[]> {
  let report: string;
  try {
    report = (await promisify(execFile)('salt', ['--versions-report'], { timeout: REPORT_MILLIS })).stdout;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const why = code === 'ENOENT' ? 'there is no salt on PATH' : message;
    const fix = 'Run doctor on the master to check its version and the extension.';
    return [warned('Salt', `not checked: ${why}`, fix)];
  }
  const [, version = 'an unknown version', series = ''] = /^\s*Salt: ((\d+)\S*)/m.exec(report) ?? [];
  const [, extension] = /^\s*saltext[.-]saltscope: (\S+)/m.exec(report) ?? [];
  return [
    TESTED_SERIES.includes(series)
      ? passed('Salt', version)
      : warned(
          'Salt',
          `${version}, which Saltscope is not tested with`,
          `Use ${TESTED_SERIES.join(', ')}, or check a few traces against "salt-run jobs.print_job".`,
        ),
    extension
      ? passed('Extension', extension)
      : warned(
          'Extension',
          'not installed, and not needed',
          "For exact live links, the steps to come and inherited metadata, salt-pip install the extension's wheel from the release, or ./salt-extension in a clone",
        ),
  ];
}

/** The master's settings as Salt merges them: `master`, then `master.d/*.conf` by name. */
async function masterSettings(dir: string): Promise<SaltMap> {
  const names = await readdir(dir);
  const fragments = names.includes('master.d') ? await readdir(join(dir, 'master.d')) : [];
  const files = [
    ...names.filter((name) => name === 'master'),
    ...fragments.flatMap((name) => (name.endsWith('.conf') ? join('master.d', name) : [])).sort(),
  ];
  if (files.length === 0) throw new Error(`${dir} has no master file`);
  const settings: SaltMap = {};
  for (const file of files) {
    const text = await readFile(join(dir, file), 'utf8');
    try {
      Object.assign(settings, mapOf(parseSaltYaml(text)));
    } catch {
      // The parser's message would quote the line, which may hold a password.
      throw new Error(`${join(dir, file)} is not YAML`);
    }
  }
  return settings;
}

/** Which server salt-api runs. Salt starts each one that has a port. */
function checkApiServer(settings: SaltMap): Check[] {
  const [cherrypy, tornado] = [settings.rest_cherrypy, settings.rest_tornado].map((each) => mapOf(each)?.port);
  const subject = 'salt-api';
  if (cherrypy !== undefined) {
    const warning = tornado === undefined ? '' : "; do not use rest_tornado's port, which drops events";
    return [passed(subject, `rest_cherrypy is configured${warning}`)];
  }
  if (tornado === undefined) return [];
  // Not an error here: the other sources work. If salt-api is the source, the source's own check fails.
  return [
    warned(
      subject,
      'only rest_tornado is configured, which drops events',
      'To use salt-api as a source, rest_cherrypy is required. It can run beside rest_tornado, on another port.',
    ),
  ];
}

/** The master's settings that decide what Saltscope can see. */
export async function checkMasterSettings(dir = process.env.SALT_CONFIG_DIR || DEFAULT_CONFIG_DIR): Promise<Check[]> {
  let settings: SaltMap;
  try {
    settings = await masterSettings(dir);
  } catch (error) {
    const fix = "Run doctor on the master as Salt's user, with --salt-config if its settings are elsewhere.";
    const { code, path, message } = error as NodeJS.ErrnoException;
    const why =
      code === 'ENOENT' ? `there is no ${path}` : code === 'EACCES' ? `this user may not read ${path}` : message;
    return [warned('state_events', `not checked: ${why}`, fix)];
  }
  const isCached = settings.job_cache !== false && (settings.master_job_cache ?? 'local_cache') === 'local_cache';
  return [
    settings.state_events
      ? passed('state_events', 'on, so progress moves by state')
      : warned(
          'state_events',
          'off, so progress moves by step',
          `Put "state_events: True" in ${join(dir, 'master.d', 'saltscope.conf')}, and restart the master.`,
        ),
    isCached && settings.runner_returns !== false
      ? passed('Job cache', 'on, so missed jobs can be backfilled')
      : warned(
          'Job cache',
          "runs are not kept on the master's disk, so missed jobs cannot be backfilled from there",
          'Leave job_cache, master_job_cache and runner_returns at their defaults, or add a salt-api or etcd source.',
        ),
    ...checkApiServer(settings),
  ];
}
