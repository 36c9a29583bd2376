/** A finished run as the values of its rows. They are made in slices, so that no thread holds a large run's JSON whole. */
import type { Findings } from '../../contract/findings.ts';
import { isBadStatus, resultOf } from '../../contract/outcomes.ts';
import type { NodeRow, RunSummary, Status } from '../../contract/runs.ts';
import { type ContextValues, filteredMetadata } from '../../history/tables/contexts.ts';
import { lastRunKey, ownRows, type RunView } from '../../progress/live-runs.ts';
import { type JobInRun, jobsInRun } from '../../trees/state-run.ts';
import { allWork } from '../../trees/tree.ts';
import { PAST_RUN } from '../records/past-run.ts';
import { encodeParts, nodesOf, type Reduce, withoutNodes } from './node-records.ts';
import { pack } from './packing.ts';
import type { JobAttempt } from '../../history/problems/attempts.ts';
import { attemptOf } from '../../progress/run-problems.ts';

/** About how much JSON is compressed together, and so is read for one node. */
const GROUP_CHARS = 48_000;
/** A run with more JSON than this is too unusual to share a template. */
const MAX_TEMPLATE_CHARS = 10_000;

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
  /** A job on one node is the JSON of its summary, tree and node, for `templates.ts`. */
  records:
    { json: string; node: NonNullable<NodeColumns> } | { summary: Uint8Array; tree: Uint8Array; groups: PackedNodes[] };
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

function columnsOf(run: RunSummary, row: NodeRow | undefined, own: ReadonlySet<NodeRow>): NodeColumns {
  return row ? [row.node, resultOf(row), own.has(row) ? lastRunKey(run, row.node, row.dry) : null] : null;
}

/** Yields how many characters of JSON each step has packed. */
export function* packInSteps(
  { trace, summary, rows, findings, closedAt, order }: FinishedRun,
  reduce: Reduce,
): Generator<number, PackedRun> {
  const own = new Set(ownRows({ summary, rows }).map(({ row }) => row));
  const groups: PackedNodes[] = [];
  let group = { nodes: [] as NodeColumns[], texts: [] as string[], chars: 0 };
  const packGroup = (): void =>
    void groups.push({ nodes: group.nodes, data: pack(group.texts.join('\n'), { level: 1 }) });
  for (const node of nodesOf(trace.tree, rows)) {
    const [row, parts] = [JSON.stringify(node.row ?? null), JSON.stringify(encodeParts(node, reduce))];
    group.nodes.push(columnsOf(summary, node.row, own));
    group.texts.push(row, parts);
    if ((group.chars += row.length + parts.length) < GROUP_CHARS) continue;
    packGroup();
    yield group.chars;
    group = { nodes: [], texts: [], chars: 0 };
  }

  const { jid, traceId, reason, startTime: started } = summary;
  const ended = summary.endTime ?? started;
  order ??= Math.min(ended, closedAt);
  const head = JSON.stringify({ ...summary, order });
  const bare = { trace: { ...trace, tree: withoutNodes(trace.tree) }, findings, closedAt: 0 };
  const tree = JSON.stringify(PAST_RUN.encode(bare));
  yield tree.length;
  const inside = allWork(trace.tree)
    .map((work) => work.jid)
    .filter((other) => other !== jid);
  const chars = group.chars + tree.length;
  const isLone = summary.kind === 'job' && inside.length + groups.length === 0 && group.nodes.length === 1;
  const node = isLone && chars + head.length < MAX_TEMPLATE_CHARS ? group.nodes[0] : undefined;
  if (!node && group.nodes.length > 0) packGroup();
  const [context, metadata] = [contextOf(summary, rows), JSON.stringify(summary.metadata)];
  const packed: PackedRun = {
    jid,
    traceId,
    reason,
    started,
    lasted: ended - started,
    closedAt: Math.floor(closedAt),
    order,
    nodes: rows.length,
    failedNodes: rows.filter(({ status }) => isBadStatus(status)).length,
    context,
    metadata: metadata === context[2] ? null : metadata,
    inside,
    // A scheduled job has been a run of its own from the start.
    stateJobs: isLone && trace.tree.kind === 'job' && trace.tree.origin === 'schedule' ? [] : jobsInRun(trace),
    records: node
      ? { json: ['[', head, ',', tree, ',{"row":', group.texts[0], ',"parts":', group.texts[1], '}]'].join(''), node }
      : { summary: pack(head), tree: pack(tree, { dictionary: head }), groups },
  };
  const attempt = attemptOf(trace);
  if (attempt) {
    const job = { jid, run: jid, traceId, orchestrations: [summary.name], steps: [], user: summary.user ?? undefined };
    const imported = Date.now() - closedAt > IMPORTED_AFTER_MILLIS;
    packed.attempt = { ...attempt, job: { ...job, metadata: summary.metadata }, master: summary.master, imported };
  }
  yield group.chars;
  return packed;
}

/** As `packInSteps`, at once. */
export function packRun(...what: Parameters<typeof packInSteps>): PackedRun {
  for (const steps = packInSteps(...what); ;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
