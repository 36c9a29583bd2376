import envPaths from 'env-paths';
import type { Settings } from './table.ts';

/** The data folder: the one that systemd made for the service, root's usual place, or else the user's own. */
export function dataDirOf({ dataDir }: Settings): string {
  const forRoot = process.platform === 'linux' && process.getuid?.() === 0 ? '/var/lib/saltscope' : undefined;
  const forService = process.env.STATE_DIRECTORY?.split(':')[0] || undefined;
  return dataDir ?? forService ?? forRoot ?? envPaths('saltscope', { suffix: '' }).data;
}
