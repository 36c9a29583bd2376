/** Keeps the records of an hour together in a few blobs. A month is then 5,000 rows to read, and not 720,000. */
import { type Micros, SECOND } from '../salt/clock.ts';
import { StateRunRecord } from './records.ts';
import type { Sql } from './sql.ts';

export const HOUR: Micros = 3600 * SECOND;
/** SQLite rewrites a whole block to append to it, and reads a whole block for one record. */
const BLOCK_BYTES = 32 * 1024;

/** Where a record is. */
export interface RecordLocation {
  block: number;
  start: number;
}

/** Selects the record of the state run `sr`. */
export const RECORD = '(SELECT substr(data, sr.start + 1, sr.size) FROM history_blocks WHERE id = sr.block)';

const hourOf = (time: Micros): number => Math.floor(time / HOUR);

function readBlock(sql: Sql, id: number): { data: Buffer; records: StateRunRecord[] } {
  const { data } = sql.get<{ data: Buffer }>('SELECT data FROM history_blocks WHERE id = :id', { id })!;
  const bytes = new DataView(data.buffer, data.byteOffset, data.length);
  const records: StateRunRecord[] = [];
  for (let start = 0; start < data.length;) {
    const record = new StateRunRecord(bytes, start);
    records.push(record);
    start = record.end;
  }
  return { data, records };
}

export function appendRecord(sql: Sql, time: Micros, record: Buffer): RecordLocation {
  const hour = hourOf(time);
  const last = sql.get<RecordLocation>(
    'SELECT id AS block, length(data) AS start FROM history_blocks WHERE hour = :hour ORDER BY id DESC LIMIT 1',
    { hour },
  );
  if (!last || last.start + record.length > BLOCK_BYTES) {
    const block = sql.run('INSERT INTO history_blocks (hour, data) VALUES (:hour, :record)', { hour, record });
    return { block, start: 0 };
  }
  const { block, start } = last;
  sql.run('UPDATE history_blocks SET data = CAST(data || :record AS BLOB) WHERE id = :block', { block, record });
  return { block, start };
}

/** Changes records in place. A block is deleted once all of its records are removed. */
export function editRecords(
  sql: Sql,
  locations: readonly RecordLocation[],
  edit: (record: StateRunRecord) => void,
): void {
  const startsIn = new Map<number, Set<number>>();
  for (const { block, start } of locations) startsIn.set(block, (startsIn.get(block) ?? new Set<number>()).add(start));
  for (const [id, starts] of startsIn) {
    const { data, records } = readBlock(sql, id);
    for (const record of records) if (starts.has(record.start)) edit(record);
    if (records.every(({ removed }) => removed)) sql.run('DELETE FROM history_blocks WHERE id = :id', { id });
    else sql.run('UPDATE history_blocks SET data = :data WHERE id = :id', { id, data });
  }
}

/** Sorting is a tenth of the work of `states`, and seldom needed. */
function inOrderOfEachNode(records: StateRunRecord[]): StateRunRecord[] {
  const latest: StateRunRecord[] = [];
  for (const record of records) {
    if (record.time <= (latest[record.node]?.time ?? -1)) return records.sort((a, b) => a.time - b.time || a.id - b.id);
    latest[record.node] = record;
  }
  return records;
}

/** The records of real runs in a window, an hour at a time. Each node's come oldest first. */
export function* recordsByHour(
  sql: Sql,
  { from, to }: { from: Micros; to: Micros },
): Generator<{ start: Micros; records: StateRunRecord[] }> {
  const hours = sql.all<{ hour: number; ids: string }>(
    `SELECT hour, json_group_array(id) AS ids FROM history_blocks WHERE hour BETWEEN :first AND :last
     GROUP BY hour ORDER BY hour`,
    { first: hourOf(from), last: hourOf(to) },
  );
  for (const { hour, ids } of hours) {
    const records: StateRunRecord[] = [];
    for (const id of JSON.parse(ids) as number[]) {
      for (const record of readBlock(sql, id).records) {
        if (!record.removed && !record.dry && record.time >= from && record.time <= to) records.push(record);
      }
    }
    yield { start: hour * HOUR, records: inOrderOfEachNode(records) };
  }
}
