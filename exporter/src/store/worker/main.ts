/** The entry of the store's threads. It is bundled apart, as `dist/store-worker.js`. */
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { expose } from 'comlink';
import { FILES, openFailure } from '../format.ts';
import { free } from '../free.ts';
import { Sql } from '../../history/sql.ts';
import { nodeEndpoint } from './endpoint.ts';
import { migrateFolder } from './migration.ts';
import { lockFolder, openForWriting } from './open.ts';
import { readerOf } from './reader.ts';
import { Writer } from './writer.ts';

/** What a thread is started for. */
export interface Assignment {
  role: 'writer' | 'reader' | 'migration' | 'backup';
  /** The data folder. */
  path: string;
}

const { role, path } = workerData as Assignment;
let isLocked = false;

/** This thread has its own copy of each batch. */
class ThreadWriter extends Writer {
  override commit(...[batch, now]: Parameters<Writer['commit']>): ReturnType<Writer['commit']> {
    const written = super.commit(batch, now);
    free(Array.from(batch.queued.values(), ({ body }) => body));
    return written;
  }
}

function open(): object {
  if (role === 'migration') return { migrate: (stop: Int32Array) => migrateFolder(path, stop) };
  const openForReading = (): Sql => Sql.open(join(path, FILES.database), 'ro');
  if (role === 'reader') return readerOf(openForReading());
  if (role === 'backup') return { copyTo: (file: string) => openForReading().run('VACUUM INTO ?', [file]) };
  if (!isLocked) lockFolder(path);
  isLocked = true;
  try {
    return new ThreadWriter(openForWriting(path));
  } catch (error) {
    throw openFailure(path, error);
  }
}

type Methods = Record<string | symbol, (...args: unknown[]) => unknown>;
let methods: Methods | undefined;

// The first call opens the database, so that the caller gets the error if that fails, and can try again.
expose(
  new Proxy(
    {},
    {
      get:
        (_, name) =>
        (...args: unknown[]) =>
          (methods ??= open() as Methods)[name]!(...args),
    },
  ),
  nodeEndpoint(parentPort!),
);
