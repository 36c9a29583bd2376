import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import lockfile from 'proper-lockfile';
import { runChecked } from './processes.ts';
import {
  CONDA_PACKAGES,
  ETCD3_CLIENT_PACKAGES,
  JAEGER_MODULE_VERSION,
  SALT_PYTHON,
  SALT_RELEASES,
  type SaltVersion,
  VICTORIA_LOGS_VERSION,
} from './versions.ts';

/** The folder, outside the checkout, that holds all that the lab installs. */
export const CACHE_DIR = resolve(process.env.SALTSCOPE_LAB_CACHE || join(homedir(), '.cache', 'saltscope-lab'));

/** The Debian package behind each program, and the names that the program goes by. */
export const SYSTEM_PROGRAMS = {
  prometheus: { debian: 'prometheus', names: ['prometheus'] },
  promtool: { debian: 'prometheus', names: ['promtool'] },
  alertmanager: { debian: 'prometheus-alertmanager', names: ['alertmanager', 'prometheus-alertmanager'] },
  chromium: { debian: 'chromium', names: ['chromium', 'chromium-browser', 'google-chrome'] },
  strace: { debian: 'strace', names: ['strace'] },
};

const PIP_INSTALL = ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check'];

// Each Salt release asks for the certifi of its own week, which an index that lags does not have yet.
// The lab verifies no public certificate, so any certifi will do.
const LIST_SALT_REQUIREMENTS = `
from importlib.metadata import requires
print("\\n".join("certifi" if line.startswith("certifi") else line for line in requires("salt")))`;

function onPath(...names: string[]): string | undefined {
  const dirs = (process.env.PATH ?? '').split(delimiter);
  return names
    .flatMap((name) => dirs.map((dir) => join(dir, name)))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

function required(program: string, purpose: string): string {
  const path = onPath(program);
  if (!path) throw new Error(`The lab needs ${program} on PATH to ${purpose}.`);
  return path;
}

/** Keeps two processes from installing the same thing at once. */
async function exclusively(name: string, work: () => Promise<void>): Promise<void> {
  mkdirSync(CACHE_DIR, { recursive: true });
  const release = await lockfile.lock(join(CACHE_DIR, name), {
    realpath: false,
    stale: 60_000,
    retries: { retries: 1800, factor: 1, minTimeout: 1000 },
  });
  try {
    await work();
  } finally {
    await release();
  }
}

/** Fills a folder of the cache, unless a finished install of the same `contents` is there. */
export async function cached(
  name: string,
  contents: string[],
  install: (dir: string) => Promise<unknown>,
): Promise<string> {
  const dir = join(CACHE_DIR, name);
  const marker = join(dir, '.installed');
  const isInstalled = (): boolean => existsSync(marker) && readFileSync(marker, 'utf8') === contents.join('\n');
  if (isInstalled()) return dir;
  await exclusively(name, async () => {
    if (isInstalled()) return;
    console.error(`Installing ${contents.join(', ')} into ${dir}`);
    rmSync(dir, { recursive: true, force: true });
    await install(dir);
    writeFileSync(marker, contents.join('\n'));
  });
  return dir;
}

const installFromConda = (name: string, packages: string[]): Promise<string> =>
  cached(name, packages, (dir) =>
    runChecked(required('micromamba', `install ${packages.join(', ')}`), [
      ...['create', '--yes', '--quiet', '--prefix', dir, '--override-channels', '--channel', 'conda-forge'],
      ...packages,
    ]),
  );

/** Installs a Salt series into a virtual environment of its own, and returns that environment's `bin` folder. */
export async function installSalt(version: SaltVersion): Promise<string> {
  const salt = `salt==${SALT_RELEASES[version]}`;
  const extras = version === '3007' ? ['cherrypy', 'python-etcd'] : ['cherrypy'];
  const venv = await cached(`salt-${version}`, [salt, ...extras, SALT_PYTHON], async (dir) => {
    await runChecked(join(await installFromConda('python', [SALT_PYTHON]), 'bin', 'python'), ['-m', 'venv', dir]);
    const python = join(dir, 'bin', 'python');
    await runChecked(python, [...PIP_INSTALL, '--no-deps', salt]);
    const requirements = join(dir, 'requirements.txt');
    writeFileSync(requirements, await runChecked(python, ['-c', LIST_SALT_REQUIREMENTS]));
    await runChecked(python, [...PIP_INSTALL, '--requirement', requirements, ...extras]);
  });
  return join(venv, 'bin');
}

/** Installs the library that Salt needs to write to etcd's API v3, and returns a folder for the master's `PYTHONPATH`. */
export async function installEtcd3Client(): Promise<string> {
  const python = join(await installSalt('3007'), 'python');
  // Salt's environment has its other dependencies, in the versions that Salt asks for.
  return cached('etcd3-py', ETCD3_CLIENT_PACKAGES, (dir) =>
    runChecked(python, [...PIP_INSTALL, '--no-deps', '--target', dir, ...ETCD3_CLIENT_PACKAGES]),
  );
}

async function buildGoProgram(name: string, command: string, version: string): Promise<string> {
  const pinned = `${command}@${version}`;
  const built = await cached(name, [pinned], async (cwd) => {
    const go = required('go', `build ${name}`);
    mkdirSync(cwd);
    await runChecked(go, ['mod', 'init', 'lab'], { cwd });
    await runChecked(go, ['get', '-tool', pinned], { cwd });
    // Compiling is most of a first install, and the lab needs neither optimised code nor debug symbols.
    await runChecked(go, ['build', '-gcflags=all=-N -l', '-ldflags=-s -w', '-o', name, command], { cwd });
  });
  return join(built, name);
}

/** Builds Jaeger 2 from its Go module, and returns the program's path. It is also the lab's OpenTelemetry Collector. */
export const installJaeger = (): Promise<string> =>
  buildGoProgram('jaeger', 'github.com/jaegertracing/jaeger/cmd/jaeger', JAEGER_MODULE_VERSION);

/** Builds VictoriaLogs from its Go module, and returns the program's path. */
export const installVictoriaLogs = (): Promise<string> =>
  buildGoProgram('victoria-logs', 'github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs', VICTORIA_LOGS_VERSION);

/** Installs the programs that come from conda-forge, and returns the path of one. */
export async function installCondaProgram(program: keyof typeof CONDA_PACKAGES): Promise<string> {
  return join(await installFromConda('conda', Object.values(CONDA_PACKAGES)), 'bin', program);
}

async function installMissingDebianPackages(): Promise<void> {
  const missing = Object.values(SYSTEM_PROGRAMS).filter(({ names }) => !onPath(...names));
  const packages = [...new Set(missing.map(({ debian }) => debian))];
  if (packages.length === 0) return;
  console.error(`Installing ${packages.join(', ')} with apt-get`);
  // Debian starts a package's service as it installs it, on every interface, unless this script says no.
  const policy = '/usr/sbin/policy-rc.d';
  const hadPolicy = existsSync(policy);
  if (!hadPolicy) writeFileSync(policy, '#!/bin/sh\nexit 101\n', { mode: 0o755 });
  try {
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    await runChecked('apt-get', ['update'], { env });
    await runChecked('apt-get', ['install', '--yes', '--no-install-recommends', ...packages], { env });
  } finally {
    if (!hadPolicy) rmSync(policy);
  }
}

/** Returns the path of a program on PATH, after installing it with apt-get if it is missing and we are root. */
export async function installSystemProgram(program: keyof typeof SYSTEM_PROGRAMS): Promise<string> {
  const { debian, names } = SYSTEM_PROGRAMS[program];
  if (!onPath(...names) && process.getuid?.() === 0 && onPath('apt-get')) {
    await exclusively('apt', installMissingDebianPackages);
  }
  const path = onPath(...names);
  if (!path) throw new Error(`The lab needs ${program} on PATH. On Debian: sudo apt-get install ${debian}`);
  return path;
}
