import { LRUCache } from 'lru-cache';
import type { StateRun } from '../trees/state-run.ts';

const RECENT_RETURNS = 50_000;

/**
 * Knows a return that comes under two jids, which the tracker cannot. A final return names no jid for the slices of a
 * batch, so the copies in it get a made-up one, and a backfill may also bring their originals.
 */
export class RecentReturns {
  /** Whether it was a copy, by node and fingerprint. */
  readonly #seen = new LRUCache<string, boolean>({ max: RECENT_RETURNS });

  isRepeat({ node, fingerprint, copy }: StateRun): boolean {
    if (fingerprint === undefined) return false;
    const key = `${node}\0${fingerprint}`;
    const wasCopy = this.#seen.get(key);
    if (wasCopy !== undefined && wasCopy !== copy) return true;
    this.#seen.set(key, copy);
    return false;
  }
}
