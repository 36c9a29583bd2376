import { Failure } from '../failure.ts';
import type { StoreObserver } from './observer.ts';
import { Thread } from './threads.ts';
import type { migrate as migrateOnThread } from './worker/migration.ts';

/** Migrates a folder of format 1, on a thread that then ends and gives its memory back. Throws `Failure`. */
export async function migrate(path: string, observer: StoreObserver, stopping: AbortSignal | undefined): Promise<void> {
  observer.migrating(path);
  const stop = new Int32Array(new SharedArrayBuffer(4));
  stop[0] = Number(stopping?.aborted === true);
  stopping?.addEventListener('abort', () => Atomics.store(stop, 0, 1));
  const thread = new Thread<{ migrate(stop: Int32Array): ReturnType<typeof migrateOnThread> }>({
    role: 'migration',
    path,
  });
  const migrated = await thread.call('migrate', stop).finally(() => thread.end());
  if (migrated === 'stopped')
    throw new Failure(`stopped while migrating ${path}`, 'The next start continues from here.', 0);
  if (migrated) observer.migrated(migrated);
}
