/** Decides which is a node's last run of each name, and which of those gives its status. Last is the last to end. */
import { LRUCache } from 'lru-cache';
import { isBadStatus, needsRerun } from '../contract/outcomes.ts';
import type { NodeRow, RunSummary } from '../contract/runs.ts';

/** A node's row with the run that it is in. */
export interface NodeInRun {
  row: NodeRow;
  run: RunSummary;
  /** See `RunView`. */
  order: number;
}

/** A run with its nodes' rows. */
interface RunWithRows {
  summary: RunSummary;
  rows: NodeRow[];
  order?: number;
}

const MAX_LAST_ROWS = 100_000;

/** A run whose pillar names a node counts only for that node, and not for others that its steps target. */
export const isOwnRow = (run: RunSummary, row: NodeRow): boolean => run.node === null || row.node === run.node;

export function ownRows({ rows, summary: run, order = run.endTime ?? run.startTime }: RunWithRows): NodeInRun[] {
  return rows.filter((row) => isOwnRow(run, row)).map((row) => ({ row, run, order }));
}

/** The key of a node's last run of one orchestration or SLS. A dry run does not take the place of a real one. */
export const lastRunKey = (run: RunSummary, node: string, dry = run.dry): string =>
  `${run.master}\0${run.kind}\0${run.name}\0${dry}\0${node}`;

/** Each node's last run of each name. The store's `last_runs` has the same key and the same order. */
export class LastRunsOfNodes {
  /** Unlike `max`, `maxSize` allocates nothing in advance. */
  readonly #rows = new LRUCache<string, NodeInRun & { closedAt: number }>({
    maxSize: MAX_LAST_ROWS,
    sizeCalculation: () => 1,
  });

  /** Records a finished run, or records it again after a late return. */
  add(view: RunWithRows, closedAt = 0): void {
    for (const { row, run, order } of ownRows(view)) {
      const key = lastRunKey(run, row.node, row.dry);
      const kept = this.#rows.peek(key);
      // A run that timed out, or got a late return, is recorded after runs that ended later.
      const isNewer = kept && kept.run.jid !== run.jid && (kept.order - order || kept.closedAt - closedAt) > 0;
      if (!isNewer) this.#rows.set(key, { row, run, order, closedAt });
    }
  }

  /** Forgets the runs that closed before this time, and says whether there were any. */
  forget(before: number): boolean {
    const expired: string[] = [];
    this.#rows.forEach(({ closedAt }, key) => closedAt < before && expired.push(key));
    for (const key of expired) this.#rows.delete(key);
    return expired.length > 0;
  }

  /** Those whose run is `wanted`, in the order that they were recorded. */
  all(wanted?: (run: RunSummary) => boolean): NodeInRun[] {
    const rows: NodeInRun[] = [];
    this.#rows.rforEach((each) => wanted?.(each.run) !== false && rows.push(each));
    return rows;
  }
}

/** A node's latest run of each kind. */
type Latest = Partial<Record<RunSummary['kind'] | 'dry', NodeInRun>>;

function priority({ row, run }: NodeInRun): number {
  if (run.status !== 'running') return 0;
  return row.status === 'waiting' ? 1 : row.endTime === null ? 3 : 2;
}

/** A run that is active on the node wins over one that has finished with it or not reached it. Then the later wins. */
function supersedes(a: NodeInRun, b: NodeInRun): boolean {
  return (priority(a) - priority(b) || a.order - b.order) >= 0;
}

function choose({ orchestration, job, dry }: Latest): NodeInRun {
  if (!orchestration || !job) return (orchestration ?? job ?? dry)!;
  const isWorse = isBadStatus(job.row.status) && !isBadStatus(orchestration.row.status);
  return (isWorse || !needsRerun(orchestration.row)) && supersedes(job, orchestration) ? job : orchestration;
}

/**
 * One row for each node, whichever master it answered: that of its current or last run. A state run, such as a scheduled
 * highstate, does not replace an orchestration that left the node in need of a rerun, unless the state run is the only one
 * of the two that failed there. A dry run shows only if there is no other.
 */
export function currentOrLast(...lists: Iterable<NodeInRun>[]): NodeInRun[] {
  const byNode = new Map<string, Latest>();
  for (const list of lists) {
    for (const each of list) {
      const { row, run } = each;
      let latest = byNode.get(row.node);
      if (!latest) byNode.set(row.node, (latest = {}));
      const kind = row.dry ? 'dry' : run.kind;
      if (!latest[kind] || supersedes(each, latest[kind])) latest[kind] = each;
    }
  }
  return Array.from(byNode.values(), choose);
}
