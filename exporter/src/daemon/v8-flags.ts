import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

const FLAGS = [
  // Little survives a collection of the young objects, so more threads only add to its CPU time.
  '--no-parallel-scavenge',
  // Node 20 has only a slow optimizing compiler. With its defaults, it takes a quarter of the CPU time of the first ten
  // thousand runs, mostly to copy functions into each of their callers.
  ...(process.versions.v8.startsWith('11.')
    ? ['--max-inlined-bytecode-size-cumulative=100', '--no-turbo-loop-peeling']
    : []),
];

const MIB = 2 ** 20;
/** More room for young objects saves no CPU time, and V8 would take up to 48 MiB on Node 20, and 192 MiB on Node 24. */
const SEMI_SPACE_MIB = 8;
/** On a machine with memory to spare, V8 would let garbage grow to three times the live objects before it collects it. */
const GARBAGE = { bytes: 20 * MIB, minPercent: 25, maxPercent: 70 };

const LOOK_MILLIS = 2;
const young = { mayGrow: false, lookedAt: 0 };

const given = [...process.execArgv, process.env.NODE_OPTIONS].join();

/** Sets a flag, unless Node was given one with this name. */
function set(flag: string, name = flag.replace(/^--(?:no-)?|=.*/g, '')): void {
  if (!given.includes(name)) setFlagsFromString(flag);
}

/** Only Node's command line can set the heap's limits, so this sets how much it grows from its present size. */
function limitGrowth(): void {
  const spaces = getHeapSpaceStatistics();
  const [fresh, old] = ['new_space', 'old_space'].map((name) => spaces.find((space) => space.space_name === name)!);
  young.mayGrow = fresh!.space_used_size + fresh!.space_available_size <= 0.75 * SEMI_SPACE_MIB * MIB;
  set(`--semi-space-growth-factor=${young.mayGrow ? 2 : 1}`, 'semi-space');
  const percent = Math.round((100 * GARBAGE.bytes) / old!.space_used_size);
  set(`--heap-growing-percent=${Math.min(GARBAGE.maxPercent, Math.max(GARBAGE.minPercent, percent))}`);
}

/** For code that allocates much in one turn of the loop. By the next, the young objects' room can have doubled twice. */
export function watchHeap(nowMillis: number): void {
  if (!young.mayGrow || nowMillis - young.lookedAt < LOOK_MILLIS) return;
  young.lookedAt = nowMillis;
  limitGrowth();
}

/** Sets V8's heap and compiler for a daemon, but for the flags that Node was given. */
export function tuneV8(): void {
  for (const flag of FLAGS) set(flag);
  // The flags hold for all threads, so one that starts later may never get more than it begins with.
  set(`--min-semi-space-size=${SEMI_SPACE_MIB / 2}`, 'semi-space');
  limitGrowth();
  new PerformanceObserver(limitGrowth).observe({ entryTypes: ['gc'] });
}
