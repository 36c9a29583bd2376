/** Works drift out again from the records, for state runs that came out of order and for a time in the past. */
import type { Micros } from '../../salt/clock.ts';
import { DAY, RECORD, recordOf, recordsByHour } from '../tables/blocks.ts';
import { checkDeadline } from '../../contract/queries.ts';
import type { StateRunRecord } from '../tables/records.ts';
import { onDaysBetween } from '../tables/schema.ts';
import type { Sql } from '../sql.ts';
import { oldestTime } from '../tables/state-runs.ts';
import type { Lookups } from './lookups.ts';
import { NodeDrift, type DriftSeries, seriesBefore } from './series.ts';

/** For more nodes than this, reading all blocks once is quicker than reading each node's records. */
const MAX_NODES_READ_ALONE = 25;
/** So many of a node's last highstates are searched for one that is whole. */
const HIGHSTATES_SEARCHED = 8;

/** A node, as far as a replay needs it. Between the two times, the stamps of its state runs are not in their order. */
export interface ReplayedNode {
  id: number;
  series: readonly DriftSeries[];
  steppedFrom: Micros | null;
  steppedTo: Micros | null;
}

const OF_NODE = `history_state_runs sr INDEXED BY history_state_runs_by_day`;
const BETWEEN = `${onDaysBetween('sr', ':from', ':to')} AND sr.node = :node AND sr.time BETWEEN :from AND :to`;
const RECORDS = `SELECT ${RECORD} AS record FROM ${OF_NODE} WHERE ${BETWEEN} ORDER BY epoch, time, id`;
const LAST_HIGHSTATES = `SELECT ${RECORD} AS record FROM (
  SELECT sr.* FROM ${OF_NODE} CROSS JOIN history_jobs j ON j.id = sr.job CROSS JOIN history_contexts c ON c.id = j.context
  WHERE ${BETWEEN} AND c.call = 'highstate' AND NOT sr.partial AND sr.id NOT IN (SELECT value FROM json_each(:later))
  ORDER BY sr.time / ${DAY} DESC, sr.time DESC LIMIT ${HIGHSTATES_SEARCHED}) sr`;

const recordsOf = (sql: Sql, rows: { record: ArrayBuffer }[]): StateRunRecord[] =>
  rows.map(({ record }) => recordOf(sql, record));

/** A node's records between two times, in the order that they happened. */
export const readRecords = (sql: Sql, node: number, from: Micros, to: Micros): StateRunRecord[] =>
  recordsOf(sql, sql.all(RECORDS, { node, from, to }));

/** The last of a node's epochs that had begun by this time. */
export const epochAt = (sql: Sql, node: number, to: Micros): number =>
  sql.get<{ epoch: number | null }>(`SELECT max(epoch) AS epoch FROM ${OF_NODE} WHERE ${BETWEEN}`, {
    node,
    from: 0,
    to,
  })!.epoch ?? 0;

/** The list of a node's last whole highstate before some of its records. */
export function lastHighstateBefore(sql: Sql, node: number, records: readonly StateRunRecord[]): number | undefined {
  const later = JSON.stringify(records.map(({ id }) => id));
  const found = recordsOf(sql, sql.all(LAST_HIGHSTATES, { node, from: 0, to: records[0]!.time, later }));
  return found.find(({ wholeHighstate }) => wholeHighstate)?.list;
}

/** Gives each node's records up to a time in the order that they happened, reading all blocks once. */
function scan(
  sql: Sql,
  nodes: readonly ReplayedNode[],
  to: Micros,
  deadline: number,
  add: (record: StateRunRecord) => void,
): void {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const held = new Map<ReplayedNode, StateRunRecord[]>();
  const release = (node: ReplayedNode): void => {
    const records = held.get(node)!;
    const epochs = new Map(
      sql.collect<[number, number]>(
        'json_array(id, epoch)',
        'history_state_runs WHERE id IN (SELECT value FROM json_each(?))',
        [JSON.stringify(records.map(({ id }) => id))],
      ),
    );
    records.sort((a, b) => epochs.get(a.id)! - epochs.get(b.id)!).forEach(add);
    held.delete(node);
  };
  for (const { records } of recordsByHour(sql, { from: 0, to }, ({ node }) => byId.has(node))) {
    checkDeadline(deadline, '"node"');
    for (const record of records) {
      const node = byId.get(record.node)!;
      if (node.steppedFrom !== null && record.time >= node.steppedTo! && record.time <= node.steppedFrom) {
        if (!held.get(node)?.push(record)) held.set(node, [record]);
        continue;
      }
      if (held.has(node)) release(node);
      add(record);
    }
  }
  for (const node of held.keys()) release(node);
}

/** The series that nodes had at a time, by their ids. Their saved series say only what began before the oldest record. */
export function replay(
  sql: Sql,
  lookups: Lookups,
  nodes: readonly ReplayedNode[],
  to: Micros,
  deadline = Infinity,
): Map<number, DriftSeries[]> {
  const from = oldestTime(sql) ?? 0;
  // No state run has this id, which marks a series that has not had a result yet.
  const begun = ({ series }: ReplayedNode): DriftSeries[] =>
    seriesBefore(series, from).map((each) => ({ ...each, stateRun: 0 }));
  const drift = new Map(nodes.map((node) => [node.id, new NodeDrift(lookups, begun(node))]));
  const add = (record: StateRunRecord): void => drift.get(record.node)!.add(record);
  if (nodes.length > MAX_NODES_READ_ALONE) scan(sql, nodes, to, deadline, add);
  else for (const { id } of nodes) readRecords(sql, id, from, to).forEach(add);
  return new Map([...drift].map(([id, { series }]) => [id, series.filter(({ stateRun }) => stateRun !== 0)]));
}
