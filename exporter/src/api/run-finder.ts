/** Finds runs and nodes, among the open runs and then in history. */
import { LRUCache } from 'lru-cache';
import { findingsOf, findingsWithDefaults } from '../findings/findings.ts';
import type { Findings } from '../findings/views.ts';
import {
  type LiveRuns,
  currentOrLast,
  lastRunKey,
  type NodeInRun,
  ownRows,
  type RunView,
  viewOf,
} from '../progress/live-runs.ts';
import { summaryWithDefaults } from '../progress/summaries.ts';
import type { NodeRow, RunSummary } from '../progress/views.ts';
import type { History } from '../store/history.ts';
import type { Filter } from './filters.ts';
import { hasId, isTraceId, lastRun, newestFirst } from './run-ids.ts';

/** How far back a node's last run is looked for, when the filters rule out the one in memory. */
const RUNS_SEARCHED_FOR_NODES = 5000;
/** How many orchestrations are opened to find the one that a job was in. */
const RUNS_SEARCHED_FOR_JOB = 1000;
/** History is in the order that runs closed, and the run that closed last need not have started last. */
const RUNS_SEARCHED_FOR_LAST = 20;
const CLOSED_RUNS_PER_PAGE = 1000;
/** A run is indexed by the exporter's clock, and timed by the master's. */
const CLOCK_SLACK_MILLIS = 3_600_000;

/** A run, open or finished. */
export interface FoundRun extends RunView {
  findings(): Findings;
}

/** A summary stored by version 0.1.0 has no `invented`. */
const withDefaults = (stored: RunSummary): RunSummary =>
  summaryWithDefaults({ ...stored, invented: stored.invented ?? [] });

const byNode = (a: NodeRow, b: NodeRow): number => (a.node < b.node ? -1 : a.node > b.node ? 1 : 0);

/** The runs that the exporter knows. */
export class RunFinder {
  readonly #liveRuns: LiveRuns;
  readonly #history: History;
  /** History lookups by key. An entry is valid while history stays at its version. */
  readonly #lookups = new LRUCache<string, { version: number; result: Promise<unknown> }>({
    max: 16,
    ttl: 60_000,
    ttlAutopurge: true,
  });

  constructor(liveRuns: LiveRuns, history: History) {
    this.#liveRuns = liveRuns;
    this.#history = history;
  }

  /** Changes whenever a result might. */
  get version(): string {
    return `${this.#liveRuns.version}.${this.#history.version}`;
  }

  /** The top-level run that has this id: see `hasId`. */
  async run(id: string): Promise<FoundRun | undefined> {
    const views = this.#liveRuns.open();
    const open = views.find(({ summary }) => summary.jid === id) ?? views.find(({ trace }) => hasId(trace, id));
    if (open) return { ...open, findings: () => findingsOf(open.trace, this.#liveRuns.baselines) };
    return this.#fromHistory(`run ${id}`, async () => (await this.#pastRun(id)) ?? this.#pastRunAround(id));
  }

  /** The run that `last` means: see `lastRun`. */
  async last(filter: Filter): Promise<FoundRun | undefined> {
    const [newest] = (await this.#matching(filter, RUNS_SEARCHED_FOR_LAST)).sort(newestFirst);
    const last = lastRun(filter, newest, filter.hasNodes ? await this.#latestOfNodes(filter) : []);
    return last && this.run(last.jid);
  }

  /** Running runs first, then the newest. */
  async runs(filter: Filter, limit: number): Promise<RunSummary[]> {
    return (await this.#matching(filter, limit))
      .sort((a, b) => Number(b.status === 'running') - Number(a.status === 'running') || newestFirst(a, b))
      .slice(0, limit);
  }

  /** The runs that closed at or after `from` by the exporter's clock, in that order, and the `from` to go on with. */
  async closedSince(from: number): Promise<{ runs: RunSummary[]; next: number }> {
    // More runs may yet close in this millisecond.
    const now = Date.now();
    const found: { summary: RunSummary; closedAt: number }[] = [];
    for await (const listed of this.#history.newestFirst()) {
      if (listed.closedAt < from) break;
      if (listed.closedAt < now) found.push(listed);
    }
    const next = (found.at(-CLOSED_RUNS_PER_PAGE) ?? found[0] ?? { closedAt: from - 1 }).closedAt + 1;
    const page = found.reverse().filter(({ closedAt }) => closedAt < next);
    return { runs: page.map(({ summary }) => withDefaults(summary)), next };
  }

  /** Each node's current or last run, sorted by node. */
  async nodes(filter: Filter): Promise<NodeRow[]> {
    return this.rows(
      (await this.#latestOfNodes(filter)).map(({ row }) => row),
      filter,
    );
  }

  /** The rows that match, sorted by node. */
  rows(rows: readonly NodeRow[], filter: Filter): NodeRow[] {
    return rows.filter((row) => filter.matchesRow(row)).sort(byNode);
  }

  async #pastRun(jid: string): Promise<FoundRun | undefined> {
    const past = await this.#history.run(jid);
    return past && { ...viewOf(past.trace), findings: () => findingsWithDefaults(past.trace, past.findings) };
  }

  /** The finished run with this trace id, or with this job inside. */
  async #pastRunAround(id: string): Promise<FoundRun | undefined> {
    let left = RUNS_SEARCHED_FOR_JOB;
    for await (const { summary } of this.#history.newestFirst(isTraceId(id) ? undefined : ['orchestration'])) {
      if (summary.traceId === id.toLowerCase()) return this.#pastRun(summary.jid);
      if (isTraceId(id)) continue;
      if (left-- <= 0) break;
      const past = await this.#history.run(summary.jid);
      if (past && hasId(past.trace, id)) return this.#pastRun(summary.jid);
    }
    return undefined;
  }

  /** The open runs that match, and up to `limit` of the latest finished ones. */
  async #matching(filter: Filter, limit: number): Promise<RunSummary[]> {
    const views = this.#liveRuns.open();
    const past = await this.#fromHistory(`runs ${limit} ${filter.cacheKey}`, async () => {
      const found: RunSummary[] = [];
      for await (const listed of this.#history.newestFirst(filter.kinds)) {
        if (found.length >= limit || listed.closedAt + CLOCK_SLACK_MILLIS < filter.from) break;
        const summary = withDefaults(listed.summary);
        if (filter.matchesSummary(summary) && (await this.#hasMatchingNode(summary.jid, filter))) found.push(summary);
      }
      return found;
    });
    // A run that timed out is in history, and open again if it turns out to be alive.
    const openJids = new Set(views.map(({ summary }) => summary.jid));
    const open = views.flatMap((view) => (filter.matchesView(view) ? view.summary : []));
    return [...open, ...past.filter(({ jid }) => !openJids.has(jid))];
  }

  async #hasMatchingNode(jid: string, filter: Filter): Promise<boolean> {
    if (!filter.hasNodes) return true;
    if (!(await this.#history.nodesOf(jid)).some((node) => filter.matchesNode(node))) return false;
    if (!filter.given.result?.length) return true;
    return (await this.#pastRun(jid))?.rows.some((row) => filter.matchesRow(row)) ?? false;
  }

  async #latestOfNodes(filter: Filter): Promise<NodeInRun[]> {
    const wanted = (run: RunSummary): boolean => filter.matchesRun(run);
    const earlier = !filter.needsHistory
      ? []
      : await this.#fromHistory(`nodes ${filter.cacheKey}`, async () => {
          const found: NodeInRun[][] = [];
          for await (const { trace } of this.#history.lastOfEachNode(
            (run) => wanted(withDefaults(run)),
            lastRunKey,
            RUNS_SEARCHED_FOR_NODES,
          )) {
            found.push(ownRows(viewOf(trace)));
          }
          return found.flat();
        });
    const known = this.#liveRuns.nodes(wanted);
    return earlier.length > 0 ? currentOrLast(earlier, known) : known;
  }

  #fromHistory<T>(key: string, read: () => Promise<T>): Promise<T> {
    const { version } = this.#history;
    const cached = this.#lookups.get(key);
    if (cached?.version === version) return cached.result as Promise<T>;
    const result = read();
    this.#lookups.set(key, { version, result });
    result.catch(() => this.#lookups.delete(key));
    return result;
  }
}
