import { existsSync, readdirSync, readFileSync } from 'node:fs';

const POLL_MILLIS = 20;

function pidsConfiguredIn(dir: string): number[] {
  if (!existsSync('/proc')) return [];
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      if (!pid) return false;
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').includes(` --config-dir ${dir}/`);
      } catch {
        // It ended meanwhile.
        return false;
      }
    });
}

/**
 * Ends what is left of the Salt in `dir`, and waits for that. A runner that salt-api or a reactor started leaves its
 * parent's process group, but keeps the command line that names the lab's own folder.
 */
export function killDetachedRunners(dir: string): void {
  for (let pids = pidsConfiguredIn(dir); pids.length > 0; pids = pidsConfiguredIn(dir)) {
    for (const pid of pids) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
      }
    }
    // This also runs as the process exits, where nothing can be awaited.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MILLIS);
  }
}
