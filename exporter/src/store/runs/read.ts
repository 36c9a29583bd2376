/** Reads finished runs from their rows. */
import type { RunDetail } from '../../findings/views.ts';
import type { HistoryReader } from '../../history/reader.ts';
import { lastRunKey, ownRows } from '../../progress/live-runs.ts';
import { nodeEvents } from '../../progress/node-events.ts';
import { nodeTimelines } from '../../progress/node-timelines.ts';
import { stepViews } from '../../progress/summaries.ts';
import type { NodeEvent, NodeRow, RunSummary } from '../../progress/views.ts';
import type { NodePart, NodeResult } from '../../trees/node-part.ts';
import { allSteps, allWork, type WorkTree } from '../../trees/tree.ts';
import type { RunRows } from '../batch.ts';
import { PAST_RUN, type PastRun } from '../format-1/history.ts';
import { bytesOf, type Connection } from '../sql/connection.ts';
import { findLabel } from './labels.ts';
import { type NodeRecord, putNodes } from './node-records.ts';
import { type Packer, runPacker, summaryPacker } from './packing.ts';
import { type RunQuery, searchRuns } from './search.ts';
import { allStates } from './states.ts';

type Listed = Omit<RunRows, 'rows'>;

interface Opened extends Listed {
  id: number;
  /** Unpacks its tree and its nodes. */
  unpack<T>(this: void, packed: ArrayBuffer | Uint8Array): T;
}

const LAST_ROWS_PER_PAGE = 1000;
const END = Number.MAX_SAFE_INTEGER;
const TRACE_ID = /^[\da-f]{32}$/i;

/** The queries on finished runs. */
export class RunReader {
  readonly #sql: Connection;
  readonly #history: HistoryReader;

  constructor(sql: Connection, history: HistoryReader) {
    this.#sql = sql;
    this.#history = history;
  }

  /** The run that has this jid, or has a job or orchestration with this jid inside, or is the newest with this trace id. */
  find(id: string): RunSummary | undefined {
    const byTrace = (traceId: Buffer): number | undefined =>
      this.#sql.value(
        'SELECT id FROM run_records WHERE substr(trace_id, 1, 4) = ? AND trace_id = ? ORDER BY started DESC LIMIT 1',
        ...[traceId.subarray(0, 4), traceId],
      );
    const found =
      this.#idOf(id) ??
      this.#sql.value<number>('SELECT max(run) FROM run_jobs WHERE jid = ?', id) ??
      (TRACE_ID.test(id) ? byTrace(Buffer.from(id, 'hex')) : undefined);
    return found === undefined ? undefined : this.#open(found).summary;
  }

  list(query: RunQuery): RunSummary[] {
    return searchRuns(this.#sql, query).map((id) => this.#open(id).summary);
  }

  /** About `limit` runs, in the order that they closed. A page never ends in the middle of a millisecond. */
  closedSince(from: number, limit: number): Listed[] {
    const closed = 'FROM run_records WHERE closed BETWEEN ? AND ? ORDER BY closed';
    const last = this.#sql.value<number>(`SELECT closed ${closed} LIMIT 1 OFFSET ?`, from, END, limit - 1);
    return this.#sql.column<number>(`SELECT id ${closed}, id`, from, last ?? END).map((id) => {
      const { summary, closedAt } = this.#open(id);
      return { summary, closedAt };
    });
  }

  oldestStart(): number | undefined {
    return this.#sql.value(
      `SELECT min((SELECT min(started) FROM run_labels WHERE label = labels.id)) FROM labels WHERE kind = 'kind'`,
    );
  }

  /** Every node that is in some run. */
  nodeNames(): string[] {
    // As JSON it is quicker, and libsql does not cut a name at a NUL.
    return JSON.parse(this.#sql.value(`SELECT json_group_array(name) FROM labels WHERE kind = 'node'`)!) as string[];
  }

  /** All that is stored of a run. */
  whole(jid: string): (PastRun & RunRows) | undefined {
    const run = this.#openJid(jid);
    if (!run) return undefined;
    const nodes = this.#nodes(run);
    return { ...this.#tree(run, nodes), summary: run.summary, rows: nodes.flatMap(({ row }) => row ?? []) };
  }

  detail(jid: string): RunDetail | undefined {
    const run = this.whole(jid);
    return run && { ...run.summary, steps: stepViews(run.trace.tree), findings: run.findings };
  }

  rows(jid: string): NodeRow[] | undefined {
    const run = this.#openJid(jid);
    return run && this.#nodes(run).flatMap(({ row }) => row ?? []);
  }

  /** One node of a run, with all of its states. No other node's record is read. */
  node(jid: string, name: string): { node: NodeRow; events: NodeEvent[] } | undefined {
    const run = this.#openJid(jid);
    const record = run && this.#node(run, findLabel(this.#sql, ['node', name]));
    if (!run || !record?.row) return undefined;
    const { tree } = this.#tree(run, [record]).trace;
    this.#dropEventsOfOthers(run, tree, name);
    for (const work of allWork(tree)) {
      if (work.kind === 'job') work.nodes = work.nodes.map((part) => this.#withAllStates(work.jid, part));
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
    const next = this.#sql.value<number>(`SELECT run ${page} LIMIT 1 OFFSET ${LAST_ROWS_PER_PAGE}`, after, END);
    const runs = this.#sql.column<number>(`SELECT DISTINCT run ${page}`, after, next ?? END).map((id) => {
      const run = this.#open(id);
      const labels = this.#sql.column<number>('SELECT label FROM last_runs WHERE run = ?', id);
      return { summary: run.summary, closedAt: run.closedAt, rows: labels.map((node) => this.#node(run, node)!.row!) };
    });
    return { runs, next };
  }

  /** Among the runs that `query` lists, each node's newest of each name. */
  lastRunsAmong(query: RunQuery): RunRows[] {
    const seen = new Set<string>();
    return searchRuns(this.#sql, query).flatMap((id) => {
      const run = this.#open(id);
      const { summary, closedAt } = run;
      const keyOf = (label: number): string => `${lastRunKey(summary, '')}${label}`;
      const labels = this.#sql.column<number>('SELECT label FROM run_nodes WHERE run = ? AND status IS NOT NULL', id);
      const rows: NodeRow[] = [];
      for (const label of labels.filter((each) => !seen.has(keyOf(each)))) {
        const row = this.#node(run, label)!.row!;
        if (ownRows({ summary, rows: [row] }).length === 0) continue;
        seen.add(keyOf(label));
        rows.push(row);
      }
      return rows.length > 0 ? { summary, closedAt, rows } : [];
    });
  }

  #idOf(jid: string): number | undefined {
    return this.#sql.value('SELECT id FROM run_records WHERE jid = ?', jid);
  }

  #openJid(jid: string): Opened | undefined {
    const id = this.#idOf(jid);
    return id === undefined ? undefined : this.#open(id);
  }

  #open(id: number): Opened {
    const row = this.#sql.get<Record<'trace_id' | 'summary', Buffer> & Record<'started' | 'ended' | 'closed', number>>(
      'SELECT trace_id, started, ended, closed, summary FROM run_records WHERE id = ?',
      id,
    )!;
    const traceId = bytesOf(row.trace_id).toString('hex');
    const summary = summaryPacker(traceId, row.started, row.ended).unpack<RunSummary>(row.summary);
    let packer: Packer | undefined;
    return {
      id,
      summary,
      closedAt: row.closed,
      unpack: <T>(packed: ArrayBuffer | Uint8Array) => (packer ??= runPacker(summary)).unpack<T>(packed),
    };
  }

  #tree({ id, closedAt, unpack }: Opened, nodes: NodeRecord[]): PastRun {
    const run = PAST_RUN.decode(unpack(this.#sql.value<Buffer>('SELECT tree FROM run_records WHERE id = ?', id)!));
    putNodes(run.trace.tree, nodes);
    return { ...run, closedAt };
  }

  #nodes({ id, unpack }: Opened): NodeRecord[] {
    return this.#sql.column<ArrayBuffer>('SELECT record FROM run_nodes WHERE run = ?', id).map(unpack<NodeRecord>);
  }

  #node({ id, unpack }: Opened, label: number | undefined): NodeRecord | undefined {
    const packed = this.#sql.value<Buffer>(
      'SELECT record FROM run_nodes WHERE run = ? AND label = ?',
      id,
      label ?? null,
    );
    return packed && unpack(packed);
  }

  /** The master's events about a node that is not in the tree count for the run's own node. The others are, though. */
  #dropEventsOfOthers({ id }: Opened, tree: WorkTree, name: string): void {
    const hasRow = 'SELECT status FROM run_nodes WHERE run = ? AND label = ?';
    const isOther = (node: string | undefined): boolean =>
      node !== undefined &&
      node !== name &&
      this.#sql.value(hasRow, id, findLabel(this.#sql, ['node', node]) ?? null) !== undefined;
    for (const branch of [...allWork(tree), ...[...allSteps(tree)].map(({ step }) => step)]) {
      branch.events = branch.events.filter(({ node }) => !isOther(node));
    }
  }

  #withAllStates(jid: string, part: NodePart): NodePart {
    const result: Partial<NodeResult> = part.late ?? part;
    if ((result.states?.length ?? 0) >= (result.counts?.total ?? 0)) return part;
    const remembered = this.#history.nodeStates(jid, part.node)?.states ?? [];
    // Of a run from format 1, history has only the states that the run kept.
    if (remembered.length <= (result.states?.length ?? 0)) return part;
    const states = allStates(result, part.start, remembered);
    return part.late ? { ...part, late: { ...part.late, states } } : { ...part, states };
  }
}
