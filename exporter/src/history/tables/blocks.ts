/** Keeps the records of an hour together in a few blobs. A month is then 5,000 rows to read, and not 720,000. */
import { type Micros, SECOND } from '../../salt/clock.ts';
import { floorReader } from './floors.ts';
import { StateRunRecord } from './records.ts';
import { bytesOf, type Sql } from '../sql.ts';

export const HOUR: Micros = 3600 * SECOND;
export const DAY: Micros = 24 * HOUR;
/** SQLite rewrites a whole block to append to it, and reads a whole block for one record. */
const BLOCK_BYTES = 32 * 1024;

/** Where a record is. */
export interface RecordLocation {
  block: number;
  start: number;
}

/** Selects the record of the state run `sr`. */
export const RECORD = '(SELECT substr(data, sr.start + 1, sr.size) FROM history_blocks WHERE id = sr.block)';

/** The record that `RECORD` has selected. */
export function recordOf(sql: Sql, selected: ArrayBuffer | Uint8Array): StateRunRecord {
  const { buffer, byteOffset, length } = bytesOf(selected);
  return new StateRunRecord(new DataView(buffer, byteOffset, length), 0, floorReader(sql));
}

const hourOf = (time: Micros): number => Math.floor(time / HOUR);
export const dayOf = (time: Micros): number => Math.floor(time / DAY);

/** Deletes a day's totals (see `days.ts`), after a change to the records that they cover. */
export function dropTotals(sql: Sql, day: number): void {
  sql.run('DELETE FROM history_days WHERE day = ?', [day]);
  sql.run('DELETE FROM history_day_contexts WHERE day = ?', [day]);
}

/** Adds a block's records to `records`. */
function readBlock(
  sql: Sql,
  id: number,
  records: StateRunRecord[] = [],
  isKept?: (record: StateRunRecord) => boolean,
): { data: Buffer; records: StateRunRecord[] } {
  const { data } = sql.get<{ data: Buffer }>('SELECT data FROM history_blocks WHERE id = :id', { id })!;
  const bytes = new DataView(data.buffer, data.byteOffset, data.length);
  const floorsOf = floorReader(sql);
  for (let start = 0; start < data.length;) {
    const record = new StateRunRecord(bytes, start, floorsOf);
    if (!isKept || isKept(record)) records.push(record);
    start = record.end;
  }
  return { data, records };
}

/** An hour's last block, with the records that it is going to get. */
interface OpenBlock {
  id: number;
  size: number;
  added: Buffer[];
}

/** Appends records, and writes each block once. Nothing else may read or edit blocks until `flush`. */
export class BlockWriter {
  readonly #sql: Sql;
  readonly #byHour = new Map<number, OpenBlock>();

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  append(time: Micros, record: Buffer): RecordLocation {
    const hour = hourOf(time);
    let block = this.#byHour.get(hour) ?? this.#lastOf(hour);
    if (!block || block.size + record.length > BLOCK_BYTES) {
      if (block) this.#write(block);
      block = {
        id: this.#sql.run("INSERT INTO history_blocks (hour, data) VALUES (?, x'')", [hour]),
        size: 0,
        added: [],
      };
    }
    this.#byHour.set(hour, block);
    const start = block.size;
    block.added.push(record);
    block.size += record.length;
    return { block: block.id, start };
  }

  flush(): void {
    for (const block of this.#byHour.values()) this.#write(block);
    this.#byHour.clear();
  }

  #lastOf(hour: number): OpenBlock | undefined {
    const last = this.#sql.get<{ id: number; size: number }>(
      'SELECT id, length(data) AS size FROM history_blocks WHERE hour = ? ORDER BY id DESC LIMIT 1',
      [hour],
    );
    return last && { id: last.id, size: last.size, added: [] };
  }

  #write({ id, added }: OpenBlock): void {
    if (added.length === 0) return;
    this.#sql.run('UPDATE history_blocks SET data = CAST(data || ? AS BLOB) WHERE id = ?', [Buffer.concat(added), id]);
  }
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
    dropTotals(sql, dayOf(records[0]!.time));
    if (records.every(({ removed }) => removed)) sql.run('DELETE FROM history_blocks WHERE id = :id', { id });
    else sql.run('UPDATE history_blocks SET data = :data WHERE id = :id', { id, data });
  }
}

/** Sorting is a tenth of the work of `states`, and seldom needed. `latest` keeps the last time that was seen, by node. */
function inOrderOfEachNode(records: StateRunRecord[], latest: Micros[]): StateRunRecord[] {
  for (let at = 0; at < records.length; at++) {
    const { node, time } = records[at]!;
    while (latest.length <= node) latest.push(-1);
    if (time <= latest[node]!) return records.sort((a, b) => a.time - b.time || a.id - b.id);
    latest[node] = time;
  }
  return records;
}

const isInWindow = (record: StateRunRecord, from: Micros, to: Micros): boolean =>
  !record.removed && record.time >= from && record.time <= to;

/** The records in a window, in no order. Only one block is in memory at a time. */
export function* recordsIn(sql: Sql, { from, to }: { from: Micros; to: Micros }): Generator<StateRunRecord> {
  const blocks = 'SELECT id FROM history_blocks WHERE hour BETWEEN ? AND ? ORDER BY hour, id';
  for (const id of sql.column<number>(blocks, [hourOf(from), hourOf(to)]))
    yield* readBlock(sql, id, [], (record) => isInWindow(record, from, to)).records;
}

/** The records in a window, an hour at a time. Each node's come oldest first. By default, those whose states really ran. */
export function* recordsByHour(
  sql: Sql,
  { from, to }: { from: Micros; to: Micros },
  isWanted = (record: StateRunRecord): boolean => record.ranStates,
): Generator<{ start: Micros; records: StateRunRecord[] }> {
  const hours = sql.all<{ hour: number; ids: string }>(
    `SELECT hour, json_group_array(id) AS ids FROM history_blocks WHERE hour BETWEEN :first AND :last
     GROUP BY hour ORDER BY hour`,
    { first: hourOf(from), last: hourOf(to) },
  );
  const latest: Micros[] = [];
  const isKept = (record: StateRunRecord): boolean => isInWindow(record, from, to) && isWanted(record);
  for (const { hour, ids } of hours) {
    const records: StateRunRecord[] = [];
    for (const id of JSON.parse(ids) as number[]) readBlock(sql, id, records, isKept);
    yield { start: hour * HOUR, records: inOrderOfEachNode(records, latest) };
  }
}
