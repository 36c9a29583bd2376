/** Items by key, in the order that the keys first appear. Node 20 has no `Map.groupBy`. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** How many items have each key, in the same order. */
export function countBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, number> {
  const counts = new Map<Key, number>();
  for (const key of Array.from(items, keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** The value of a key, which is made and added if the map has none. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

export const recordFrom = <Key extends string, Value>(
  keys: readonly Key[],
  valueOf: (key: Key) => Value,
): Record<Key, Value> => Object.fromEntries(keys.map((key) => [key, valueOf(key)])) as Record<Key, Value>;

/** Orders texts by their code units, which is faster than by a locale, and the same everywhere. */
export const byText = (a = '', b = ''): number => (a < b ? -1 : a > b ? 1 : 0);

/** The middle of some numbers. */
export function median(values: readonly number[]): number | undefined {
  const sorted = new Float64Array(values).sort();
  const middle = (sorted.length - 1) / 2;
  return sorted.length === 0 ? undefined : (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}
