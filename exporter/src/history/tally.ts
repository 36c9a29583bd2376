/** Adds up records by state. It counts 144 million results in half a second, so it keeps to typed arrays. */
import { NOT_RUN, WOULD_CHANGE } from './durations.ts';
import { CHANGED, FAILED, type StateRunRecord } from './records.ts';

/** A count for each code. It is more than 256 so that the states' counts do not compete for the same cache lines. */
const COUNTS_PER_STATE = 272;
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
  positions: Map<StateTally, number>;
}

interface NodeTally {
  /** For each list that it has run, the positions that have had no result yet. */
  withoutResult: Map<ListTally, number[]>;
  failing: Set<StateTally>;
  recoveries: Map<StateTally, number>;
}

const hasResult = (code: number): boolean => code !== NOT_RUN && code !== WOULD_CHANGE;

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
  readonly #states = new Map<number, StateTally>();
  readonly #lists = new Map<number, ListTally>();
  readonly #nodes = new Map<number, NodeTally>();
  #counts = new Int32Array(0);

  constructor(statesOf: (list: number) => number[]) {
    this.#statesOf = statesOf;
  }

  /** Adds a real run. Each node's have to come in order. */
  add(record: StateRunRecord): void {
    const list = this.#lists.get(record.list) ?? this.#addList(record.list);
    let node = this.#nodes.get(record.node);
    if (!node) {
      node = { withoutResult: new Map(), failing: new Set(), recoveries: new Map() };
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

  /** The states that have a result, each with how often it had each code. Call it once. */
  finish(): { tally: StateTally; counts: Int32Array }[] {
    for (const { withoutResult } of this.#nodes.values()) {
      const seen = new Set<StateTally>();
      for (const [{ states }, positions] of withoutResult) {
        const without = new Set(positions);
        states.forEach((state, position) => without.has(position) || seen.add(state));
      }
      for (const state of seen) state.nodes++;
    }
    return [...this.#states.values()]
      .filter(({ nodes }) => nodes > 0)
      .map((tally) => ({ tally, counts: this.#counts.subarray(tally.offset, tally.offset + COUNTS_PER_STATE) }));
  }

  #trackFailures(node: NodeTally, list: ListTally, record: StateRunRecord, failed: Set<StateTally> | undefined): void {
    for (const state of node.failing) {
      const position = list.positions.get(state);
      if (failed?.has(state) || position === undefined || !hasResult(record.code(position))) continue;
      node.failing.delete(state);
      const recoveries = (node.recoveries.get(state) ?? 0) + 1;
      node.recoveries.set(state, recoveries);
      if (recoveries === FLAKY_AFTER) state.flakyNodes++;
    }
    for (const state of failed ?? []) node.failing.add(state);
  }

  #addList(id: number): ListTally {
    const states = this.#statesOf(id).map((state) => {
      if (!this.#states.has(state)) {
        const offset = this.#states.size * COUNTS_PER_STATE;
        this.#states.set(state, { state, offset, nodes: 0, changes: 0, failures: 0, flakyNodes: 0 });
      }
      return this.#states.get(state)!;
    });
    const needed = this.#states.size * COUNTS_PER_STATE;
    if (needed > this.#counts.length) {
      const counts = new Int32Array(2 * needed);
      counts.set(this.#counts);
      this.#counts = counts;
    }
    const offsets = Int32Array.from(states, ({ offset }) => offset);
    const list = { states, offsets, positions: new Map(states.map((state, position) => [state, position])) };
    this.#lists.set(id, list);
    return list;
  }
}
