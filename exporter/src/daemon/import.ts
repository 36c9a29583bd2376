/**
 * Imports the jobs in a master's job cache that the store lacks: at the first start, and at any start with `--since`.
 * They go through a pipeline of their own, whose outputs only write to the store. It leaves out the jobs that the store
 * has, and that is also how it goes on after a restart.
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Baselines } from '../baselines/baselines.ts';
import type { Output } from '../pipeline/outputs.ts';
import { Pipeline } from '../pipeline/pipeline.ts';
import type { LiveRuns } from '../progress/live-runs.ts';
import { summarise } from '../progress/summaries.ts';
import type { CorrelationState } from '../runs/state/correlation-state.ts';
import type { Micros } from '../salt/clock.ts';
import { BadEvent } from '../salt/values.ts';
import { trackerSettingsOf } from '../settings/parts.ts';
import { Backoff, pause } from '../sources/retry.ts';
import { SourceError } from '../sources/source.ts';
import type { Store } from '../store/store.ts';
import type { BusActivity } from './activity.ts';
import type { DaemonConfig } from './config.ts';
import type { Connection } from './connection.ts';
import type { Positions } from './connections.ts';
import { jobCacheFlag, jobCachesOf } from './job-caches.ts';
import type { Faults } from './faults.ts';

const NOTE = 'imports';
/** The bus is read after this much work. */
const TURN_MILLIS = 5;
/** So much work goes into one write, which keeps it small enough not to delay the live returns in it. */
const WRITE_MILLIS = 200;
const WAIT_MILLIS = 100;
/** A source gets this long to connect, so that no job falls between the import and the bus. */
const CONNECT_MILLIS = 2000;
const LOG_MILLIS = 10_000;
const RETRY_MILLIS = { first: 5000, longest: 300_000 };
/** On Salt's clock. Nobody waits for these jobs, so each stays open long enough to take in what follows it. */
const GRACE_MILLIS = 30_000;
const TICK_MILLIS = 10_000;

/** For each master that has had an import, the time from which an unfinished one reads, or null. */
type SavedImports = Record<string, Micros | null>;

/** What an import reads beside, and writes to. */
export interface ImportParts {
  store: Store;
  connections: readonly Connection[];
  positions: Positions;
  /** The live pipeline's. */
  state: CorrelationState;
  baselines: Baselines;
  liveRuns: LiveRuns;
  activity: BusActivity;
  faults: Faults;
  /** They get jobs out of order, and some twice. None of them may count, send or alert. */
  outputs: readonly Output[];
}

interface Import {
  master: string;
  path: string;
  from: Micros;
}

const count = (value: number): string => value.toLocaleString('en');

/** Saves state runs and runs. A run counts as closed when it ended, for retention and for those who follow new runs. */
const runsOutput = ({ store, liveRuns }: ImportParts): Output => ({
  stage: 'history',
  stateRunEnded: (stateRun) => store.history.add(stateRun),
  returnedLate: (late) => late.closed && store.runs.addLateReturn(late.root.jid, late),
  traceClosed({ trace, findings, rows }) {
    if (!findings || !rows) return;
    const closedAt = Math.min(Math.floor(trace.tree.end / 1000), Date.now());
    const view = { trace, rows, summary: summarise(trace, rows), order: closedAt };
    store.runs.add(view, findings, closedAt);
    liveRuns.remember(view, closedAt);
  },
});

/** Makes the function that an import awaits after each step. It waits for the bus, for backfills and for the disk. */
function pacer({ store, connections, activity }: ImportParts, signal: AbortSignal): () => Promise<boolean> {
  let [turnAt, writeAt] = [0, 0];
  return async () => {
    if (performance.now() - turnAt < TURN_MILLIS) return !signal.aborted;
    await nextTurn();
    if (performance.now() - writeAt >= WRITE_MILLIS) {
      activity.sawEvent(performance.timeOrigin + performance.now());
      await store.written(signal);
      const mustWait = (): boolean =>
        !store.isKeepingUp || store.history.backlog.length > 0 || connections.some((each) => each.isBackfilling);
      while (mustWait() && !signal.aborted) await pause(WAIT_MILLIS, signal);
      writeAt = performance.now();
    }
    turnAt = performance.now();
    return !signal.aborted;
  };
}

/** Gives whether every job was read. Rejects with `SourceError`. */
async function importOnce(
  { settings, policy, log }: DaemonConfig,
  parts: ImportParts,
  { master, path, from }: Import,
  signal: AbortSignal,
): Promise<boolean> {
  const { store, state, faults } = parts;
  const [{ CacheFolder }, { pastEvents }] = await Promise.all([
    import('../sources/job-cache/folder.ts'),
    import('../sources/job-cache/past.ts'),
  ]);
  // The jobs of a gap are left to its backfill, which also gives them their spans.
  const gaps = parts.connections.map((each) => (each.master === master && each.gapSince) || Infinity);
  const until = Math.min(Date.now() * 1000, ...gaps);
  const isLive = (jid: string): boolean => state.graph.jobs.has(jid) || state.exports.closed.has(jid);
  const pipeline = new Pipeline({
    policy,
    tracker: { ...trackerSettingsOf(settings), graceMillis: GRACE_MILLIS, sendEarly: false },
    // Older runs must not take the place of what later ones have taught.
    baselines: Object.hasOwn(parts.positions, master) ? undefined : parts.baselines,
    rollbackSteps: settings.rollbackStep,
    imported: true,
    untraced: true,
    filter: ({ root }) => !isLive(root.jid),
    onRefused: faults.onRefused,
    onError: faults.onError,
  });
  pipeline.addOutputs(runsOutput(parts), ...parts.outputs);
  const skip = (error: unknown): void =>
    error instanceof BadEvent
      ? log.often(`import ${error.kind}`, `the import skipped a record of master ${master}: ${error.message}`)
      : faults.onError('history', error);

  const began = performance.now();
  const seen = { jobs: 0, known: 0, unreadable: 0, loggedAt: began };
  const show = (progress: string): string => {
    const text = `Importing the job cache of master ${master}: ${progress}. Until that is done, older jobs are missing.`;
    store.history.gaps.imports.set(master, { code: 'importing', text, from: null, to: Math.floor(until / 1000) });
    return progress;
  };
  show('listing its jobs');
  const events = pastEvents(new CacheFolder(path, settings.maxEventSize, skip), {
    from,
    until,
    mayGoOn: pacer(parts, signal),
    async known(jids) {
      const known = new Set([...jids.filter(isLive), ...(await store.runs.known(jids))]);
      seen.known += known.size;
      return known;
    },
    unreadable(error) {
      if (seen.unreadable++ === 0) log.warn(`the import leaves out jobs of master ${master}: ${error.advice}`);
    },
    progress(done, total) {
      seen.jobs = total;
      if (done === 0 && total > 0) log.info(`importing ${count(total)} jobs of master ${master} from ${path}`);
      if (done % 100 !== 0) return;
      const progress = show(`${count(done)} of ${count(total)} jobs read`);
      if (performance.now() - seen.loggedAt < LOG_MILLIS) return;
      seen.loggedAt = performance.now();
      log.info(`importing the jobs of master ${master}: ${progress}`);
    },
  });

  const { reader, tracker } = pipeline;
  const origin = { master, stored: true };
  let [now, ticked] = [0, 0];
  for await (const event of events) {
    try {
      const fact = reader.read(event, now * 1000);
      if (!fact) continue;
      now = Math.max(now, fact.at / 1000);
      tracker.accept(fact, origin, now);
      if (now - ticked >= TICK_MILLIS) tracker.tick((ticked = now));
    } catch (error) {
      skip(error);
    }
  }
  if (signal.aborted) return false;
  tracker.finish("Salt's job cache has no result");
  await store.written(signal);
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  const known = seen.known > 0 ? `, of which history had ${count(seen.known)}` : '';
  log.info(`import finished for master ${master}: read ${count(seen.jobs)} jobs in ${seconds} s${known}`);
  return seen.unreadable === 0;
}

/** The imports that this start owes. It notes them, so that a restart goes on with them. */
function dueImports({ settings, log }: DaemonConfig, parts: ImportParts, saved: Map<string, Micros | null>): Import[] {
  const { connections, positions, store } = parts;
  const paths = jobCachesOf(settings);
  const oldest = Math.max((Date.now() - settings.retention) * 1000, store.history.completeAfter);
  return [...new Set(connections.map(({ master }) => master))].flatMap((master) => {
    const path = paths.find((each, at) => each !== undefined && connections[at]!.master === master);
    // A source that is a store reads the past by itself, when it is first read.
    const readsPast =
      !Object.hasOwn(positions, master) && connections.some((each) => each.master === master && each.source.stored);
    if (path === undefined && !readsPast && settings.since !== undefined)
      log.warn(`--since imports nothing of master ${master} without its job cache. Set ${jobCacheFlag(master)}.`);
    if (path === undefined) return [];
    const unfinished = saved.has(master) ? (saved.get(master) ?? Infinity) : (settings.since ?? 0);
    const from = readsPast ? Infinity : Math.min(settings.since ?? Infinity, unfinished);
    saved.set(master, from < Infinity ? from : null);
    return from < Infinity ? [{ master, path, from: Math.max(from, oldest) }] : [];
  });
}

/** Call it before the store runs. It gives the function that does the imports, until `signal` aborts. */
export function prepareImports(config: DaemonConfig, parts: ImportParts): (signal: AbortSignal) => Promise<void> {
  const { store, connections } = parts;
  const saved = new Map(Object.entries(store.note<SavedImports>(NOTE) ?? {}));
  const save = (): void => store.saveNote(NOTE, Object.fromEntries(saved));
  const due = dueImports(config, parts, saved);
  if (saved.size > 0) save();
  const { imports } = store.history.gaps;

  const run = async (each: Import, signal: AbortSignal): Promise<void> => {
    const { master } = each;
    const text = `The job cache of master ${master} is about to be imported. Until that is done, older jobs are missing.`;
    imports.set(master, { code: 'importing', text, from: null, to: null });
    const isReady = (): boolean => connections.every((one) => one.status.connected && !one.isBackfilling);
    for (let waited = 0; waited < CONNECT_MILLIS && !isReady(); waited += WAIT_MILLIS) await pause(WAIT_MILLIS, signal);
    const backoff = new Backoff(RETRY_MILLIS.first, RETRY_MILLIS.longest);
    for (let lastCause; !signal.aborted; await pause(backoff.after(0), signal)) {
      try {
        if (await importOnce(config, parts, each, signal)) saved.set(master, null);
        return save();
      } catch (error) {
        const cause = error instanceof SourceError ? error.advice : (error as Error).stack;
        if (cause !== lastCause && !signal.aborted)
          config.log.warn(`cannot import the job cache of master ${master}, will retry: ${cause}`);
        lastCause = cause;
      } finally {
        imports.delete(master);
        store.history.version++;
      }
    }
  };
  return async (signal) => void (await Promise.all(due.map((each) => run(each, signal))));
}
