import { Failure } from '../failure.ts';
import { type DataFolder, RESERVE_BYTES } from './folder.ts';
import type { StoreObserver } from './observer.ts';
import { type Remote, Thread } from './threads.ts';
import type { migrateFolder } from './worker/migration.ts';
import type { Writer } from './worker/writer.ts';

/** Migrates a folder of format 1, on a thread that then ends and gives its memory back. Throws `Failure`. */
export async function migrate(path: string, observer: StoreObserver, stopping: AbortSignal | undefined): Promise<void> {
  observer.migrating(path, 1);
  const stop = new Int32Array(new SharedArrayBuffer(4));
  stop[0] = Number(stopping?.aborted === true);
  stopping?.addEventListener('abort', () => Atomics.store(stop, 0, 1));
  const thread = new Thread<{ migrate(stop: Int32Array): ReturnType<typeof migrateFolder> }>({
    role: 'migration',
    path,
  });
  const migrated = await thread.call('migrate', stop).finally(() => thread.end());
  if (migrated === 'stopped')
    throw new Failure(`stopped while migrating ${path}`, 'The next start continues from here.', 0);
  if (migrated) observer.migrated(migrated);
}

/** Rewrites a database that has been upgraded, unless that would fill the master's disk. */
export async function rewriteIfRoom(
  folder: DataFolder,
  writer: Remote<Writer>,
  observer: StoreObserver,
): Promise<void> {
  const needed = 2.1 * (await writer.call('space')).used;
  if (!(await folder.hasRoomFor(needed)))
    throw new Error(`it needs ${Math.ceil((needed + 2 * RESERVE_BYTES) / 1e6)} MB of free disk space`);
  observer.rewriting(folder.path);
  await writer.call('rewrite', folder.path);
}
