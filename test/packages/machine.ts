/** A copy of the Debian root, booted by systemd-nspawn with only a loopback network. It has the release in /release. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { write } from '../../release/programs.ts';
import { makeTempDir, removeTempDir, runChecked, startDaemon, waitFor } from '../lab/processes.ts';
import { installDebianRoot } from '../lab/debian-root.ts';
import { RELEASE_DIR } from './release.ts';

const ENV = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin', HOME: '/root', LANG: 'C.UTF-8', COLUMNS: '400' };

/** `mounts` are more read-only paths: each path in the machine, with its source on the host. */
export async function startMachine(mounts = {}) {
  if (process.getuid() !== 0) throw new Error('systemd-nspawn needs root.');
  const dir = makeTempDir('machine');
  const root = join(dir, 'root');
  await runChecked('cp', ['--archive', '--reflink=auto', await installDebianRoot(), root]);
  // debootstrap copies the first two from the host.
  const names = { hostname: 'master\n', 'resolv.conf': '', hosts: '127.0.0.1 localhost master\n' };
  for (const [name, text] of Object.entries(names)) write(join(root, 'etc', name), text);
  const binds = Object.entries({ '/release': RELEASE_DIR, ...mounts }).map(([to, from]) => `--bind-ro=${from}:${to}`);
  let nspawn, init;

  /** Runs a script as root, and returns its output. Throws if a command fails. */
  const sh = async (script) =>
    (
      await runChecked('nsenter', [`--target=${init}`, '--all', 'bash', '-eo', 'pipefail', '-c', script], { env: ENV })
    ).trim();
  const killInit = () => process.kill(init, 'SIGKILL');

  async function boot() {
    nspawn = await startDaemon({
      name: 'The machine',
      program: 'systemd-nspawn',
      args: [
        ...['--boot', `--directory=${root}`, '--private-network', '--resolv-conf=off'],
        // These keep it from asking anything of the host's init, which need not be systemd.
        ...['--register=no', '--keep-unit', '--link-journal=no'],
        ...binds,
      ],
      env: ENV,
      logFile: join(dir, 'console'),
      ready: () => true,
    });
    const findInit = () =>
      readFileSync(`/proc/${nspawn.pid}/task/${nspawn.pid}/children`, 'utf8')
        .match(/\d+/g)
        .find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'systemd\n');
    init = Number(await waitFor('its init', findInit).catch(() => Promise.reject(new Error(nspawn.logs()))));
    process.on('exit', killInit);
    await waitFor('the boot', () => sh('systemctl is-active multi-user.target'), { timeoutMillis: 180_000 });
  }

  async function halt(how) {
    await how();
    await nspawn.exited;
    process.off('exit', killInit);
  }

  await boot();
  return {
    sh,
    /** Repeats a script until it succeeds. */
    until: (script) =>
      waitFor(script, () => sh(`{ ${script}; } || { sleep 0.5; false; }`).then(() => true), { timeoutMillis: 120_000 }),
    write: (path, text, mode) => write(join(root, path), text, mode),
    /** systemd-nspawn takes SIGTERM as the power button. */
    reboot: () => halt(() => process.kill(nspawn.pid, 'SIGTERM')).then(boot),
    stop: () => halt(killInit).then(() => removeTempDir(dir)),
  };
}
