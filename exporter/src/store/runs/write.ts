/** Writes a finished run as rows, and deletes runs. */
import type { RunSummary } from '../../contract/runs.ts';
import { Insert, type Sql, type Value } from '../../history/sql.ts';
import { ANY_TIME } from '../../history/tables/closings.ts';
import { contextId } from '../../history/tables/contexts.ts';
import { hasTraceId, isFirst, jobId, removeJobIfEmpty } from '../../history/tables/jobs.ts';
import { nodeId } from '../../history/tables/nodes.ts';
import { inLockstep, type Steps } from '../../lockstep.ts';
import type { NodeColumns, PackedRun } from './packed-run.ts';
import { RUN_CLOSINGS, TRACE_START_BYTES } from './schema.ts';
import { nodeIdsOf, runIdOf } from './stored-run.ts';
import { deleteUnusedTexts, packValues, textId } from './templates.ts';
import { addAttempts } from '../../history/problems/attempts.ts';

/** One step deletes at most so many runs, and stops early once it has so many nodes. */
const STEP = { runs: 200, nodes: 2000 };
const IN_LIST = 'IN (SELECT value FROM json_each(?))';
const IS_OF_KIND = `(:kind IS NULL OR (SELECT run ->> 'kind' FROM history_contexts WHERE id = r.context) = :kind)`;

const RUNS = new Insert(
  'INSERT OR FAIL INTO run_records',
  [],
  [
    'id',
    'context',
    'trace_id',
    'started',
    'lasted',
    'closed',
    'nodes',
    'failed_nodes',
    'reason',
    'metadata',
    'node',
    'template',
    'summary',
    'tree',
  ],
);
const RUN_NODES = new Insert('INSERT OR IGNORE INTO run_nodes', [], ['node', 'started', 'run', 'result']);
const LAST_RUNS = new Insert(
  'INSERT OR FAIL INTO last_runs',
  [],
  ['key', 'ended', 'run', 'node'],
  'ON CONFLICT DO UPDATE SET ended = excluded.ended, run = excluded.run WHERE excluded.ended >= ended',
);

/** `ids` are those of these nodes. */
function* indexNodes(
  sql: Sql,
  id: number,
  run: PackedRun,
  nodes: readonly NodeColumns[],
  ids: readonly number[],
): Steps {
  yield;
  nodes.forEach((node, at) => node?.[2] && sql.add(LAST_RUNS, [node[2], run.order, id, ids[at]!]));
  yield;
  nodes.forEach(
    (node, at) => node && sql.add(RUN_NODES, [ids[at]!, run.started, id, node[1] === 'success' ? null : node[1]]),
  );
}

/** Adds runs, or replaces them: one that timed out and finished later closes twice, and a late return changes one. */
export function addRuns(sql: Sql, runs: readonly PackedRun[]): void {
  const added: number[] = [];
  inLockstep(
    runs,
    (run) => addRun(sql, run, added),
    ({ jid }) => [jid],
  );
  RUN_CLOSINGS.add(sql, added);
}

function* addRun(sql: Sql, run: PackedRun, added: number[]): Steps {
  const { jid, traceId, started, closedAt, reason, records } = run;
  const older = isFirst(sql, jid, 'run') ? undefined : runIdOf(sql, jid);
  if (older !== undefined) deleteRuns(sql, [older]);
  yield;
  if (run.attempt) addAttempts(sql, [run.attempt], closedAt * 1000);
  const id = jobId(sql, jid);
  added.push(id);
  const insert = (why: Value, node: Value, template: Value, summary: Value, tree: Value): void => {
    const context = contextId(sql, run.context);
    const { lasted, nodes, failedNodes, metadata } = run;
    const trace = Buffer.from(traceId, 'hex');
    sql.add(RUNS, [
      id,
      context,
      hasTraceId(sql, jid, trace) ? trace.subarray(0, TRACE_START_BYTES) : trace,
      started,
      lasted,
      closedAt,
      nodes,
      failedNodes,
      why,
      metadata,
      node,
      template,
      summary,
      tree,
    ]);
  };
  if ('template' in records) {
    const name = records.node[0];
    const node = nodeId(sql, name);
    const idOf = (text: string): number => textId(sql, text, closedAt);
    const template = idOf(records.template.text);
    const values = packValues(records, started, idOf);
    yield;
    insert(reason === null ? null : idOf(reason), node, template, values, null);
    return yield* indexNodes(sql, id, run, [records.node], [node]);
  }
  insert(reason, null, null, records.summary, records.tree);
  for (const inner of run.inside) sql.run('INSERT OR IGNORE INTO run_jobs VALUES (?, ?)', [id, inner]);
  for (const { nodes, data } of records.groups) {
    const ids = nodes.map((node) => (node ? nodeId(sql, node[0]) : 0));
    sql.run('INSERT INTO run_node_groups VALUES (NULL, ?, ?, ?)', [id, JSON.stringify(ids), data]);
    yield* indexNodes(sql, id, run, nodes, ids);
  }
}

/** Deletes runs with all their rows, and the jobs, contexts and nodes that only they had. */
function deleteRuns(sql: Sql, ids: readonly number[]): void {
  const [contexts, nodes] = [new Set<number>(), new Set<number>()];
  sql.forget();
  for (const id of ids) {
    const run = sql.get<{ context: number; started: number }>('SELECT context, started FROM run_records WHERE id = ?', [
      id,
    ])!;
    const own = nodeIdsOf(sql, id);
    sql.run(`DELETE FROM run_nodes WHERE node ${IN_LIST} AND started = ? AND run = ?`, [
      JSON.stringify(own),
      run.started,
      id,
    ]);
    sql.run('DELETE FROM run_records WHERE id = ?', [id]);
    removeJobIfEmpty(sql, id);
    contexts.add(run.context);
    for (const node of own) nodes.add(node);
  }
  sql.run(
    `DELETE FROM history_contexts WHERE id ${IN_LIST} AND NOT EXISTS (SELECT 1 FROM run_records WHERE context = history_contexts.id)`,
    [JSON.stringify([...contexts])],
  );
  sql.run(`DELETE FROM history_nodes WHERE id ${IN_LIST} AND used_until = 0`, [JSON.stringify([...nodes])]);
}

/** Deletes a few of the oldest runs that had closed by this time, of any kind or of one. Returns how many. */
export function deleteOldest(sql: Sql, time: number, kind?: RunSummary['kind']): number {
  const oldest = sql.all<{ id: number; nodes: number }>(
    `SELECT r.id, nodes FROM ${RUN_CLOSINGS.between(IS_OF_KIND)} LIMIT ${STEP.runs}`,
    { ...ANY_TIME, to: time, kind },
  );
  const ids: number[] = [];
  let nodes = 0;
  for (const run of oldest) {
    ids.push(run.id);
    if ((nodes += run.nodes) >= STEP.nodes) break;
  }
  if (ids.length === 0) return 0;
  deleteRuns(sql, ids);
  deleteUnusedTexts(sql);
  return ids.length;
}
