/** Finds runs and nodes, among the open runs and then in history. */
import { LRUCache } from 'lru-cache';
import { findingsOf } from '../findings/findings.ts';
import type { Findings } from '../findings/views.ts';
import { type LiveRuns, currentOrLast, type NodeInRun, ownRows, type RunView, viewOf } from '../progress/live-runs.ts';
import type { NodeRow, RunSummary } from '../progress/views.ts';
import type { History } from '../store/history.ts';
import type { Filter } from './filters.ts';

/** How far back a node's last run is looked for, when the filters rule out the one in memory. */
const RUNS_SEARCHED_FOR_NODES = 5000;
/** A run is indexed by the exporter's clock, and timed by the master's. */
const CLOCK_SLACK_MILLIS = 3_600_000;

/** A run, open or finished. */
export interface FoundRun extends RunView {
  findings(): Findings;
}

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

  async run(jid: string): Promise<FoundRun | undefined> {
    const open = this.#liveRuns.open().find(({ summary }) => summary.jid === jid);
    if (open) return { ...open, findings: () => findingsOf(open.trace, this.#liveRuns.baselines) };
    return this.#fromHistory(`run ${jid}`, async () => {
      const past = await this.#history.run(jid);
      return past && { ...viewOf(past.trace), findings: () => past.findings };
    });
  }

  /** Running runs first, then the newest. */
  async runs(filter: Filter, limit: number): Promise<RunSummary[]> {
    const matches = (run: RunSummary): boolean => filter.matchesRun(run) && filter.matchesStatus(run.status);
    const reaches = (nodes: string[]): boolean => nodes.some((node) => filter.nodes.has(node));
    const views = this.#liveRuns.open();
    const open = views.filter(
      ({ summary, rows }) => matches(summary) && (filter.nodes.size === 0 || reaches(rows.map(({ node }) => node))),
    );
    const past = await this.#fromHistory(`runs ${limit} ${filter.cacheKey}`, async () => {
      const found: RunSummary[] = [];
      for await (const { summary, closedAt } of this.#history.newestFirst(filter.kinds)) {
        if (found.length >= limit || closedAt + CLOCK_SLACK_MILLIS < filter.from) break;
        if (!matches(summary) || (filter.nodes.size > 0 && !reaches(await this.#history.nodesOf(summary.jid))))
          continue;
        // A summary stored by version 0.1.0 has no `invented`.
        found.push({ ...summary, invented: summary.invented ?? [] });
      }
      return found;
    });
    // A run that timed out is in history, and open again if it turns out to be alive.
    const openJids = new Set(views.map(({ summary }) => summary.jid));
    return [...open.map(({ summary }) => summary), ...past.filter(({ jid }) => !openJids.has(jid))]
      .sort((a, b) => Number(b.status === 'running') - Number(a.status === 'running') || b.startTime - a.startTime)
      .slice(0, limit);
  }

  /** Each node's current or last run, sorted by node. */
  async nodes(filter: Filter): Promise<NodeRow[]> {
    const wanted = (run: RunSummary): boolean => filter.matchesRun(run);
    const earlier = !filter.needsHistory
      ? []
      : await this.#fromHistory(`nodes ${filter.cacheKey}`, async () => {
          const found: NodeInRun[][] = [];
          const keyOf = (run: RunSummary, node: string): string => `${run.master}\0${node}`;
          for await (const { trace } of this.#history.lastOfEachNode(wanted, keyOf, RUNS_SEARCHED_FOR_NODES)) {
            found.push(ownRows(viewOf(trace)));
          }
          return found.flat();
        });
    const known = this.#liveRuns.nodes(wanted);
    return this.rows(
      (earlier.length > 0 ? currentOrLast(earlier, known) : known).map(({ row }) => row),
      filter,
    );
  }

  /** The rows that match, sorted by node. */
  rows(rows: readonly NodeRow[], filter: Filter): NodeRow[] {
    return rows.filter((row) => filter.matchesRow(row)).sort(byNode);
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
