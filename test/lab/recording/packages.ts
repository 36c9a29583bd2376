// Real upgrades by Salt's `pkg` state, apt and dpkg. The packages are empty, and each minion has a root of its own.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeTempDir, runChecked } from '../processes.ts';
import type { SaltLab, SaltOptions } from '../salt.ts';
import { pillar, type Scenario } from './scenarios.ts';

/** Only the minions' databases have this package, so dpkg would refuse to put the empty ones on the machine itself. */
const GUARD = 'saltscope-lab-root';
const WANTED = { openssl: '3.0.17-1', 'python3-openssl': '23.0.0-1' };
const INSTALLED: Record<string, Record<string, string>> = {
  web1: { openssl: '3.0.11-1', 'python3-openssl': '22.1.0-1' },
  web2: { openssl: '3.0.17-1', 'python3-openssl': '22.1.0-1' },
  web3: { openssl: '3.0.9-1', 'python3-openssl': '23.0.0-1' },
  db1: {},
  db2: { openssl: '3.0.11-1' },
};

const control = (name: string, version: string): string =>
  `Package: ${name}\nVersion: ${version}\nArchitecture: all\nMaintainer: Saltscope\nDescription: empty\n`;

const APT_FOLDERS = [
  'etc/apt/apt.conf.d',
  'etc/apt/preferences.d',
  'etc/apt/sources.list.d',
  'var/cache/apt/archives/partial',
  'var/lib/apt/lists/partial',
  'var/log/apt',
];

/** Makes a root with these packages installed, and gives the variables that keep apt and dpkg in it. */
function rootWith(packages: Record<string, string>): Record<string, string> {
  const root = makeTempDir('dpkg');
  const database = join(root, 'var/lib/dpkg');
  for (const folder of ['var/lib/dpkg/info', 'var/lib/dpkg/updates', ...APT_FOLDERS])
    mkdirSync(join(root, folder), { recursive: true });
  const entries = Object.entries({ ...packages, [GUARD]: '1' });
  for (const [name] of entries) writeFileSync(join(database, 'info', `${name}.list`), '');
  const status = entries.map(([name, version]) => `${control(name, version)}Status: install ok installed\n`);
  writeFileSync(join(database, 'status'), status.join('\n'));
  const config = join(root, 'apt.conf');
  const forDpkg = `"--root=${root}"; "--log=${root}/var/log/dpkg.log";`;
  writeFileSync(config, `Dir "${root}/";\nDir::State::status "${database}/status";\nDPkg::Options { ${forDpkg} };\n`);
  return { DPKG_ROOT: root, APT_CONFIG: config };
}

async function apply(salt: SaltLab, nodes: string, ...args: string[]): Promise<void> {
  const debs: Record<string, string> = {};
  for (const [name, version] of Object.entries(WANTED)) {
    const folder = join(salt.dir, 'debs', name);
    mkdirSync(join(folder, 'DEBIAN'), { recursive: true });
    writeFileSync(join(folder, 'DEBIAN/control'), `${control(name, version)}Pre-Depends: ${GUARD}\n`);
    await runChecked('dpkg-deb', ['--build', folder, (debs[name] = `${folder}.deb`)]);
  }
  await salt.salt(['--list', nodes, 'state.apply', 'app.packages', pillar({ debs }), ...args]);
}

/** Minions with older, current and missing packages. */
export const packagesLab = (): SaltOptions => ({
  version: '3008',
  api: false,
  minions: Object.entries(INSTALLED).map(([id, packages]) => ({
    id,
    env: { ...rootWith(packages), PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
  })),
});

/** The same update as two masters would see it, each with its own nodes. db2 only gets a dry run. */
export const PACKAGE_SCENARIOS: Record<string, Scenario> = {
  east: { play: (salt) => apply(salt, 'web1,web2') },
  west: { play: (salt) => apply(salt, 'web3,db2', 'test=True').then(() => apply(salt, 'web3,db1')) },
};
