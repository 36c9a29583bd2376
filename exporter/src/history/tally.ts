/** Adds up records by state. It counts 144 million results in half a second, so it keeps to typed arrays. */
import { MAX_LISTS_IN_MEMORY } from './catalog.ts';
import { NOT_RUN, WOULD_CHANGE } from './durations.ts';
import { QueryError } from './queries.ts';
import { CHANGED, FAILED, type StateRunRecord } from './records.ts';

/** A count for each code. It is more than 256 so that the states' counts do not compete for the same cache lines. */
const COUNTS_PER_STATE = 272;
/** Each takes a kilobyte. */
const MAX_STATES = 100_000;
/** A node is flaky for a state that has gone from failure to success there this often. */
const FLAKY_AFTER = 2;

/** What has been counted for a state. */
export interface StateTally {
  readonly state: number;
  /** Where its counts begin. */
  readonly offset: number;
  nodes: number;
  changes: number;
  failures: number;
  flakyNodes: number;
}

interface ListTally {
  states: StateTally[];
  offsets: Int32Array;
}

interface NodeTally {
  /** For each list that it has run, the positions that have had no result yet. */
  withoutResult: Map<ListTally, number[]>;
  /** The states that had a result in the lists that are no longer in memory. */
  seen: Set<StateTally>;
  failing: Set<StateTally>;
  recoveries: Map<StateTally, number>;
}

const hasResult = (code: number): boolean => code !== NOT_RUN && code !== WOULD_CHANGE;

const emptyTally = (state: number, offset: number): StateTally => ({
  state,
  offset,
  nodes: 0,
  changes: 0,
  failures: 0,
  flakyNodes: 0,
});

/** The inner loop. Reading four codes at once makes it almost twice as fast. */
function countCodes(counts: Int32Array, offsets: Int32Array, bytes: DataView, start: number): void {
  const { length } = offsets;
  let at = 0;
  for (; at + 3 < length; at += 4) {
    const codes = bytes.getInt32(start + at, true);
    counts[(offsets[at]! + (codes & 255)) | 0]!++;
    counts[(offsets[at + 1]! + ((codes >>> 8) & 255)) | 0]!++;
    counts[(offsets[at + 2]! + ((codes >>> 16) & 255)) | 0]!++;
    counts[(offsets[at + 3]! + (codes >>> 24)) | 0]!++;
  }
  for (; at < length; at++) counts[offsets[at]! + bytes.getUint8(start + at)]!++;
}

/** The tallies of the states in some records. */
export class Tally {
  readonly #statesOf: (list: number) => number[];
  readonly #isWanted: (state: number) => boolean;
  readonly #maxLists: number;
  /** Stands for every state that is not wanted, which is cheaper than leaving them out. */
  readonly #unwanted = emptyTally(0, 0);
  readonly #states = new Map<number, StateTally>();
  readonly #lists = new Map<number, ListTally>();
  readonly #nodes = new Map<number, NodeTally>();
  #counts = new Int32Array(0);

  constructor(
    statesOf: (list: number) => number[],
    isWanted: (state: number) => boolean,
    maxLists = MAX_LISTS_IN_MEMORY,
  ) {
    this.#statesOf = statesOf;
    this.#isWanted = isWanted;
    this.#maxLists = maxLists;
  }

  /** Adds a real run. Each node's have to come in order. */
  add(record: StateRunRecord): void {
    const list = this.#lists.get(record.list) ?? this.#addList(record.list);
    let node = this.#nodes.get(record.node);
    if (!node) {
      node = { withoutResult: new Map(), seen: new Set(), failing: new Set(), recoveries: new Map() };
      this.#nodes.set(record.node, node);
    }
    countCodes(this.#counts, list.offsets, record.bytes, record.codesStart);

    const waiting = node.withoutResult.get(list);
    if (!waiting || waiting.some((position) => hasResult(record.code(position)))) {
      const left = (waiting ?? [...list.states.keys()]).filter((position) => !hasResult(record.code(position)));
      node.withoutResult.set(list, left);
    }

    let failed: Set<StateTally> | undefined;
    record.forEachMark((position, mark) => {
      const state = list.states[position]!;
      if (mark & CHANGED) state.changes++;
      if (!(mark & FAILED)) return;
      state.failures++;
      (failed ??= new Set()).add(state);
    });
    if (failed || node.failing.size > 0) this.#trackFailures(node, list, record, failed);
  }

  /** The wanted states that have a result, each with how often it had each code. */
  finish(): { tally: StateTally; counts: Int32Array }[] {
    this.#forgetLists();
    return [...this.#states.values()]
      .filter(({ nodes }) => nodes > 0)
      .map((tally) => ({ tally, counts: this.#counts.subarray(tally.offset, tally.offset + COUNTS_PER_STATE) }));
  }

  #trackFailures(node: NodeTally, list: ListTally, record: StateRunRecord, failed: Set<StateTally> | undefined): void {
    for (const state of node.failing) {
      const position = list.states.indexOf(state);
      if (failed?.has(state) || position < 0 || !hasResult(record.code(position))) continue;
      node.failing.delete(state);
      const recoveries = (node.recoveries.get(state) ?? 0) + 1;
      node.recoveries.set(state, recoveries);
      if (recoveries === FLAKY_AFTER) state.flakyNodes++;
    }
    for (const state of failed ?? []) node.failing.add(state);
  }

  /** Counts each node for the states that have had a result on it, after which the lists are not needed. */
  #forgetLists(): void {
    for (const { withoutResult, seen } of this.#nodes.values()) {
      for (const [{ states }, positions] of withoutResult) {
        const without = new Set(positions);
        states.forEach((state, position) => {
          if (without.has(position) || seen.has(state)) return;
          seen.add(state);
          state.nodes++;
        });
      }
      withoutResult.clear();
    }
    this.#lists.clear();
  }

  #addState(state: number): StateTally {
    if (!this.#isWanted(state)) return this.#unwanted;
    if (this.#states.size >= MAX_STATES) {
      const cause = `the question covers more than ${MAX_STATES} different states`;
      throw new QueryError('invalid', `${cause}: narrow it with a shorter window ("from", "to"), "node" or "sls"`);
    }
    const tally = emptyTally(state, (this.#states.size + 1) * COUNTS_PER_STATE);
    this.#states.set(state, tally);
    return tally;
  }

  #addList(id: number): ListTally {
    if (this.#lists.size >= this.#maxLists) this.#forgetLists();
    const states = this.#statesOf(id).map((state) => this.#states.get(state) ?? this.#addState(state));
    const needed = (this.#states.size + 1) * COUNTS_PER_STATE;
    if (needed > this.#counts.length) {
      const counts = new Int32Array(Math.ceil(1.5 * needed));
      counts.set(this.#counts);
      this.#counts = counts;
    }
    const list = { states, offsets: new Int32Array(states.map(({ offset }) => offset)) };
    this.#lists.set(id, list);
    return list;
  }
}
