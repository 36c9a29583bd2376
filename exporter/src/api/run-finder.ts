/** Finds runs and nodes: among the open runs, those that have just closed, and those on disk. */
import { LRUCache } from 'lru-cache';
import { byText } from '../contract/lists.ts';
import { findingsOfView } from '../findings/findings.ts';
import type { Findings } from '../contract/findings.ts';
import { isGlob, isScheduled } from '../contract/matching.ts';
import { compareKeys, Page } from '../history/paging.ts';
import type { Paging } from '../contract/queries.ts';
import type { NodeInRun } from '../progress/latest-runs.ts';
import { type LiveRuns, ownRows, type RunView, viewOf } from '../progress/live-runs.ts';
import type { NodeRow, RunSummary } from '../contract/runs.ts';
import type { NamesResponse, StepsResponse } from '../contract/types.ts';
import { stepTimes } from '../progress/summaries.ts';
import type { History } from '../store/history.ts';
import type { PastRuns } from '../store/past-runs.ts';
import type { RunQuery } from '../store/runs/search.ts';
import type { Trace } from '../trees/tree.ts';
import { inTurns, stepsInTurns } from '../turns.ts';
import type { Filter } from './filters.ts';
import { type FoundRun, runInMemory, runOnDisk } from './found-run.ts';
import { hasId, lastRun, newestFirst } from './run-ids.ts';

/** Among how many matching runs a node's last one is looked for, when the filters rule out the one in memory. */
const RUNS_SEARCHED_FOR_NODES = 5000;
const RUNS_WITH_STEPS = 100;
const CLOSED_RUNS_PER_PAGE = 1000;

/** The run list descends by this. */
type RunKey = [isRunning: number, startTime: number, jid: string];
const keyOf = ({ status, startTime, jid }: RunSummary): RunKey => [Number(status === 'running'), startTime, jid];

const byNode = (a: NodeRow, b: NodeRow): number => byText(a.node, b.node);

const unlessEmpty = <T>(values: T[] | undefined): T[] | undefined => (values?.length ? values : undefined);

type OpenRuns = Pick<LiveRuns, 'version' | 'open' | 'nodes' | 'baselines'> &
  Partial<Pick<LiveRuns, 'openTraces' | 'refresh'>>;

/** The runs that the exporter knows. */
export class RunFinder {
  readonly #liveRuns: OpenRuns;
  readonly #jobs: Pick<History, 'job'> | undefined;
  /** A job that is no run changes without a sign, so no response that shows one may be used again. */
  #jobsShown = 0;
  readonly #past: PastRuns;
  /** Lookups on disk by key. An entry is valid while the finished runs stay at its version. */
  readonly #lookups = new LRUCache<string, { version: number; result: Promise<unknown> }>({
    max: 16,
    ttl: 60_000,
    ttlAutopurge: true,
  });
  readonly #findings = new WeakMap<RunView, Promise<Findings>>();

  constructor(liveRuns: OpenRuns, past: PastRuns, jobs?: Pick<History, 'job'>) {
    this.#jobs = jobs;
    this.#liveRuns = liveRuns;
    this.#past = past;
  }

  /** Brings the views of the open runs up to date, and lets the bus be read meanwhile. */
  refresh(): Promise<void> {
    return inTurns((isTimeUp) => this.#liveRuns.refresh?.(isTimeUp) ?? true);
  }

  /** Changes whenever a result might. */
  async version(): Promise<string> {
    await this.refresh();
    return `${this.#liveRuns.version}.${this.#past.version}.${this.#jobsShown}`;
  }

  /** Every top-level job that is open, whether it is a run or not, or the one that has this jid in it. */
  async openTraces(jid?: string): Promise<Trace[]> {
    return this.#liveRuns.openTraces ? stepsInTurns(this.#liveRuns.openTraces(jid)) : [];
  }

  /** The top-level run that has this id (see `hasId`), or else the job with this jid as a run of its own. */
  async run(id: string): Promise<FoundRun | undefined> {
    const listed = await this.#listedRun(id);
    if (listed) return listed;
    const trace = (await this.openTraces(id))[0] ?? (await this.#jobs?.job(id));
    if (!trace) return undefined;
    // It may be the ping of a batch that is a run, or a run that has closed meanwhile.
    const run = await this.#listedRun(trace.root.jid);
    if (run) return run;
    this.#jobsShown++;
    const view = viewOf(trace);
    return runInMemory(view, () => this.#findingsOf(view));
  }

  async #listedRun(id: string): Promise<FoundRun | undefined> {
    const among = <View extends RunView>(views: readonly View[]): View | undefined =>
      views.find(({ summary }) => summary.jid === id) ?? views.findLast(({ trace }) => hasId(trace, id));
    const { disk } = this.#past;
    await this.refresh();
    const open = among(this.#liveRuns.open());
    if (open) return runInMemory(open, () => this.#findingsOf(open), disk);
    const unwritten = among(this.#past.unwritten);
    if (unwritten) return runInMemory(unwritten, () => unwritten.findings, disk);
    return this.#cached(`run ${id}`, async () => {
      const summary = await disk.call('find', id);
      if (!summary) return undefined;
      const run = runOnDisk(summary, disk);
      // While other runs are going on, a panel that shows this one asks for it anew every second.
      return {
        ...run,
        detail: () => this.#cached(`detail ${summary.jid}`, () => run.detail()),
        rows: () => this.#cached(`rows ${summary.jid}`, () => run.rows()),
        rowsBody: () => this.#cached(`rows body ${summary.jid}`, () => run.rowsBody()),
        timelineBody: () => this.#cached(`timeline ${summary.jid}`, () => run.timelineBody()),
      };
    });
  }

  /** The run that `last` means: see `lastRun`. */
  async last(filter: Filter): Promise<FoundRun | undefined> {
    const [newest] = (await this.#matching(filter, 1)).sort(newestFirst);
    const last = lastRun(filter, newest, filter.hasNodes ? await this.#latestOfNodes(filter) : []);
    return last && this.run(last.jid);
  }

  /** Running runs first, then the newest. `folds` is the parameter `fold`. Throws `QueryError` for a bad cursor. */
  async runs(filter: Filter, paging: Paging, folds = false): Promise<{ runs: RunSummary[]; next: string | null }> {
    const page = new Page<RunKey>('runs', [0, 0, ''], paging);
    const { after } = page;
    const afterFinished = after?.[0] === 0 ? { startTime: after[1], jid: after[2] } : undefined;
    const found =
      folds && !filter.given.run?.length
        ? await this.#folded(filter, page.limit + 1, afterFinished)
        : { runs: await this.#matching(filter, page.limit + 1, afterFinished), isCut: false };
    const runs = found.runs
      .filter((run) => !after || compareKeys(keyOf(run), after) < 0)
      .sort((a, b) => compareKeys(keyOf(b), keyOf(a)));
    // A list that was cut leaves its last run for the next page.
    const limit = Math.min(page.limit, found.isCut ? runs.length - 1 : Infinity);
    const { rows, next } = new Page<RunKey>('runs', [0, 0, ''], { limit }).take(runs, keyOf);
    return { runs: rows, next };
  }

  /** The first runs of that list, each with its steps. */
  async steps(filter: Filter): Promise<StepsResponse> {
    const { runs, next } = await this.runs(filter, { limit: RUNS_WITH_STEPS });
    const trees = new Map((await this.#inMemory()).map(({ summary, trace }) => [summary.jid, trace.tree]));
    const onDisk = await this.#past.disk.call(
      'steps',
      runs.map(({ jid }) => jid),
    );
    return {
      runs: runs.map(({ jid, name, status, dry, startTime, endTime }, at) => ({
        ...{ jid, name, status, dry, startTime, endTime },
        steps: trees.has(jid) ? stepTimes(trees.get(jid)!) : onDisk[at]!,
      })),
      hasOlder: next !== null,
    };
  }

  /** A scheduled run that has finished counts once it is on disk, which takes half a second. */
  async #folded(
    filter: Filter,
    limit: number,
    after?: RunQuery['after'],
  ): Promise<{ runs: RunSummary[]; isCut: boolean }> {
    const [others, { runs, since }] = await Promise.all([
      this.#matching(filter, limit, after, false),
      this.#cached(`folded ${limit} ${JSON.stringify(after)} ${filter.cacheKey}`, async () =>
        this.#past.disk.call('listFolded', { ...(await this.queryOf(filter)), after, limit }),
      ),
    ]);
    const shown = others.filter((run) => run.status === 'running' || (run.startTime >= since && !isScheduled(run)));
    return { runs: [...shown, ...runs], isCut: since > -Infinity };
  }

  /** The names, users and masters of all runs that match. */
  async names(filter: Filter): Promise<NamesResponse> {
    const inMemory = (await this.#inMemory()).filter((view) => filter.matchesView(view));
    const onDisk = await this.#past.disk.call('runNames', await this.queryOf(filter));
    const runs = [...inMemory.map(({ summary }) => summary), ...onDisk];
    const all = (key: 'name' | 'user' | 'master'): string[] =>
      [...new Set(runs.flatMap((run) => run[key] ?? []))].sort(byText);
    return { orchestrations: all('name'), users: all('user'), masters: all('master') };
  }

  /** The start of the oldest run, if there is one. */
  async keptSince(): Promise<number | null> {
    const inMemory = await this.#inMemory();
    const onDisk = await this.#cached('oldest', () => this.#past.disk.call('oldestStart'));
    const oldest = inMemory.reduce((least, { summary }) => Math.min(least, summary.startTime), onDisk ?? Infinity);
    return oldest === Infinity ? null : oldest;
  }

  /** The runs that closed at or after `from` by the exporter's clock, in that order, and the `from` to go on with. */
  async closedSince(from: number): Promise<{ runs: RunSummary[]; next: number }> {
    // More runs may yet close in this millisecond.
    const now = Date.now();
    const { unwritten, disk } = this.#past;
    const onDisk = await this.#cached(`closed ${from}`, () => disk.call('closedSince', from, CLOSED_RUNS_PER_PAGE));
    const until = Math.min(now - 1, onDisk.length >= CLOSED_RUNS_PER_PAGE ? onDisk.at(-1)!.closedAt : Infinity);
    const page = [...new Map([...onDisk, ...unwritten].map((run) => [run.summary.jid, run])).values()]
      .filter(({ closedAt }) => closedAt >= from && closedAt <= until)
      .sort((a, b) => a.closedAt - b.closedAt);
    return { runs: page.map(({ summary }) => summary), next: (page.at(-1)?.closedAt ?? from - 1) + 1 };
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

  /** The matching runs in memory, and at least the newest `limit` of those on disk. */
  async #matching(filter: Filter, limit: number, after?: RunQuery['after'], scheduled?: false): Promise<RunSummary[]> {
    if (filter.given.run?.length) return this.#matchingAmong(filter.given.run, filter);
    // A run that timed out is among the finished, and open again if it turns out to be alive.
    const views = await this.#inMemory();
    const inMemory = new Map(views.map((view) => [view.summary.jid, view]));
    const read = (count: number): Promise<RunSummary[]> =>
      this.#cached(`runs ${count} ${scheduled} ${JSON.stringify(after)} ${filter.cacheKey}`, async () =>
        this.#past.disk.call('list', { ...(await this.queryOf(filter)), after, scheduled, limit: count }),
      );
    let onDisk = await read(limit);
    if (onDisk.some(({ jid }) => inMemory.has(jid))) onDisk = await read(limit + inMemory.size);
    return [
      ...[...inMemory.values()].flatMap((view) => (filter.matchesView(view) ? view.summary : [])),
      ...onDisk.filter(({ jid }) => !inMemory.has(jid)),
    ];
  }

  async #matchingAmong(jids: string[], filter: Filter): Promise<RunSummary[]> {
    const runs: RunSummary[] = [];
    for (const jid of new Set(jids)) {
      const run = await this.#listedRun(jid);
      const rows = run && filter.hasNodes ? [...(await run.rows())] : [];
      if (run?.summary.jid === jid && filter.matchesView({ summary: run.summary, rows })) runs.push(run.summary);
    }
    return runs;
  }

  /** A filter as the runs on disk are searched by. */
  async queryOf(filter: Filter): Promise<Omit<RunQuery, 'limit'>> {
    const { kind, orchestration, user, master, metadata, saltenv, node, result, from, to } = filter.given;
    const hasGlob = node?.some(isGlob);
    const known = hasGlob ? await this.#cached('node names', () => this.#past.disk.call('nodeNames')) : undefined;
    return {
      kinds: unlessEmpty(kind),
      ...{ orchestration, user, master, metadata, saltenv },
      nodes: known?.filter((name) => filter.matchesNode(name)).concat(node!) ?? unlessEmpty(node),
      [filter.hasNodes ? 'nodeResults' : 'results']: unlessEmpty(result),
      from,
      to,
    };
  }

  async #latestOfNodes(filter: Filter): Promise<NodeInRun[]> {
    const wanted = (run: RunSummary): boolean => filter.matchesRun(run);
    await this.refresh();
    if (!filter.needsHistory) return this.#liveRuns.nodes(wanted);
    const unwritten = this.#past.unwritten.filter(({ summary }) => wanted(summary));
    const onDisk = await this.#cached(`nodes ${filter.cacheKey}`, async () => {
      // Here a result picks among the nodes' last runs, and not which run is the last.
      const query = { ...(await this.queryOf(filter)), results: undefined, nodeResults: undefined };
      return this.#past.disk.call('lastRunsAmong', { ...query, limit: RUNS_SEARCHED_FOR_NODES });
    });
    const older = [...onDisk.filter(({ summary }) => wanted(summary)), ...unwritten];
    return this.#liveRuns.nodes(wanted, older.flatMap(ownRows), filter.given.to);
  }

  /** The runs that are not on disk yet, and then the open ones. */
  async #inMemory(): Promise<RunView[]> {
    await this.refresh();
    return [...this.#past.unwritten, ...this.#liveRuns.open()];
  }

  #findingsOf(open: RunView): Promise<Findings> {
    const findings = this.#findings.get(open) ?? stepsInTurns(findingsOfView(open, this.#liveRuns.baselines));
    this.#findings.set(open, findings);
    return findings;
  }

  #cached<T>(key: string, read: () => Promise<T>): Promise<T> {
    const { version } = this.#past;
    const cached = this.#lookups.get(key);
    if (cached?.version === version) return cached.result as Promise<T>;
    const result = read();
    this.#lookups.set(key, { version, result });
    result.catch(() => this.#lookups.delete(key));
    return result;
  }
}
