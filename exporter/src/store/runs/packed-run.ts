/** A finished run as the values of its rows. They are made in slices, so that no thread holds a large run's JSON whole. */
import type { Findings } from '../../contract/findings.ts';
import { isBadStatus, resultOf } from '../../contract/outcomes.ts';
import type { NodeRow, RunSummary, Status } from '../../contract/runs.ts';
import { type ContextValues, filteredMetadata } from '../../history/tables/contexts.ts';
import { atOnce } from '../../lockstep.ts';
import { isOwnRow, lastRunKey } from '../../progress/latest-runs.ts';
import type { RunView } from '../../progress/live-runs.ts';
import { type JobInRun, jobsInRun } from '../../trees/state-run.ts';
import { allWork } from '../../trees/tree.ts';
import { PAST_RUN } from '../records/past-run.ts';
import { encodeParts, nodesOf, type Reduce, withoutNodes } from './node-records.ts';
import { pack } from './packing.ts';
import { toTemplate } from './template-shapes.ts';
import type { Templated } from './templates.ts';
import type { JobAttempt } from '../../history/problems/attempts.ts';
import { attemptOf } from '../../progress/run-problems.ts';

/** About how much JSON is compressed together, and so is read for one node. */
const GROUP_CHARS = 48_000;

/** A run of an import or a migration counts as closed when it ended, and any other as closed now. */
const IMPORTED_AFTER_MILLIS = 60_000;

/** What `run_nodes` and `last_runs` need. It is null for a node that only answered a probe. */
export type NodeColumns = [name: string, result: Status, lastRunKey: string | null] | null;

/** The records of some nodes. */
export interface PackedNodes {
  nodes: NodeColumns[];
  data: Uint8Array;
}

export interface PackedRun extends Pick<RunSummary, 'jid' | 'traceId' | 'reason'> {
  /** In milliseconds. */
  started: number;
  lasted: number;
  closedAt: number;
  /** See `RunView`. */
  order: number;
  nodes: number;
  failedNodes: number;
  context: ContextValues;
  /** JSON, unless it is that of its context. */
  metadata: string | null;
  /** The jids of the jobs and orchestrations inside it. */
  inside: string[];
  stateJobs: JobInRun[];
  /** Of a real orchestration. */
  attempt?: JobAttempt;
  records: LoneRecords | GroupedRecords;
}

/** The summary, tree and node of a job on one node. */
interface LoneRecords extends Templated {
  node: NonNullable<NodeColumns>;
}

interface GroupedRecords {
  summary: Uint8Array;
  tree: Uint8Array;
  groups: PackedNodes[];
}

/** A run that has closed. */
export interface FinishedRun extends RunView {
  findings: Findings;
  closedAt: number;
}

function contextOf(run: RunSummary, rows: readonly NodeRow[]): ContextValues {
  const { kind, status, dry, name } = run;
  // A nested orchestration counts for any node, unless its pillar names one.
  const nested = [...new Map(run.nested.map(({ name, node }) => [`${name}\0${node}`, [name, node]])).values()];
  const more = { kind, status, dry, nested, nodeResults: [...new Set(rows.map(resultOf))].sort() };
  return [
    run.user,
    JSON.stringify([name]),
    filteredMetadata(run.metadata),
    run.master,
    name,
    run.saltenv ?? null,
    0,
    JSON.stringify(more),
  ];
}

const columnsOf = (run: RunSummary, row: NodeRow | undefined): NodeColumns =>
  row ? [row.node, resultOf(row), isOwnRow(run, row) ? lastRunKey(run, row.node, row.dry) : null] : null;

/** The tree without its nodes, and the findings. */
const treeRecord = ({ trace: { root, traceId, tree }, findings }: FinishedRun): unknown =>
  PAST_RUN.encode({ trace: { root, traceId, tree: withoutNodes(tree) }, findings, closedAt: 0 });

function loneRecords(run: FinishedRun, head: object, reduce: Reduce): LoneRecords | undefined {
  const { trace, summary, rows } = run;
  const { tree } = trace;
  if (tree.kind !== 'job' || tree.children.length > 0 || tree.nodes.length !== 1 || rows.length !== 1) return undefined;
  const row = rows[0]!;
  const parts = encodeParts({ name: row.node, parts: [[0, 0, tree.nodes[0]!, tree]] }, reduce);
  const columns = { jid: summary.jid, traceId: summary.traceId, node: row.node, started: summary.startTime };
  const templated = toTemplate([head, treeRecord(run), { row, parts }], columns);
  return templated && { template: templated.template, values: templated.values, node: columnsOf(summary, row)! };
}

function* groupedRecords(run: FinishedRun, head: object, reduce: Reduce): Generator<number, GroupedRecords> {
  const groups: PackedNodes[] = [];
  let group = { nodes: [] as NodeColumns[], texts: [] as string[], chars: 0 };
  const nodes = nodesOf(run.trace.tree, run.rows);
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at]!;
    const row = JSON.stringify(node.row ?? null);
    const parts = JSON.stringify(encodeParts(node, reduce));
    group.nodes.push(columnsOf(run.summary, node.row));
    group.texts.push(row, parts);
    if ((group.chars += row.length + parts.length) < GROUP_CHARS && at < nodes.length - 1) continue;
    groups.push({ nodes: group.nodes, data: pack(group.texts.join('\n'), { level: 1 }) });
    yield group.chars;
    group = { nodes: [], texts: [], chars: 0 };
  }
  const summary = JSON.stringify(head);
  const tree = JSON.stringify(treeRecord(run));
  yield tree.length;
  return { summary: pack(summary), tree: pack(tree, { dictionary: summary }), groups };
}

function withRecords(
  { trace, summary, rows, closedAt }: FinishedRun,
  order: number,
  records: PackedRun['records'],
): PackedRun {
  const { jid, traceId, reason, startTime: started } = summary;
  const context = contextOf(summary, rows);
  const metadata = JSON.stringify(summary.metadata);
  const isLone = 'template' in records;
  const packed: PackedRun = {
    jid,
    traceId,
    reason,
    started,
    lasted: (summary.endTime ?? started) - started,
    closedAt: Math.floor(closedAt),
    order,
    nodes: rows.length,
    failedNodes: rows.filter(({ status }) => isBadStatus(status)).length,
    context,
    metadata: metadata === context[2] ? null : metadata,
    inside: isLone ? [] : allWork(trace.tree).flatMap((work) => (work.jid === jid ? [] : work.jid)),
    // A scheduled job has been a run of its own from the start.
    stateJobs: isLone && trace.tree.kind === 'job' && trace.tree.origin === 'schedule' ? [] : jobsInRun(trace),
    records,
  };
  const attempt = attemptOf(trace);
  if (attempt) {
    const job = { jid, run: jid, traceId, orchestrations: [summary.name], steps: [], user: summary.user ?? undefined };
    const imported = Date.now() - closedAt > IMPORTED_AFTER_MILLIS;
    packed.attempt = { ...attempt, job: { ...job, metadata: summary.metadata }, master: summary.master, imported };
  }
  return packed;
}

/** Yields about how many characters of JSON each step has packed. */
export function* packInSteps(run: FinishedRun, reduce: Reduce): Generator<number, PackedRun> {
  const { summary } = run;
  const order = run.order ?? Math.min(summary.endTime ?? summary.startTime, run.closedAt);
  const head = { ...summary, order };
  const lone = loneRecords(run, head, reduce);
  if (lone) yield lone.template.text.length;
  return withRecords(run, order, lone ?? (yield* groupedRecords(run, head, reduce)));
}

/** As `packInSteps`, at once. */
export const packRun = (...what: Parameters<typeof packInSteps>): PackedRun => atOnce(packInSteps(...what));
