/**
 * The nodes that a batch of state runs is about. Each node's row and series are read once, and written once.
 *
 * A node's state runs are in the order of their epochs, and within one in that of their times. An epoch begins when a
 * return that is certainly the newest has an earlier stamp than the one before: the master's clock has stepped back.
 */
import { inLockstep, type Steps } from '../../lockstep.ts';
import type { Micros } from '../../salt/clock.ts';
import type { ListReader } from './catalog.ts';
import { Lookups } from '../drift/lookups.ts';
import { epochAt, lastHighstateBefore, readRecords, replay, type ReplayedNode } from '../drift/replay.ts';
import { parseRows, saveDrift, SERIES_OF_NODE, streaksOf, withStreaks } from '../drift/saved-series.ts';
import { NodeDrift, type DriftSeries, seriesBefore } from '../drift/series.ts';
import { isNewest } from '../order.ts';
import type { PackedStateRun } from '../write/packed.ts';
import type { StateRunRecord } from './records.ts';
import type { Sql } from '../sql.ts';

/** A row of `history_nodes`. */
interface Row extends Omit<ReplayedNode, 'series'> {
  master: string;
  lastHighstate: Micros | null;
  usedUntil: Micros;
  /** The time of its newest state run, and when that was stored. */
  latest: Micros;
  latestStoredAt: Micros;
  epoch: number;
  removedAt: Micros | null;
  streaks: string | null;
  drift: string;
}

/** A node whose state runs are changing. */
export interface ChangedNode extends Row {
  /** Its series that have a row, as they were read. */
  readonly rows: DriftSeries[];
  /** The earliest time at which its state runs have changed. */
  from: Micros;
  /** The records that were added, as long as each was the newest and none was removed. */
  added: StateRunRecord[] | undefined;
}

/** As JSON, since libsql is slow to give a row with many columns. */
const ROW = `json_object(
  'id', id, 'master', master, 'lastHighstate', last_highstate, 'usedUntil', used_until, 'latest', latest,
  'latestStoredAt', latest_stored_at, 'epoch', epoch, 'steppedFrom', stepped_from, 'steppedTo', stepped_to,
  'removedAt', removed_at, 'streaks', streaks, 'drift', ${SERIES_OF_NODE} || '')`;
const BY_ID = `SELECT ${ROW} AS row FROM history_nodes n WHERE id = ?`;
const UPDATE = `
  UPDATE history_nodes SET master = ?, last_highstate = ?, used_until = ?, latest = ?, latest_stored_at = ?, epoch = ?,
    stepped_from = ?, stepped_to = ?, removed_at = ?, streaks = ? WHERE id = ?`;

/** The id of a node, if history or a finished run has it. */
export const findNode = (sql: Sql, name: string): number | undefined =>
  sql.value('SELECT id FROM history_nodes WHERE name = ?', [name]);

/** The id of a node, which is added if it is new. */
export const nodeId = (sql: Sql, name: string): number =>
  sql.rememberIn(
    'nodes',
    0,
    name,
    () => findNode(sql, name) ?? sql.run('INSERT INTO history_nodes (name) VALUES (?)', [name]),
  );

/** The nodes that have a state run later than this time. */
export const nodesAfter = (sql: Sql, time: Micros): ReplayedNode[] =>
  sql
    .collect<Row>(ROW, 'history_nodes n WHERE used_until > ?', [time])
    .map((row) => ({ ...row, series: withStreaks(parseRows(row.drift), row.streaks) }));

/** Notes that a node's key was deleted, unless the node has returned since. A later stamp that is yet to come is no proof. */
export function removeNode(sql: Sql, name: string, time: Micros, now: Micros): void {
  sql.run(
    `INSERT INTO history_nodes (name, used_until, removed_at) VALUES (?1, ?2, ?2)
     ON CONFLICT DO UPDATE SET removed_at = ?2, last_highstate = NULL WHERE latest <= ?2 OR latest > ?3`,
    [name, Math.round(time), now],
  );
}

export class ChangedNodes {
  readonly #sql: Sql;
  readonly #now: Micros;
  readonly #nodes = new Map<number, ChangedNode>();

  /** `now` is needed only for `place`. */
  constructor(sql: Sql, now: Micros = 0) {
    this.#sql = sql;
    this.#now = Math.round(now);
  }

  /** The node and the epoch of a state run that is being added. */
  place(run: PackedStateRun): { node: ChangedNode; epoch: number } {
    const { time, live = false, isRealHighstate } = run;
    const node = this.#changed(nodeId(this.#sql, run.node), time);
    node.usedUntil = Math.max(node.usedUntil, time);
    if (live || time > (node.removedAt ?? 0)) node.removedAt = null;
    if (!isNewest(time, live, { time: node.latest, arrived: node.latestStoredAt }, this.#now)) {
      node.added = undefined;
      if (isRealHighstate) node.lastHighstate = Math.max(node.lastHighstate ?? time, time);
      return { node, epoch: time > (node.steppedFrom ?? 0) ? node.epoch : epochAt(this.#sql, node.id, time) };
    }
    if (time < node.latest) {
      node.epoch++;
      node.steppedFrom = Math.max(node.steppedFrom ?? 0, node.latest);
      node.steppedTo = Math.min(node.steppedTo ?? time, time);
    }
    node.master = run.master;
    node.latest = time;
    node.latestStoredAt = this.#now;
    if (isRealHighstate) node.lastHighstate = time;
    return { node, epoch: node.epoch };
  }

  /** Notes that a node's state run of this time is gone. */
  removed(id: number, time: Micros): void {
    this.#changed(id, time).added = undefined;
  }

  /** Has all of a node's drift worked out again, since a state run that ended a series may not count after all. */
  reconsider(id: number): void {
    this.removed(id, 0);
  }

  /** Call it once all records are in their blocks. */
  save(listOf: ListReader): void {
    const lookups = new Lookups(this.#sql, listOf);
    inLockstep(this.#nodes.values(), (node) => this.#save(node, lookups));
  }

  *#save(node: ChangedNode, lookups: Lookups): Steps {
    const series = this.#seriesOf(node, lookups);
    const streaks = streaksOf(series);
    yield;
    saveDrift(this.#sql, node.id, node.rows, series);
    const { master, lastHighstate, usedUntil, latest, latestStoredAt, epoch, steppedFrom, steppedTo, removedAt, id } =
      node;
    this.#sql.run(UPDATE, [
      master,
      lastHighstate,
      usedUntil,
      latest,
      latestStoredAt,
      epoch,
      steppedFrom,
      steppedTo,
      removedAt,
      streaks,
      id,
    ]);
  }

  #changed(id: number, time: Micros): ChangedNode {
    let node = this.#nodes.get(id);
    if (!node) {
      const row = JSON.parse(this.#sql.value(BY_ID, [id])!) as Row;
      node = Object.assign(row, { rows: parseRows(row.drift), from: time, added: [] });
      this.#nodes.set(id, node);
    }
    node.from = Math.min(node.from, time);
    return node;
  }

  /** Nothing has to be read unless a state run came out of order. */
  #seriesOf(node: ChangedNode, lookups: Lookups): DriftSeries[] {
    const { id, from, added, usedUntil } = node;
    const saved = withStreaks(node.rows, node.streaks);
    if (!added && from <= (node.steppedFrom ?? 0))
      return replay(this.#sql, lookups, [{ ...node, series: saved }], usedUntil).get(id)!;
    const records = added ?? readRecords(this.#sql, id, from, usedUntil);
    const drift = new NodeDrift(lookups, added ? saved : seriesBefore(saved, from), () =>
      node.lastHighstate === null ? undefined : lastHighstateBefore(this.#sql, id, records),
    );
    for (const record of records) drift.add(record);
    return drift.series;
  }
}
