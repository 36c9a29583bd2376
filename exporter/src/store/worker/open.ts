/** Opens a data folder's database for writing. Only one exporter at a time can. */
import { join } from 'node:path';
import { Failure } from '../../failure.ts';
import { FILES, refuseNewer, unusable } from '../format.ts';
import { Connection } from '../sql/connection.ts';
import { prepareForWriting } from '../sql/schema.ts';

/** Keeps the locks from being collected. */
const held: Connection[] = [];

export const inUse = (path: string): Failure =>
  new Failure(`another exporter is using ${path}`, 'Stop it, or give this one its own --data-dir.');

/**
 * Locks the folder until this thread ends. The lock is SQLite's on an empty file, since Node has none of its own, and
 * the system releases it if the process dies. Throws `Failure`.
 */
export function lockFolder(path: string): void {
  try {
    const lock = Connection.open(join(path, FILES.lock), 'rwc');
    lock.withoutWaiting(() => lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE'));
    held.push(lock);
  } catch (error) {
    throw (error as { code?: unknown }).code === 'SQLITE_BUSY' ? inUse(path) : unusable(path, error);
  }
}

/** Opens or makes the database of a locked folder. */
export function openForWriting(path: string): Connection {
  const sql = Connection.open(join(path, FILES.database), 'rwc');
  refuseNewer(path, sql.value('PRAGMA user_version'));
  prepareForWriting(sql);
  return sql;
}
