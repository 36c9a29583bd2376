/** What is going on now: the open runs, and each node's current or last run. */
import { LRUCache } from 'lru-cache';
import type { Baselines } from '../baselines/baselines.ts';
import { addExpectations, expectedEnd } from '../baselines/expectations.ts';
import type { Tracker } from '../runs/tracker.ts';
import type { Trace } from '../trees/tree.ts';
import { nodeRows } from './node-rows.ts';
import { summarise } from './summaries.ts';
import type { NodeRow, RunSummary } from './views.ts';

/** A run with its summary and its nodes' rows. */
export interface RunView {
  trace: Trace;
  summary: RunSummary;
  rows: NodeRow[];
}

/** A node's row with the run that it is in. */
export interface NodeInRun {
  row: NodeRow;
  run: RunSummary;
}

const MAX_LAST_ROWS = 100_000;
const MIN_REFRESH_MILLIS = 100;
/** The pause after a rebuild, as a multiple of its duration. So rebuilding takes at most a fifth of the time. */
const REFRESH_PAUSE_FACTOR = 4;

/** The view of a trace in its current state. */
export function viewOf(trace: Trace, end?: number): RunView {
  const rows = nodeRows(trace);
  return { trace, rows, summary: summarise(trace, rows, end) };
}

/** A run whose pillar names a node counts only for that node, and not for others that its steps target. */
export const ownRows = ({ rows, summary }: RunView): NodeInRun[] =>
  rows.filter((row) => summary.node === null || row.node === summary.node).map((row) => ({ row, run: summary }));

/** The key of a node's last run of one orchestration. */
export const lastRunKey = (run: RunSummary, node: string): string => `${run.master}\0${run.name}\0${node}`;

function priority({ row, run }: NodeInRun): number {
  if (run.status !== 'running') return 0;
  return row.status === 'waiting' ? 1 : row.endTime === null ? 3 : 2;
}

/** A run that is active on the node wins over one that has finished with it or not reached it. Then the later wins. */
function supersedes(a: NodeInRun, b: NodeInRun): boolean {
  const time = ({ run }: NodeInRun): number => run.endTime ?? run.startTime;
  return (priority(a) - priority(b) || time(a) - time(b)) >= 0;
}

/** One row for each node: that of its current or last run. */
export function currentOrLast(...lists: Iterable<NodeInRun>[]): NodeInRun[] {
  const byMaster = new Map<string, Map<string, NodeInRun>>();
  for (const list of lists) {
    for (const each of list) {
      let byNode = byMaster.get(each.run.master);
      if (!byNode) byMaster.set(each.run.master, (byNode = new Map<string, NodeInRun>()));
      const current = byNode.get(each.row.node);
      if (!current || supersedes(each, current)) byNode.set(each.row.node, each);
    }
  }
  return [...byMaster.values()].flatMap((byNode) => [...byNode.values()]);
}

/** Builds views when they are asked for, and keeps them while nothing changes. */
export class LiveRuns {
  readonly baselines: Baselines;
  readonly #tracker: Tracker;
  readonly #clock: () => number;
  /** Unlike `max`, `maxSize` allocates nothing in advance. */
  readonly #last = new LRUCache<string, NodeInRun & { closedAt: number }>({
    maxSize: MAX_LAST_ROWS,
    sizeCalculation: () => 1,
  });
  #open: RunView[] = [];
  #built = { version: -1, notAgainBefore: 0 };
  #version = 0;

  /** `clock` gives milliseconds since the epoch. */
  constructor(tracker: Tracker, baselines: Baselines, clock: () => number) {
    this.#tracker = tracker;
    this.baselines = baselines;
    this.#clock = clock;
  }

  /** Increases whenever anything here may have changed. */
  get version(): number {
    this.open();
    return this.#version;
  }

  /** The top-level orchestrations and state runs that are open. */
  open(): readonly RunView[] {
    const { version } = this.#tracker.state;
    const now = this.#clock();
    if (version === this.#built.version || now < this.#built.notAgainBefore) return this.#open;
    const wasEmpty = this.#open.length === 0;
    this.#open = this.#tracker.openTraces().map((trace) => {
      const { root, tree } = addExpectations(trace, this.baselines);
      const isRun = tree.kind === 'orchestration';
      return viewOf(trace, isRun ? expectedEnd(tree, root.master, this.baselines, now * 1000) : undefined);
    });
    const done = this.#clock();
    this.#built = { version, notAgainBefore: done + Math.max(MIN_REFRESH_MILLIS, (done - now) * REFRESH_PAUSE_FACTOR) };
    if (!wasEmpty || this.#open.length > 0) this.#version++;
    return this.#open;
  }

  /** Records a finished run. */
  remember(view: RunView, closedAt: number): void {
    this.#open = this.#open.filter(({ summary }) => summary.jid !== view.summary.jid);
    this.#version++;
    for (const each of ownRows(view)) {
      const key = lastRunKey(each.run, each.row.node);
      if ((this.#last.peek(key)?.closedAt ?? 0) > closedAt) continue;
      this.#last.set(key, { ...each, closedAt });
    }
  }

  /** Forgets the runs that ended before this time. */
  forget(before: number): void {
    const expired: string[] = [];
    this.#last.forEach(({ closedAt }, key) => closedAt < before && expired.push(key));
    for (const key of expired) this.#last.delete(key);
    if (expired.length > 0) this.#version++;
  }

  /** Each node's current or last run, among the runs that `wanted` accepts. Only a node's last run of each name is known. */
  nodes(wanted?: (run: RunSummary) => boolean): NodeInRun[] {
    const last: NodeInRun[] = [];
    this.#last.rforEach((each) => wanted?.(each.run) !== false && last.push(each));
    return currentOrLast(
      last,
      ...this.open().flatMap((view) => (wanted?.(view.summary) === false ? [] : [ownRows(view)])),
    );
  }
}
