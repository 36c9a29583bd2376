import { type Micros, SECOND } from '../../salt/clock.ts';
import type { FrameSink } from '../../salt/frames.ts';
import { breather } from '../../turns.ts';
import { pause } from '../retry.ts';
import { type Source, SourceError, type SourceSettings } from '../source.ts';
import { type JobPlan, type Planned, planJob } from '../stored/job.ts';
import { sendPlanned, inOrder, planSelection } from '../stored/timeline.ts';
import { CacheFolder, writtenAt } from './folder.ts';

/** What is remembered of a job's folder. */
interface Watched {
  /** The folder's mtime at the last read. Set only once no write can still be in progress. */
  readAt?: Micros;
  /** While more is expected: the minions whose returns were sent, and '' for the job's start. */
  sent?: Set<string>;
}

const POLL_MILLIS = 500;
/** Events are held this long, so that those of different folders are sent in the order of time. */
const HOLD: Micros = SECOND;
/** Salt makes a folder before the file in it. */
const WRITING: Micros = 5 * SECOND;
/** Finished jobs are checked in rotation, so that a large cache costs no more than a small one. */
const IDLE_CHECKS_PER_POLL = 1000;

/** Finds what is new in a job cache since the last poll. */
class CacheWatcher {
  readonly #folder: CacheFolder;
  readonly #sink: FrameSink;
  readonly #jobs = new Map<string, Watched>();
  #turn = 0;

  constructor(folder: CacheFolder, sink: FrameSink) {
    this.#folder = folder;
    this.#sink = sink;
  }

  /** Marks the jobs that ended before `since` as read, unless their run was still open then. */
  async skipBefore(since: Micros, signal: AbortSignal): Promise<void> {
    const all = await this.#folder.list();
    const wanted = new Set((await planSelection(all, { since }, { signal })).map(({ jid }) => jid));
    for (const { jid, dir, touched } of all)
      if (!wanted.has(jid)) this.#jobs.set(dir, { readAt: touched ?? writtenAt(dir) });
  }

  async poll(signal: AbortSignal): Promise<void> {
    const now = Date.now() * 1000;
    const dirs = await this.#folder.folders();
    if (this.#jobs.size > dirs.length) {
      const present = new Set(dirs);
      for (const dir of this.#jobs.keys()) if (!present.has(dir)) this.#jobs.delete(dir);
    }
    const turns = Math.ceil(dirs.length / IDLE_CHECKS_PER_POLL);
    const yieldIfDue = breather();
    const plans: JobPlan[] = [];
    const read = new Map<string, Watched>();
    this.#turn++;
    for (const [index, dir] of dirs.entries()) {
      const watched = this.#jobs.get(dir);
      if (watched && !watched.sent && (index + this.#turn) % turns !== 0) continue;
      const touched = writtenAt(dir);
      if (touched !== undefined && touched !== watched?.readAt) {
        const next = await this.#readJob(dir, touched, new Set(watched?.sent), now);
        read.set(dir, next.watched);
        if (next.plan) plans.push(next.plan);
      }
      await yieldIfDue();
    }
    await sendPlanned(inOrder(plans), this.#sink, { signal });
    for (const [dir, watched] of read) this.#jobs.set(dir, watched);
  }

  async #readJob(
    dir: string,
    touched: Micros,
    sent: Set<string>,
    now: Micros,
  ): Promise<{ watched: Watched; plan?: JobPlan }> {
    const isQuiet = Math.abs(now - touched) > WRITING;
    const job = await this.#folder.listing(dir)?.read();
    // The list of minions is written just after the load.
    if (!job || (!isQuiet && !job.minions?.length && job.returns.length === 0)) {
      return { watched: isQuiet ? { readAt: touched } : { sent } };
    }
    const plan = planJob(job);
    const isDue = ({ at, node = '' }: Planned): boolean => !sent.has(node) && (isQuiet || at <= now - HOLD);
    const events = plan.events.filter(isDue);
    for (const { node = '' } of events) sent.add(node);
    const isFinished = isQuiet && job.returns.length >= (job.minions?.length || 1);
    return {
      watched: { readAt: isQuiet ? touched : undefined, sent: isFinished ? undefined : sent },
      plan: { ...plan, events },
    };
  }
}

/** The master's job cache, `cache:///var/cache/salt/master/jobs`. It is polled, which also works over NFS. */
export function cacheSource(url: URL, settings: SourceSettings): Source {
  const path = decodeURIComponent(url.host + url.pathname);
  return {
    address: `cache://${path}`,
    stored: true,
    async run(sink, signal) {
      let watcher: CacheWatcher | undefined;
      let isConnected = false;
      while (!signal.aborted) {
        try {
          if (!watcher) {
            const folder = new CacheFolder(path, settings.maxEventBytes, (error) => sink.badEvent(error));
            await folder.checkTimes(true);
            const started = new CacheWatcher(folder, sink);
            if (settings.since !== undefined) await started.skipBefore(settings.since, signal);
            watcher = started;
          }
          await watcher.poll(signal);
          if (!isConnected) sink.connected();
          isConnected = true;
        } catch (error) {
          if (!(error instanceof SourceError)) throw error;
          isConnected = false;
          sink.disconnected(error);
        }
        await pause(POLL_MILLIS, signal);
      }
    },
  };
}
