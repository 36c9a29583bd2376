import { LRUCache } from 'lru-cache';
import type { Labels } from './catalog.ts';

/** A value that was used more recently than this is never evicted, so that its counters do not reset. */
const MIN_IDLE_MILLIS = 24 * 3_600_000;

/** Identifies a set of labels among others with the same names in the same order. */
export const labelsKey = (labels: Labels): string => JSON.stringify(Object.values(labels));

/** Deletes the entries that have all the `wanted` labels, and returns them. */
export function deleteMatching<T extends { labels: Labels }>(entries: Map<string, T>, wanted: Labels): T[] {
  const pairs = Object.entries(wanted);
  const deleted: T[] = [];
  for (const [key, entry] of entries) {
    if (!pairs.every(([name, value]) => entry.labels[name] === value)) continue;
    entries.delete(key);
    deleted.push(entry);
  }
  return deleted;
}

/** The values that hold a place under one cap. A value is one label, or a combination of several. */
export class LabelPool {
  readonly #cap: number;
  readonly #values: LRUCache<string, { labels: Labels; usedMillis: number }>;

  constructor(cap: number, evicted: (labels: Labels) => void) {
    this.#cap = cap;
    // Unlike `max`, `maxSize` allocates nothing in advance.
    this.#values = new LRUCache({
      maxSize: Math.max(1, cap),
      sizeCalculation: () => 1,
      dispose: ({ labels }) => evicted(labels),
    });
  }

  /** Whether `use` would succeed. */
  accepts(labels: Labels, nowMillis: number): boolean {
    return this.#values.has(labelsKey(labels)) || this.#hasRoom(nowMillis);
  }

  /** Marks a value as in use, evicting an idle one if need be. False if there is no room for it. */
  use(labels: Labels, nowMillis: number): boolean {
    const key = labelsKey(labels);
    const known = this.#values.get(key);
    if (known) known.usedMillis = nowMillis;
    else if (this.#hasRoom(nowMillis)) this.#values.set(key, { labels, usedMillis: nowMillis });
    else return false;
    return true;
  }

  #hasRoom(nowMillis: number): boolean {
    if (this.#values.size < this.#cap) return true;
    const [oldest] = this.#values.rvalues();
    return oldest !== undefined && nowMillis - oldest.usedMillis >= MIN_IDLE_MILLIS;
  }
}
