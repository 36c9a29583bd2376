/**
 * Imports the jobs in a master's job cache that the store lacks: at the first start, and at any start with `--since`.
 * They go through a pipeline of their own, whose outputs only write to the store. It leaves out the jobs that the store
 * has, and that is also how it goes on after a restart.
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Output } from '../pipeline/outputs.ts';
import { BY_STAMPS, feedByStamps } from '../pipeline/stamp-clock.ts';
import { summarise } from '../progress/summaries.ts';
import type { Micros } from '../salt/clock.ts';
import { BadEvent } from '../salt/values.ts';
import { Backoff, pause } from '../sources/retry.ts';
import { adviceFor } from '../sources/source.ts';
import { jobCacheFlag, jobCachesOf } from './job-caches.ts';
import { historyOutput } from './outputs.ts';
import type { DaemonParts } from './parts.ts';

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

/** For each master that has had an import, the time from which an unfinished one reads, or null. */
type SavedImports = Record<string, Micros | null>;

interface Import {
  master: string;
  path: string;
  from: Micros;
}

const count = (value: number): string => value.toLocaleString('en');

/** A run counts as closed when it ended, for retention and for those who follow new runs. */
const runsOutput = ({ store, liveRuns }: DaemonParts): Output =>
  historyOutput(store, ({ trace }, rows) => {
    const closedAt = Math.min(Math.floor(trace.tree.end / 1000), Date.now());
    const view = { trace, rows, summary: summarise(trace, rows), order: closedAt };
    liveRuns.remember(view, closedAt);
    return { view, closedAt };
  });

/** Makes the function that an import awaits after each step. It waits for the bus, for backfills and for the disk. */
function pacer({ store, connections, activity }: DaemonParts, signal: AbortSignal): () => Promise<boolean> {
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
async function importOnce(parts: DaemonParts, { master, path, from }: Import, signal: AbortSignal): Promise<boolean> {
  const { store, faults, saved, pipeline: live } = parts;
  const { settings, log } = parts.config;
  const { state } = live.tracker;
  const [{ CacheFolder }, { pastEvents }] = await Promise.all([
    import('../sources/job-cache/folder.ts'),
    import('../sources/job-cache/past.ts'),
  ]);
  // The jobs of a gap are left to its backfill, which also gives them their spans.
  const gaps = parts.connections.map((each) => (each.master === master && each.gapSince) || Infinity);
  const until = Math.min(Date.now() * 1000, ...gaps);
  const isLive = (jid: string): boolean => state.graph.jobs.has(jid) || state.exports.closed.has(jid);
  // Older runs must not take the place of what later ones have taught.
  const baselines = Object.hasOwn(saved.positions, master) ? undefined : live.baselines;
  const pipeline = live.beside({ baselines, imported: true, filter: ({ root }) => !isLive(root.jid) }, BY_STAMPS);
  pipeline.addOutputs(runsOutput(parts), ...parts.importOutputs);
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

  const feed = feedByStamps(pipeline, { master, stored: true });
  for await (const event of events) {
    try {
      feed(event);
    } catch (error) {
      skip(error);
    }
  }
  if (signal.aborted) return false;
  pipeline.tracker.closer.finish("Salt's job cache has no result");
  await store.written(signal);
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  const known = seen.known > 0 ? `, of which history had ${count(seen.known)}` : '';
  log.info(`import finished for master ${master}: read ${count(seen.jobs)} jobs in ${seconds} s${known}`);
  return seen.unreadable === 0;
}

/** The imports that this start owes. It notes them, so that a restart goes on with them. */
function dueImports(parts: DaemonParts, saved: Map<string, Micros | null>): Import[] {
  const { connections, store } = parts;
  const { settings, log } = parts.config;
  const paths = jobCachesOf(settings);
  const oldest = Math.max((Date.now() - settings.retention) * 1000, store.history.completeAfter);
  return [...new Set(connections.map(({ master }) => master))].flatMap((master) => {
    const path = paths.find((each, at) => each !== undefined && connections[at]!.master === master);
    // A source that is a store reads the past by itself, when it is first read.
    const readsPast =
      !Object.hasOwn(parts.saved.positions, master) &&
      connections.some((each) => each.master === master && each.source.stored);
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
export function prepareImports(parts: DaemonParts): (signal: AbortSignal) => Promise<void> {
  const { store, connections, config } = parts;
  const saved = new Map(Object.entries(store.note<SavedImports>(NOTE) ?? {}));
  const save = (): void => store.saveNote(NOTE, Object.fromEntries(saved));
  const due = dueImports(parts, saved);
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
        if (await importOnce(parts, each, signal)) saved.set(master, null);
        return save();
      } catch (error) {
        const cause = adviceFor(error);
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
