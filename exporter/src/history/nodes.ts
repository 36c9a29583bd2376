/** The nodes that a batch of state runs is about. Each node's row and series are read once, and written once. */
import type { Micros } from '../salt/clock.ts';
import { RECORD } from './blocks.ts';
import type { StatesOf } from './catalog.ts';
import type { PackedStateRun } from './packed.ts';
import { StateRunRecord } from './records.ts';
import { onDaysBetween } from './schema.ts';
import { parseSeries, type SavedSeries, saveDrift, SERIES_OF_NODE, streaksOf } from './saved-series.ts';
import { seriesAfter } from './series.ts';
import type { Sql } from './sql.ts';

/** A node whose state runs are changing. */
export interface ChangedNode {
  readonly id: number;
  lastHighstate: Micros | null;
  /** No state run that the node had before this batch is later. */
  readonly savedUntil: Micros;
  readonly series: SavedSeries;
  /** The earliest and the latest time at which its state runs have changed. */
  from: Micros;
  until: Micros;
  /** The records that were added, or undefined if one was also removed. */
  added: StateRunRecord[] | undefined;
}

interface Row {
  id: number;
  last_highstate: Micros | null;
  used_until: Micros;
  streaks: string | null;
  drift: string;
}

const SELECT = `SELECT id, last_highstate, used_until, streaks, ${SERIES_OF_NODE} AS drift FROM history_nodes n`;
const BY_NAME = `${SELECT} WHERE name = ? AND master = ?`;
const RECORDS_FROM = `SELECT ${RECORD} AS record FROM history_state_runs sr INDEXED BY history_state_runs_by_day
  WHERE ${onDaysBetween('sr', ':from', ':until')} AND node = :node AND time >= :from ORDER BY time, id`;

export class ChangedNodes {
  readonly #sql: Sql;
  readonly #nodes = new Map<number, ChangedNode>();

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** The node of a state run that is being added. */
  of({ node: name, master, time, isRealHighstate }: PackedStateRun): ChangedNode {
    let row = this.#sql.get<Row>(BY_NAME, [name, master]);
    if (!row) {
      this.#sql.run('INSERT INTO history_nodes (name, master, used_until) VALUES (?, ?, 0)', [name, master]);
      row = this.#sql.get<Row>(BY_NAME, [name, master])!;
    }
    const node = this.#changed(row, time);
    if (isRealHighstate) node.lastHighstate = Math.max(node.lastHighstate ?? time, time);
    return node;
  }

  /** Notes that a node's state run of this time is gone. */
  removed(id: number, time: Micros): void {
    this.#changed(this.#sql.get<Row>(`${SELECT} WHERE id = ?`, [id])!, time).added = undefined;
  }

  /** Call it once all records are in their blocks. */
  save(statesOf: StatesOf): void {
    for (const node of this.#nodes.values()) {
      const until = Math.max(node.savedUntil, node.until);
      const series = seriesAfter(node.series.all, node.from, this.#recordsSinceChange(node, until), statesOf);
      saveDrift(this.#sql, node.id, node.series, series);
      this.#sql.run('UPDATE history_nodes SET last_highstate = ?, used_until = ?, streaks = ? WHERE id = ?', [
        node.lastHighstate,
        until,
        streaksOf(series),
        node.id,
      ]);
    }
  }

  #changed(row: Row, time: Micros): ChangedNode {
    const { id } = row;
    const node = this.#nodes.get(id) ?? {
      id,
      lastHighstate: row.last_highstate,
      savedUntil: row.used_until,
      series: parseSeries(row.drift, row.streaks),
      from: time,
      until: time,
      added: [],
    };
    [node.from, node.until] = [Math.min(node.from, time), Math.max(node.until, time)];
    this.#nodes.set(id, node);
    return node;
  }

  /** Oldest first. Nothing has to be read unless a state run came out of order. */
  #recordsSinceChange({ id, from, savedUntil, added }: ChangedNode, until: Micros): StateRunRecord[] {
    if (added && from > savedUntil) return added.sort((a, b) => a.time - b.time || a.id - b.id);
    const rows = this.#sql.all<{ record: ArrayBuffer }>(RECORDS_FROM, { node: id, from, until });
    return rows.map(({ record }) => new StateRunRecord(new DataView(record)));
  }
}
