/** Finds runs and nodes, among the open runs and then in history. */
import { LRUCache } from 'lru-cache';
import { findingsOf } from '../findings/findings.ts';
import { type LiveRuns, currentOrLast, type NodeInRun, ownRows, type RunView, viewOf } from '../progress/live-runs.ts';
import type { Findings, NodeRow, RunSummary } from '../progress/views.ts';
import type { History } from '../store/history.ts';
import type { Query } from './filters.ts';

/** How far back a node's last run is looked for, where the filters rule out the one that is at hand. */
const RUNS_SEARCHED_FOR_NODES = 5000;
/** A run is filed by the exporter's clock, and timed by the master's. */
const CLOCK_SLACK_MILLIS = 3_600_000;

/** A run, open or over. */
export interface Found extends RunView {
  findings(): Findings;
}

const byNode = (a: NodeRow, b: NodeRow): number => (a.node < b.node ? -1 : a.node > b.node ? 1 : 0);

/** The runs that the exporter knows. */
export class Catalog {
  readonly #liveRuns: LiveRuns;
  readonly #history: History;
  /** What was read from history, by what was asked, for as long as history stays as it is. */
  readonly #read = new LRUCache<string, Promise<unknown>>({ max: 16, ttl: 60_000, ttlAutopurge: true });

  constructor(liveRuns: LiveRuns, history: History) {
    this.#liveRuns = liveRuns;
    this.#history = history;
  }

  /** Differs whenever an answer might. */
  get version(): string {
    return `${this.#liveRuns.version}.${this.#history.version}`;
  }

  async run(jid: string): Promise<Found | undefined> {
    const open = this.#liveRuns.open().find(({ summary }) => summary.jid === jid);
    if (open) return { ...open, findings: () => findingsOf(open.trace, this.#liveRuns.baselines) };
    return this.#fromHistory(`run ${jid}`, async () => {
      const past = await this.#history.run(jid);
      return past && { ...viewOf(past.trace), findings: () => past.findings };
    });
  }

  /** Running runs first, then the newest. `key` tells this query from others. */
  async runs(query: Query, key: string): Promise<RunSummary[]> {
    const matches = (run: RunSummary): boolean => query.matchesRun(run) && query.matchesStatus(run.status);
    const reaches = (nodes: string[]): boolean => nodes.some((node) => query.nodes.has(node));
    const views = this.#liveRuns.open();
    const open = views.filter(
      ({ summary, rows }) => matches(summary) && (query.nodes.size === 0 || reaches(rows.map(({ node }) => node))),
    );
    const past = await this.#fromHistory(`runs ${key}`, async () => {
      const found: RunSummary[] = [];
      for await (const { summary, closedAt } of this.#history.newestFirst(query.kinds)) {
        if (found.length >= query.limit || closedAt + CLOCK_SLACK_MILLIS < query.from) break;
        if (!matches(summary) || (query.nodes.size > 0 && !reaches(await this.#history.nodesOf(summary.jid)))) continue;
        found.push(summary);
      }
      return found;
    });
    // A run that was given up is in history, and open again if it turns out to be alive.
    const openJids = new Set(views.map(({ summary }) => summary.jid));
    return [...open.map(({ summary }) => summary), ...past.filter(({ jid }) => !openJids.has(jid))]
      .sort((a, b) => Number(b.status === 'running') - Number(a.status === 'running') || b.startTime - a.startTime)
      .slice(0, query.limit);
  }

  /** Each node's current or last run, by name. */
  async nodes(query: Query, key: string): Promise<NodeRow[]> {
    const wanted = (run: RunSummary): boolean => query.matchesRun(run);
    const earlier = !query.reachesBack
      ? []
      : await this.#fromHistory(`nodes ${key}`, async () => {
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
      query,
    );
  }

  /** The rows that a query asks for, by name. */
  rows(rows: readonly NodeRow[], query: Query): NodeRow[] {
    return rows.filter((row) => query.matchesRow(row)).sort(byNode);
  }

  #fromHistory<T>(asked: string, read: () => Promise<T>): Promise<T> {
    const key = `${this.#history.version} ${asked}`;
    let answer = this.#read.get(key) as Promise<T> | undefined;
    if (!answer) {
      for (const other of [...this.#read.keys()]) if (other.endsWith(` ${asked}`)) this.#read.delete(other);
      this.#read.set(key, (answer = read()));
      answer.catch(() => this.#read.delete(key));
    }
    return answer;
  }
}
