/**
 * Finds runs and jobs by when they closed. Their ids are nearly in that order, so it is enough to list which stretches of
 * ids have a row that closed in each minute. That takes a twentieth of the room of an index.
 */
import type { Sql } from '../sql.ts';

const IDS_IN_STRETCH = 32;

const minuteOf = (millis: string): string => `CAST(${millis} / 60000 AS INTEGER)`;
const entryOf = (row: string): string => `${minuteOf(`${row}.closed`)}, ${row}.id - ${row}.id % ${IDS_IN_STRETCH}`;
const isIn = (entry: string): string =>
  `r.id BETWEEN ${entry}.first AND ${entry}.first + ${IDS_IN_STRETCH - 1} AND ${minuteOf('r.closed')} = ${entry}.minute`;

/** Stands in for an index on the column `closed` of a table. */
export class Closings {
  readonly #records: string;
  readonly #entries: string;

  constructor(kind: 'run' | 'job') {
    this.#records = `${kind}_records`;
    this.#entries = `${kind}_closings`;
  }

  get schema(): string {
    const [records, entries] = [this.#records, this.#entries];
    const dropOld = `DELETE FROM ${entries} WHERE (minute, first) = (${entryOf('old')})
      AND NOT EXISTS (SELECT 1 FROM ${records} r WHERE ${isIn(entries)});`;
    return `
CREATE TABLE IF NOT EXISTS ${entries} (
  minute INTEGER NOT NULL, first INTEGER NOT NULL, PRIMARY KEY (minute, first)) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS drop_${entries} AFTER DELETE ON ${records} BEGIN
  ${dropOld}
END;
CREATE TRIGGER IF NOT EXISTS move_${entries} AFTER UPDATE OF closed ON ${records} BEGIN
  ${dropOld}
  INSERT INTO ${entries} SELECT ${entryOf('new')}
    WHERE NOT EXISTS (SELECT 1 FROM ${entries} WHERE (minute, first) = (${entryOf('new')}));
END;`;
  }

  /** Call it for the rows that were inserted. A trigger would make SQLite copy each batch of rows first. */
  add(sql: Sql, ids: readonly number[]): void {
    if (ids.length === 0) return;
    sql.run(
      `INSERT OR IGNORE INTO ${this.#entries}
       SELECT ${entryOf('r')} FROM json_each(?) CROSS JOIN ${this.#records} r ON r.id = value`,
      [JSON.stringify(ids)],
    );
  }

  /** What follows `FROM` for the rows `r` that closed between `:from` and `:to` and meet a condition, in that order. */
  between(condition = 'true', order: 'ASC' | 'DESC' = 'ASC'): string {
    return `${this.#entries} k CROSS JOIN ${this.#records} r ON ${isIn('k')}
      WHERE k.minute BETWEEN ${minuteOf(':from')} AND ${minuteOf(':to')} AND r.closed BETWEEN :from AND :to AND ${condition}
      ORDER BY k.minute ${order}, r.closed ${order}, r.id ${order}`;
  }

  /** When the first of the rows `r` that meet a condition closed. */
  earliest(sql: Sql, condition?: string): number | undefined {
    return sql.value(`SELECT r.closed FROM ${this.between(condition)} LIMIT 1`, ANY_TIME);
  }

  latest(sql: Sql): number | undefined {
    return sql.value(`SELECT r.closed FROM ${this.between('true', 'DESC')} LIMIT 1`, ANY_TIME);
  }
}

/** The parameters of `between` that leave no row out. */
export const ANY_TIME = { from: Number.MIN_SAFE_INTEGER, to: Number.MAX_SAFE_INTEGER };
