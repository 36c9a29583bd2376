/** Writes a finished run as rows, and deletes runs. */
import { lastRunKey, ownRows, type RunView, viewOf } from '../../progress/live-runs.ts';
import type { NodeRow, RunSummary } from '../../progress/views.ts';
import { allWork } from '../../trees/tree.ts';
import { PAST_RUN, type PastRun } from '../records/past-run.ts';
import type { Connection } from '../sql/connection.ts';
import { nodeDictionary, summaryDictionary, treeDictionary } from './dictionaries.ts';
import { addLabel, deleteUnusedLabels, labelsOf } from './labels.ts';
import { type NodeRecord, type Reduce, takeNodes } from './node-records.ts';
import { pack } from './packing.ts';
import { runIdOf } from './stored-run.ts';

/** One step deletes at most so many runs, and stops early once it has so many nodes. */
const STEP = { runs: 200, nodes: 2000 };

/** Deletes a run's rows in `run_labels`, and gives their labels. */
function deleteLabelsOf(sql: Connection, id: number): number[] {
  const run = sql.get<{ started: number; labels: string }>('SELECT started, labels FROM run_records WHERE id = ?', id)!;
  const labels = JSON.parse(run.labels) as number[];
  for (const label of labels) {
    sql.run('DELETE FROM run_labels WHERE label = ? AND started = ? AND run = ?', label, run.started, id);
  }
  return labels;
}

/** Writes a run's own row, or the columns that a late return can change, with its labels. Returns its id. */
function writeRecord(sql: Connection, run: PastRun, { summary, rows }: RunView): number {
  const { jid, traceId, startTime: started, metadata } = summary;
  const ended = summary.endTime ?? started;
  const labels = [...new Set(labelsOf(summary, rows).map((label) => addLabel(sql, label)))];
  sql.run(
    `INSERT INTO run_records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
      ON CONFLICT (jid) DO UPDATE SET labels = excluded.labels, summary = excluded.summary, tree = excluded.tree`,
    ...[jid, Buffer.from(traceId, 'hex'), summary.kind, summary.name, summary.master, summary.user],
    ...[summary.status, summary.reason, Number(summary.dry)],
    Object.keys(metadata).length > 0 ? JSON.stringify(metadata) : null,
    ...[started, ended, Math.floor(run.closedAt), JSON.stringify(labels)],
    pack(summary, summaryDictionary({ ...summary, endTime: ended })),
    pack(PAST_RUN.encode({ ...run, closedAt: 0 }), treeDictionary(summary)),
  );
  const id = runIdOf(sql, jid)!;
  for (const label of labels) sql.run('INSERT INTO run_labels VALUES (?, ?, ?)', label, started, id);
  return id;
}

function writeNodes(sql: Connection, id: number, summary: RunSummary, nodes: Iterable<[string, NodeRecord]>): void {
  for (const [node, record] of nodes) {
    const { row } = record;
    const label = addLabel(sql, ['node', node]);
    const values = [id, label, summary.startTime, row?.status ?? null, pack(record, nodeDictionary(summary, node))];
    sql.run('INSERT OR REPLACE INTO run_nodes VALUES (?, ?, ?, ?, ?)', ...values);
    if (!row || ownRows({ summary, rows: [row] }).length === 0) continue;
    sql.run(
      `INSERT INTO last_runs VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET ended = excluded.ended, run = excluded.run WHERE excluded.ended >= ended`,
      ...[lastRunKey(summary, node, row.dry), summary.endTime ?? summary.startTime, id, label],
    );
  }
}

/**
 * Adds a run, and empties its tree of nodes on the way. A run that timed out and finished later closes twice, and the
 * newer record replaces the older.
 */
export function addRun(sql: Connection, run: PastRun, reduce: Reduce): void {
  const view = viewOf(run.trace);
  const { jid } = view.summary;
  const older = runIdOf(sql, jid);
  if (older !== undefined) deleteRuns(sql, [older]);
  const nodes = takeNodes(run.trace.tree, view.rows, reduce);
  const id = writeRecord(sql, run, view);
  for (const work of allWork(run.trace.tree)) {
    if (work.jid !== jid) sql.run('INSERT OR IGNORE INTO run_jobs VALUES (?, ?)', id, work.jid);
  }
  writeNodes(sql, id, view.summary, nodes);
}

/** Rewrites what late returns of these nodes have changed in a stored run. `before` has its rows as they were. */
export function updateRun(
  sql: Connection,
  run: PastRun,
  late: { nodes: ReadonlySet<string>; before: readonly NodeRow[] },
  reduce: Reduce,
): Pick<RunView, 'summary' | 'rows'> {
  const view = viewOf(run.trace);
  const { summary } = view;
  const before = new Set(late.before.map((row) => JSON.stringify(row)));
  const changed = [...takeNodes(run.trace.tree, view.rows, reduce)].filter(
    ([node, { row }]) => late.nodes.has(node) || (row && !before.has(JSON.stringify(row))),
  );
  const labels = deleteLabelsOf(sql, runIdOf(sql, summary.jid)!);
  writeNodes(sql, writeRecord(sql, run, view), summary, changed);
  deleteUnusedLabels(sql, labels);
  return { summary, rows: view.rows };
}

/** Deletes runs with all their rows. */
function deleteRuns(sql: Connection, ids: readonly number[]): void {
  if (ids.length === 0) return;
  const nodes = 'SELECT DISTINCT label FROM run_nodes WHERE run IN (SELECT value FROM json_each(?))';
  const labels = new Set(sql.column<number>(nodes, JSON.stringify(ids)));
  for (const id of ids) {
    for (const label of deleteLabelsOf(sql, id)) labels.add(label);
    sql.run('DELETE FROM run_records WHERE id = ?', id);
  }
  deleteUnusedLabels(sql, labels);
}

/** Deletes a few of the oldest runs that meet an SQL condition, whose one parameter is `time`. Returns how many. */
export function deleteOldest(sql: Connection, condition: string, time: number): number {
  const ids: number[] = [];
  let nodes = 0;
  const oldest = `SELECT id FROM run_records WHERE ${condition} ORDER BY closed LIMIT ${STEP.runs}`;
  for (const id of sql.column<number>(oldest, time)) {
    ids.push(id);
    nodes += sql.value<number>('SELECT count(*) FROM run_nodes WHERE run = ?', id)!;
    if (nodes >= STEP.nodes) break;
  }
  deleteRuns(sql, ids);
  return ids.length;
}
