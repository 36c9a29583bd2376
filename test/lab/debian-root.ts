/** A Debian root with systemd and no Node, for the packages to be installed in. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { runChecked } from './processes.ts';
import { cached } from './programs.ts';

const SUITE = 'bookworm';
const PACKAGES = ['systemd', 'systemd-sysv', 'dbus', 'procps', 'python3', 'curl', 'man-db', 'rpm'];

/** Returns the root's folder, which is shared between runs and must not be changed. */
export function installDebianRoot(): Promise<string> {
  return cached('debian-root', [SUITE, ...PACKAGES], async (dir) => {
    await runChecked('debootstrap', ['--variant=minbase', `--include=${PACKAGES.join(',')}`, SUITE, dir]);
    for (const path of ['var/cache/apt', 'var/lib/apt/lists']) rmSync(join(dir, path), { recursive: true });
  });
}
