/** Counts each state's nodes, changes, failures and flaky nodes. It runs for every record, so it allocates little. */
import { MAX_LISTS_IN_MEMORY } from '../tables/catalog.ts';
import { NOT_RUN, WOULD_CHANGE } from '../tables/durations.ts';
import { CHANGED, FAILED, type StateRunRecord } from '../tables/records.ts';
import type { WantedList, WantedLists } from './wanted-lists.ts';

/** A node is flaky for a state that has gone from failure to success there this often. */
export const FLAKY_AFTER = 2;

/** What has been counted for a state. */
export interface StateTally {
  /** Its identity. */
  readonly state: number;
  /** Its row in the list that was met last, which has a recent name. */
  row: number;
  nodes: number;
  changes: number;
  failures: number;
  flakyNodes: number;
}

interface Counted extends StateTally {
  /** The node that was counted in `nodes` last. */
  lastNode: NodeTally | undefined;
}

/** A state whose latest result on a node is a failure, and where it was among that run's wanted states. */
interface Failing {
  state: Counted;
  index: number;
}

/** The wanted states of a list, with their tallies. */
interface CountedList extends Pick<WantedList, 'positions' | 'indexes'> {
  id: number;
  states: Counted[];
  /** How many nodes have run only this list, with a result for each state. They are counted for its states all at once. */
  plainNodes: number;
}

/** The indexes of a list's states that have had no result on a node yet. Undefined once all have. */
type WithoutResult = number[] | undefined;

interface NodeTally {
  last: CountedList | undefined;
  withoutResult: WithoutResult;
  /** The other lists that it has run. */
  others: Map<CountedList, WithoutResult> | undefined;
  /** The states that had a result in the lists that are no longer in memory. */
  seen: Counted[] | undefined;
  failing: Failing[] | undefined;
  /** A state for each time that it went from failure to success. */
  recoveries: Counted[] | undefined;
}

const uncounted = (state: number): Counted => ({
  state,
  row: state,
  nodes: 0,
  changes: 0,
  failures: 0,
  flakyNodes: 0,
  lastNode: undefined,
});

export const hasResult = (code: number): boolean => code !== NOT_RUN && code !== WOULD_CHANGE;

/** Of the states at `indexes`, or of all, those that have no result in this record. */
function stillWithoutResult({ positions }: CountedList, record: StateRunRecord, indexes?: number[]): WithoutResult {
  let left: WithoutResult;
  for (let at = 0; at < (indexes ?? positions).length; at++) {
    const index = indexes ? indexes[at]! : at;
    if (!hasResult(record.code(positions[index]!))) (left ??= []).push(index);
  }
  return left;
}

function countFlaky(recoveries: Counted[]): void {
  const counts = new Map<Counted, number>();
  for (const state of recoveries) {
    if (counts.set(state, (counts.get(state) ?? 0) + 1).get(state) === FLAKY_AFTER) state.flakyNodes++;
  }
}

/** Counts a node for the states that have had their first result on it, and adds them to `seen` if that is given. */
function countNode(node: NodeTally, last: CountedList, seen?: Counted[]): void {
  for (const state of node.seen ?? []) state.lastNode = node;
  for (const [list, withoutResult] of [...(node.others ?? []), [last, node.withoutResult] as const]) {
    const without = withoutResult && new Set(withoutResult);
    list.states.forEach((state, index) => {
      if (state.lastNode === node || without?.has(index)) return;
      state.lastNode = node;
      state.nodes++;
      seen?.push(state);
    });
  }
}

function trackFailures(
  node: NodeTally,
  { states, positions }: CountedList,
  record: StateRunRecord,
  failed: Failing[] | undefined,
): void {
  for (const before of node.failing ?? []) {
    const { state } = before;
    if (failed?.some((each) => each.state === state)) continue;
    const index = states[before.index] === state ? before.index : states.indexOf(state);
    if (index >= 0 && hasResult(record.code(positions[index]!))) (node.recoveries ??= []).push(state);
    else (failed ??= []).push(before);
  }
  node.failing = failed;
}

/** The tallies of the states in some records. */
export class Tally {
  readonly #wanted: WantedLists;
  readonly #maxLists: number;
  readonly #states = new Map<number, Counted>();
  readonly #lists = new Map<number, CountedList>();
  /** By id. They are used again after `finish`. */
  readonly #nodes: NodeTally[] = [];

  constructor(wanted: WantedLists, maxLists = MAX_LISTS_IN_MEMORY) {
    this.#wanted = wanted;
    this.#maxLists = maxLists;
  }

  /** Adds a real run. Each node's have to come in order. */
  add(record: StateRunRecord): void {
    const node = this.#nodes[record.node] ?? this.#addNode(record.node);
    const list = node.last?.id === record.list ? node.last : this.#switchList(node, record);
    node.withoutResult &&= stillWithoutResult(list, record, node.withoutResult);

    let failed: Failing[] | undefined;
    for (let at = 0, { markCount } = record; at < markCount; at++) {
      const mark = record.mark(at);
      const index = list.indexes[mark >>> 2]!;
      if (index < 0) continue;
      const state = list.states[index]!;
      if (mark & CHANGED) state.changes++;
      if (!(mark & FAILED)) continue;
      state.failures++;
      if (!failed?.some((each) => each.state === state)) (failed ??= []).push({ state, index });
    }
    if (failed || node.failing) trackFailures(node, list, record, failed);
  }

  /** The wanted states that have a result. The next record begins a new count. */
  finish(): StateTally[] {
    for (const node of this.#nodes) {
      const { last, recoveries } = node;
      if (last && (node.others ?? node.seen ?? node.withoutResult)) countNode(node, last);
      else if (last) last.plainNodes++;
      if (recoveries && recoveries.length >= FLAKY_AFTER) countFlaky(recoveries);
      node.last = node.withoutResult = node.others = node.seen = node.failing = node.recoveries = undefined;
    }
    for (const { states, plainNodes } of this.#lists.values())
      for (const state of plainNodes > 0 ? new Set(states) : []) state.nodes += plainNodes;
    const counted = [...this.#states.values()].filter(({ nodes }) => nodes > 0);
    this.#states.clear();
    this.#lists.clear();
    return counted;
  }

  #forgetLists(): void {
    for (const node of this.#nodes) {
      if (node.last) countNode(node, node.last, (node.seen ??= []));
      node.last = node.withoutResult = node.others = undefined;
    }
    this.#lists.clear();
  }

  #addNode(id: number): NodeTally {
    while (this.#nodes.length <= id) {
      this.#nodes.push({
        last: undefined,
        withoutResult: undefined,
        others: undefined,
        seen: undefined,
        failing: undefined,
        recoveries: undefined,
      });
    }
    return this.#nodes[id]!;
  }

  #addState(state: number): Counted {
    const tally = uncounted(state);
    this.#states.set(state, tally);
    return tally;
  }

  #addList(id: number): CountedList {
    if (this.#lists.size >= this.#maxLists) this.#forgetLists();
    const { rows, identities, positions, indexes } = this.#wanted.of(id);
    const states = identities.map((state) => this.#states.get(state) ?? this.#addState(state));
    states.forEach((state, index) => (state.row = rows[index]!));
    const list = { id, states, positions, indexes, plainNodes: 0 };
    this.#lists.set(id, list);
    return list;
  }

  #switchList(node: NodeTally, record: StateRunRecord): CountedList {
    const list = this.#lists.get(record.list) ?? this.#addList(record.list);
    if (node.last) (node.others ??= new Map()).set(node.last, node.withoutResult);
    node.withoutResult = node.others?.has(list) ? node.others.get(list) : stillWithoutResult(list, record);
    return (node.last = list);
  }
}
