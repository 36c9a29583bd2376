/** The store's tables in memory, with no files and no threads: for questions about saved runs. */
import { Database } from './database.ts';
import { History } from './history.ts';
import { PastRuns } from './past-runs.ts';
import { Sql } from '../history/sql.ts';
import { prepareForWriting } from './schema.ts';
import type { Remote } from './threads.ts';
import { readerOf } from './worker/reader.ts';
import { Writer } from './worker/writer.ts';

/** Calls the methods of `target` on this thread. */
export const onThisThread = <T>(target: T): Remote<T> => ({
  call: (method, ...args) =>
    new Promise((resolve) => resolve((target[method] as (...all: unknown[]) => never)(...args))),
});

/** The part of the store that holds history, empty. Nothing in it expires or is dropped. */
export function openMemoryStore(sql = Sql.inMemory()): { runs: PastRuns; history: History; commit(): Promise<void> } {
  prepareForWriting(sql);
  const database = new Database(onThisThread(new Writer(sql)), Infinity);
  const reader = onThisThread(readerOf(sql));
  const history = new History(database, reader);
  return {
    runs: new PastRuns(database, reader, history.gaps, () => true),
    history,
    /** Makes what has been added visible to `history`'s questions. */
    async commit() {
      const rejected = (await database.commit())?.rejected[0];
      if (rejected) throw rejected.error;
    },
  };
}
