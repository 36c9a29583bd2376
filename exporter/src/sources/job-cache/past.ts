/** Reads a whole job cache, oldest job first, with only a few jobs in memory at a time. */
import { jidTime, type Micros } from '../../salt/clock.ts';
import type { SaltEvent } from '../../salt/event.ts';
import { SourceError } from '../source.ts';
import { eventOf, type JobPlan, planJob } from '../stored/job.ts';
import { inOrder, type ListedJob } from '../stored/timeline.ts';
import type { CachedJob, CacheFolder } from './folder.ts';

/** So many events are planned before some are given out. */
const EVENTS_AT_ONCE = 1000;
const JIDS_AT_ONCE = 500;

/** How to read many jobs. */
export interface Reading {
  /** Gives those of some jids that need not be read. */
  known?(jids: string[]): Promise<ReadonlySet<string>>;
  progress(done: number, total: number): void;
  /** A job was left out, in whole or in part. */
  unreadable(error: SourceError): void;
  /** Awaited after each small step. The reading ends if it gives false. */
  mayGoOn(): Promise<boolean>;
}

/** Which jobs to read: those that were under way at `from` or later, and that began before `until`. */
export interface PastJobs extends Reading {
  from: Micros;
  until: Micros;
}

const tolerating =
  (reading: Reading) =>
  async <T>(read: () => T): Promise<Awaited<T> | undefined> => {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      return void reading.unreadable(error);
    }
  };

/** The events of past jobs, in the order of time. Throws `SourceError` if the cache itself cannot be read. */
export async function* pastEvents(folder: CacheFolder, past: PastJobs): AsyncGenerator<SaltEvent> {
  const tolerant = tolerating(past);
  const dirs = await folder.folders();
  await tolerant(() => folder.checkTimes(true));
  const jobs: CachedJob[] = [];
  for (const dir of dirs) {
    if (!(await past.mayGoOn())) return;
    const job = await tolerant(() => folder.listing(dir));
    const start = job ? (jidTime(job.jid) ?? job.touched ?? 0) : Infinity;
    if (job && start < past.until && Math.max(start, job.touched ?? 0) >= past.from) jobs.push(job);
  }
  yield* eventsInOrder(jobs, past);
}

/** The events of all these jobs, in the order of time. */
export async function* eventsInOrder(listed: readonly ListedJob[], reading: Reading): AsyncGenerator<SaltEvent> {
  const tolerant = tolerating(reading);
  // A jid that its caller chose does not say when the job began, so such jobs are read first.
  const jobs = listed.map((job) => ({ job, start: jidTime(job.jid) ?? 0 })).sort((a, b) => a.start - b.start);
  let open: JobPlan[] = [];
  let planned = 0;
  let known: ReadonlySet<string> = new Set();
  for (const [index, { job }] of jobs.entries()) {
    reading.progress(index, jobs.length);
    if (!(await reading.mayGoOn())) return;
    if (reading.known && index % JIDS_AT_ONCE === 0)
      known = await reading.known(jobs.slice(index, index + JIDS_AT_ONCE).map((each) => each.job.jid));
    const plan = known.has(job.jid) ? undefined : await tolerant(() => planOf(job));
    if (plan) open.push(plan);
    planned += plan?.events.length ?? 0;
    const next = jobs[index + 1]?.start ?? Infinity;
    if (next === 0 || (planned < EVENTS_AT_ONCE && next < Infinity)) continue;
    // No job that is yet to be read has an event before `next`.
    for (const each of inOrder(open)) {
      if (each.at >= next) break;
      const event = await tolerant(() => eventOf(each));
      if (event) yield event;
      if (!(await reading.mayGoOn())) return;
    }
    for (const each of open) each.events = each.events.filter(({ at }) => at >= next);
    open = open.filter(({ events }) => events.length > 0);
    planned = 0;
  }
  reading.progress(jobs.length, jobs.length);
}

async function planOf(job: ListedJob): Promise<JobPlan | undefined> {
  const stored = await job.read();
  return stored && planJob(stored);
}
