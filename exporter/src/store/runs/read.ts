/** Reads finished runs from their rows. */
import type { RunDetail } from '../../contract/findings.ts';
import { findNodeStates } from '../../history/node-states.ts';
import { findNode } from '../../history/tables/nodes.ts';
import { lastRunKey } from '../../progress/live-runs.ts';
import { nodeEvents } from '../../progress/node-events.ts';
import { nodeTimelines } from '../../progress/node-timelines.ts';
import { stepTimes, stepViews } from '../../progress/summaries.ts';
import { runTimeline } from '../../progress/timeline.ts';
import type { NodeEvent, NodeRow, RunSummary } from '../../contract/runs.ts';
import type { NodePart, NodeResult } from '../../trees/node-part.ts';
import { lacksStates, stateCount } from '../../trees/node-states.ts';
import { allSteps, allWork, minionJobs, type WorkTree } from '../../trees/tree.ts';
import type { RunRows } from '../batch.ts';
import type { PastRun } from '../records/past-run.ts';
import type { Sql } from '../../history/sql.ts';
import { type NodeRecord, putNodes } from './node-records.ts';
import { foldSchedules } from './folds.ts';
import { RUN_CLOSINGS, TRACE_BYTES, TRACE_START_BYTES } from './schema.ts';
import { type RunQuery, searchRuns } from './search.ts';
import { completedStates } from './states.ts';
import { nodeIdsOf, runIdOf, StoredRun } from './stored-run.ts';

type Listed = Omit<RunRows, 'rows'>;

const LAST_ROWS_PER_PAGE = 1000;
const END = Number.MAX_SAFE_INTEGER;
const TRACE_ID = /^[\da-f]{32}$/i;

const rowsOf = (nodes: readonly NodeRecord[]): NodeRow[] => nodes.flatMap(({ row }) => row ?? []);

/** An event of the master's about a node that is not in the tree would count for the run's own node. */
function dropEventsOfOthers(run: StoredRun, tree: WorkTree, name: string): void {
  for (const branch of [...allWork(tree), ...[...allSteps(tree)].map(({ step }) => step)]) {
    branch.events = branch.events.filter(({ node = name }) => node === name || !run.hasRowFor(node));
  }
}

/** The queries on finished runs. */
export class RunReader {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** The run that has this jid, or has a job or orchestration with this jid inside, or is the newest with this trace id. */
  find(id: string): RunSummary | undefined {
    const byTrace = (traceId: Buffer): number | undefined =>
      this.#sql.value(
        `SELECT r.id FROM run_records r CROSS JOIN history_jobs j ON j.id = r.id
         WHERE substr(r.trace_id, 1, ${TRACE_START_BYTES}) = ? AND ${TRACE_BYTES} = ? ORDER BY started DESC LIMIT 1`,
        [traceId.subarray(0, TRACE_START_BYTES), traceId],
      );
    const found =
      runIdOf(this.#sql, id) ??
      this.#sql.value<number>('SELECT max(run) FROM run_jobs WHERE jid = ?', [id]) ??
      (TRACE_ID.test(id) ? byTrace(Buffer.from(id, 'hex')) : undefined);
    return found === undefined ? undefined : this.#open(found).summary;
  }

  list(query: RunQuery): RunSummary[] {
    return searchRuns(this.#sql, query).map((id) => this.#open(id).summary);
  }

  /** One run for each schedule and hour: see `foldSchedules`. */
  listFolded(query: RunQuery): { runs: RunSummary[]; since: number } {
    const { folds, since } = foldSchedules(this.#sql, query);
    return { runs: folds.map(({ id, folded }) => ({ ...this.#open(id).summary, folded })), since };
  }

  /** About `limit` runs, in the order that they closed. A page never ends in the middle of a millisecond. */
  closedSince(from: number, limit: number): Listed[] {
    const closed = RUN_CLOSINGS.between();
    const last = this.#sql.value<number>(`SELECT r.closed FROM ${closed} LIMIT 1 OFFSET :limit - 1`, {
      from,
      to: END,
      limit,
    });
    return this.#sql.column<number>(`SELECT r.id FROM ${closed}`, { from, to: last ?? END }).map((id) => {
      const { summary, closedAt } = this.#open(id);
      return { summary, closedAt };
    });
  }

  oldestStart(): number | undefined {
    return this.#sql.value(
      `SELECT min((SELECT min(started) FROM run_records WHERE context = c.id)) FROM history_contexts c`,
    );
  }

  /** Every node that is in some run. */
  nodeNames(): string[] {
    return this.#sql.collect('name', 'history_nodes n WHERE EXISTS (SELECT 1 FROM run_nodes WHERE node = n.id)');
  }

  /** All that is stored of a run. */
  whole(jid: string): (PastRun & RunRows & Pick<StoredRun, 'order'>) | undefined {
    const run = this.#openJid(jid);
    if (!run) return undefined;
    const nodes = run.nodes();
    return { ...run.tree(nodes), summary: run.summary, order: run.order, rows: rowsOf(nodes) };
  }

  detail(jid: string): RunDetail | undefined {
    const run = this.#openJid(jid);
    if (!run) return undefined;
    const { trace, findings } = run.tree([]);
    // Only their nodes tell a step's attempts from its batches.
    if ([...allSteps(trace.tree)].some(({ step }) => minionJobs(step).length > 1)) putNodes(trace.tree, run.nodes());
    return { ...run.summary, steps: stepViews(trace.tree), findings };
  }

  /** The steps of each of these runs. No node's record is read. */
  steps(jids: string[]): ReturnType<typeof stepTimes>[] {
    return jids.map((jid) => this.#openJid(jid)).map((run) => (run ? stepTimes(run.tree([]).trace.tree) : []));
  }

  /** As one text, which crosses to another thread far more quickly than tens of thousands of objects. */
  timelineJson(jid: string): string | undefined {
    const run = this.#openJid(jid);
    if (!run) return undefined;
    const { trace, findings } = run.tree(run.nodes());
    return JSON.stringify(runTimeline({ trace, summary: run.summary }, findings));
  }

  /** As one text too, and sorted by node. */
  rowsJson(jid: string): string | undefined {
    return this.#openJid(jid)?.rowsJson();
  }

  rows(jid: string): NodeRow[] | undefined {
    const run = this.#openJid(jid);
    return run && rowsOf(run.nodes());
  }

  /** One node of a run, with all of its states. No other node's record is read. */
  node(jid: string, name: string): { node: NodeRow; events: NodeEvent[] } | undefined {
    const run = this.#openJid(jid);
    const record = run?.node(name);
    if (!run || !record?.row) return undefined;
    const { tree } = run.tree([record]).trace;
    dropEventsOfOthers(run, tree, name);
    for (const work of allWork(tree)) {
      if (work.kind === 'job') work.nodes = work.nodes.map((part) => this.withAllStates(work.jid, part));
    }
    const timeline = nodeTimelines(tree).get(name) ?? { steps: [], events: [] };
    // The status of a step that ran elsewhere on its behalf can depend on the late returns of other nodes.
    const { segments } = record.row;
    timeline.steps.forEach((step, at) => segments[at]?.step === step.name && (step.status = segments[at].status));
    return { node: record.row, events: nodeEvents(name, timeline) };
  }

  /** A page of each node's last run of each name, oldest first. `after` is the `next` of the page before. */
  lastRuns(after: number): { runs: RunRows[]; next: number | undefined } {
    const page = 'FROM last_runs WHERE run > ? AND run <= ? ORDER BY run';
    const next = this.#sql.value<number>(`SELECT run ${page} LIMIT 1 OFFSET ${LAST_ROWS_PER_PAGE}`, [after, END]);
    const runs = this.#sql.column<number>(`SELECT DISTINCT run ${page}`, [after, next ?? END]).map((id) => {
      const run = this.#open(id);
      const nodes = this.#sql.collect<number>('node', 'last_runs WHERE run = ?', [id]);
      return { summary: run.summary, closedAt: run.closedAt, order: run.order, rows: rowsOf(run.nodes(nodes)) };
    });
    return { runs, next };
  }

  /** Among the runs that `query` lists, each node's newest of each name. */
  lastRunsAmong(query: RunQuery): RunRows[] {
    const seenByName = new Map<string, Set<number>>();
    const runs = searchRuns(this.#sql, query).map((id) => this.#open(id));
    return runs
      .sort((a, b) => b.order - a.order)
      .flatMap((run) => {
        const { summary, closedAt, order } = run;
        const name = lastRunKey(summary, '');
        const seen = seenByName.get(name) ?? seenByName.set(name, new Set()).get(name)!;
        const own = summary.node === null ? nodeIdsOf(this.#sql, run.id) : [findNode(this.#sql, summary.node) ?? -1];
        const unseen = own.filter((node) => !seen.has(node));
        if (unseen.length === 0) return [];
        const rows = rowsOf(run.nodes(unseen));
        // A step in test mode does not hide the node's last real run.
        if (rows.every(({ dry }) => dry === summary.dry)) for (const node of unseen) seen.add(node);
        return { summary, closedAt, order, rows };
      });
  }

  #open(id: number): StoredRun {
    return new StoredRun(this.#sql, id);
  }

  #openJid(jid: string): StoredRun | undefined {
    const id = runIdOf(this.#sql, jid);
    return id === undefined ? undefined : this.#open(id);
  }

  /** A node's part in a job, with the states that only history has. */
  withAllStates(jid: string, part: NodePart): NodePart {
    const result: Partial<NodeResult> = part.late ?? part;
    if (!lacksStates(part)) return part;
    const remembered = findNodeStates(this.#sql, jid, part.node)?.states ?? [];
    // Of a run from format 1, history has only the states that the run kept.
    if (remembered.length <= stateCount(result)) return part;
    const states = completedStates(result, part.start, remembered);
    return part.late ? { ...part, late: { ...part.late, states } } : { ...part, states };
  }
}
