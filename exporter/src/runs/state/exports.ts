import { LRUCache } from 'lru-cache';
import type { Changes } from './changes.ts';
import type { ClosedJob, Job } from './records.ts';

export const MAX_CLOSED_JOBS = 10_000;
const MAX_CLOSED_CHARACTERS = 8_000_000;

/** Owns what has been exported: which open jobs have been sent, and the most recent jobs whose traces have closed. */
export class Exports {
  readonly #changes: Changes;
  readonly #unsent = new Set<Job>();
  readonly #unasked = new Set<Job>();
  readonly #closed = new LRUCache<string, ClosedJob>({
    max: MAX_CLOSED_JOBS,
    maxSize: MAX_CLOSED_CHARACTERS,
    sizeCalculation: (closed) => 1 + closed.returned.length,
    dispose: (_closed, jid) => this.#changes.replaced('closedJobs', jid),
  });

  constructor(changes: Changes) {
    this.#changes = changes;
  }

  /** The open jobs whose spans have not been sent, oldest first. */
  get unsent(): ReadonlySet<Job> {
    return this.#unsent;
  }

  /** Those of them that a minion began by itself. */
  get unasked(): ReadonlySet<Job> {
    return this.#unasked;
  }

  get closed(): Pick<LRUCache<string, ClosedJob>, 'get' | 'peek' | 'has' | 'values'> {
    return this.#closed;
  }

  track(job: Job): void {
    if (job.exported.sent) return;
    this.#unsent.add(job);
    if (job.seen.origin) this.#unasked.add(job);
  }

  forget(job: Job): void {
    this.#unsent.delete(job);
    this.#unasked.delete(job);
  }

  markSent(job: Job): void {
    this.#changes.editJob(job, job.exported).sent = true;
    this.forget(job);
  }

  addTraceBytes(top: Job, bytes: number): void {
    this.#changes.editJob(top, top.exported).traceBytes = (top.exported.traceBytes ?? 0) + bytes;
  }

  setClosed(closed: ClosedJob): void {
    this.#closed.set(closed.jid, closed);
    this.#changes.replaced('closedJobs', closed.jid);
  }
}
