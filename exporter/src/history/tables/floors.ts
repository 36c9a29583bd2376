/** The floors over which the records of a list are packed: see `packed-codes.ts`. A row never changes, and no id is used twice. */
import { LRUCache } from 'lru-cache';
import type { Sql } from '../sql.ts';
import { floorsAround } from './packed-codes.ts';
import type { FloorReader, Floors, StateRunRecord } from './records.ts';

const MAX_BYTES_IN_MEMORY = 16 * 1024 * 1024;
/** What an array and its place in a map take, apart from the codes. */
const OVERHEAD_BYTES = 250;
/** A shorter list would save less than its floors cost. */
const MIN_STATES = 16;
/** A state takes longer when it changes, so a run with a larger share of changes and failures says little of usual times. */
const MAX_MARKED_SHARE = 0.1;

/** Reads floors, and remembers them from one question to the next. */
export const floorReader = (sql: Sql): FloorReader =>
  sql.remember('floors', () => {
    const known = new LRUCache<number, Uint8Array>({
      maxSize: MAX_BYTES_IN_MEMORY,
      sizeCalculation: (codes) => codes.length + OVERHEAD_BYTES,
      memoMethod: (id) => new Uint8Array(sql.value<Buffer>('SELECT codes FROM history_floors WHERE id = ?', [id])!),
    });
    return (id: number): Uint8Array => known.get(id) ?? known.memo(id);
  });

/** The floors for a new record of a list. The first usual record sets them. */
export function floorsFor(sql: Sql, list: number, record: StateRunRecord): Floors | undefined {
  const { stateCount } = record;
  if (stateCount < MIN_STATES) return undefined;
  const id = sql.rememberIn('floors of lists', 0, String(list), () => {
    const known = sql.value<number>('SELECT id FROM history_floors WHERE list = ?', [list]);
    const isUsual = record.ranStates && !record.hasFailure && record.markCount <= stateCount * MAX_MARKED_SHARE;
    if (known !== undefined || !isUsual) return known;
    const usual = Uint8Array.from({ length: stateCount }, (_, position) => record.code(position));
    return sql.run('INSERT INTO history_floors VALUES (NULL, ?, ?)', [list, floorsAround(usual)]);
  });
  return id === undefined ? undefined : { id, codes: floorReader(sql)(id) };
}
