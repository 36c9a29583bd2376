import { LRUCache } from 'lru-cache';
import type { Changes } from './changes.ts';
import type { UpcomingJob } from './records.ts';

const MAX_UPCOMING_JOBS = 1000;

/** Owns what the extension or a batch says of a jid in the moment before its `new` event. */
export class UpcomingJobs {
  readonly #changes: Changes;
  readonly #byJid = new LRUCache<string, UpcomingJob>({
    max: MAX_UPCOMING_JOBS,
    dispose: (_upcoming, jid) => this.#changes.replaced('upcomingJobs', jid),
  });

  constructor(changes: Changes) {
    this.#changes = changes;
  }

  get(jid: string): UpcomingJob | undefined {
    return this.#byJid.peek(jid);
  }

  entries(): [string, UpcomingJob][] {
    return [...this.#byJid.entries()];
  }

  update(jid: string, fields: UpcomingJob): void {
    this.#byJid.set(jid, { ...this.get(jid), ...fields });
    this.#changes.replaced('upcomingJobs', jid);
  }

  remove(jid: string): void {
    this.#byJid.delete(jid);
  }
}
