import { entryOf } from '../contract/lists.ts';
import type { SavedFleet } from './saved.ts';

/** The alert rules bridge as much downtime. */
const MAX_BREAK_MILLIS = 15 * 60_000;
const SAVE_MILLIS = 60_000;

/** Since when each master has been read with no long break. What was not seen before that may still have happened. */
export class Listening {
  readonly #connected = new Map<string, Set<string>>();
  #periods = new Map<string, { since: number; until: number }>();

  connected(master: string, source: string, isUp: boolean): void {
    const sources = entryOf(this.#connected, master, () => new Set());
    if (isUp) sources.add(source);
    else sources.delete(source);
  }

  /** Gives true if what `save` gives has changed. */
  tick(nowMillis: number): boolean {
    let changed = false;
    for (const [master, sources] of this.#connected) {
      const { since = nowMillis, until = -Infinity } = this.#periods.get(master) ?? {};
      if (sources.size === 0 || nowMillis - until < SAVE_MILLIS) continue;
      this.#periods.set(master, { since: nowMillis - until > MAX_BREAK_MILLIS ? nowMillis : since, until: nowMillis });
      changed = true;
    }
    return changed;
  }

  /** For how many milliseconds since this time the master has been read. 0 during a long break. */
  millisSince(master: string, fromMillis: number, nowMillis: number): number {
    const period = this.#periods.get(master);
    if (!period || nowMillis - period.until > MAX_BREAK_MILLIS) return 0;
    return Math.max(0, nowMillis - Math.max(period.since, fromMillis));
  }

  save(): SavedFleet['listening'] {
    return [...this.#periods];
  }

  restore(saved: SavedFleet['listening']): void {
    this.#periods = new Map(saved);
  }
}
