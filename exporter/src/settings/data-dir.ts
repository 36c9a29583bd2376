import envPaths from 'env-paths';
import type { Settings } from './table.ts';

/** The data folder: `--data-dir`, systemd's state directory, `/var/lib/saltscope` for root, or the user's data folder. */
export function dataDirOf({ dataDir }: Settings): string {
  const forRoot = process.platform === 'linux' && process.getuid?.() === 0 ? '/var/lib/saltscope' : undefined;
  const forService = process.env.STATE_DIRECTORY?.split(':')[0] || undefined;
  return dataDir ?? forService ?? forRoot ?? envPaths('saltscope', { suffix: '' }).data;
}
