/**
 * Work on many items, done one step at a time for all of them. A step that is taken for dozens of items in a row finds its
 * code and data in the processor's cache, and takes a third of the time that it does between other steps.
 */

/** Work on one item, which yields after each step. */
export type Steps<Result = void> = Generator<void, Result>;

const MAX_GROUP = 64;
const MAPPED_PER_STEP = 500;

/** Takes all the steps at once. */
export function atOnce<Result>(steps: Generator<unknown, Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Takes one step or more. It gives false if `isTimeUp` made it leave some. */
export function takeSteps(steps: Steps, isTimeUp: () => boolean): boolean {
  while (!steps.next().done) if (isTimeUp()) return false;
  return true;
}

/** Maps a list, some hundreds of items in each step. */
export function* mapInSteps<Item, Result>(items: Iterable<Item>, map: (item: Item) => Result): Steps<Result[]> {
  const results: Result[] = [];
  for (const item of items) if (results.push(map(item)) % MAPPED_PER_STEP === 0) yield;
  return results;
}

/** Items that have a key in common depend on each other, so the later one only begins when the earlier is done. */
export function inLockstep<Item>(
  items: Iterable<Item>,
  stepsOf: (item: Item) => Steps<unknown>,
  keysOf: (item: Item) => readonly string[] = () => [],
): void {
  let group: Steps<unknown>[] = [];
  const taken = new Set<string>();
  const finish = (): void => {
    while (group.length > 0) group = group.filter((steps) => !steps.next().done);
    taken.clear();
  };
  for (const item of items) {
    const keys = keysOf(item);
    if (group.length >= MAX_GROUP || keys.some((key) => taken.has(key))) finish();
    for (const key of keys) taken.add(key);
    group.push(stepsOf(item));
  }
  finish();
}
