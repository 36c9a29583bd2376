/** Counts each state's nodes, changes, failures and flaky nodes. It runs for every record, so it allocates little. */
import { MAX_LISTS_IN_MEMORY } from './catalog.ts';
import { NOT_RUN, WOULD_CHANGE } from './durations.ts';
import { CHANGED, FAILED, type StateRunRecord } from './records.ts';

/** A node is flaky for a state that has gone from failure to success there this often. */
const FLAKY_AFTER = 2;

/** What has been counted for a state. */
export interface StateTally {
  readonly state: number;
  nodes: number;
  changes: number;
  failures: number;
  flakyNodes: number;
}

/** A list that a node has run. */
interface NodeList {
  id: number;
  states: StateTally[];
  /** The positions that have had no result on the node yet. Undefined once all have. */
  withoutResult: number[] | undefined;
}

interface NodeTally {
  last: NodeList | undefined;
  lists: Map<number, NodeList>;
  /** The states that had a result in the lists that are no longer in memory. */
  seen: Set<StateTally>;
  failing: StateTally[] | undefined;
  recoveries: Map<StateTally, number>;
}

const hasResult = (code: number): boolean => code !== NOT_RUN && code !== WOULD_CHANGE;

function trackFailures(node: NodeTally, states: StateTally[], record: StateRunRecord, failed: StateTally[]): void {
  for (const state of node.failing ?? []) {
    if (failed.includes(state)) continue;
    const position = states.indexOf(state);
    if (position < 0 || !hasResult(record.code(position))) {
      failed.push(state);
      continue;
    }
    const recoveries = (node.recoveries.get(state) ?? 0) + 1;
    node.recoveries.set(state, recoveries);
    if (recoveries === FLAKY_AFTER) state.flakyNodes++;
  }
  node.failing = failed.length > 0 ? failed : undefined;
}

/** The tallies of the states in some records. */
export class Tally {
  readonly #statesOf: (list: number) => number[];
  readonly #isWanted: (state: number) => boolean;
  readonly #maxLists: number;
  /** Stands for every state that is not wanted. */
  readonly #unwanted: StateTally = { state: 0, nodes: 0, changes: 0, failures: 0, flakyNodes: 0 };
  readonly #states = new Map<number, StateTally>();
  readonly #lists = new Map<number, StateTally[]>();
  readonly #nodes = new Map<number, NodeTally>();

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
    const node = this.#nodes.get(record.node) ?? this.#addNode(record.node);
    const list = node.last?.id === record.list ? node.last : this.#switchList(node, record.list);
    if (list.withoutResult) this.#noteResults(list, record);

    let failed: StateTally[] | undefined;
    for (let at = 0, { markCount } = record; at < markCount; at++) {
      const mark = record.mark(at);
      const state = list.states[mark >>> 2]!;
      if (mark & CHANGED) state.changes++;
      if (!(mark & FAILED) || state === this.#unwanted) continue;
      state.failures++;
      if (!failed?.includes(state)) (failed ??= []).push(state);
    }
    if (failed || node.failing) trackFailures(node, list.states, record, failed ?? []);
  }

  /** The wanted states that have a result. */
  finish(): StateTally[] {
    this.#forgetLists();
    return [...this.#states.values()].filter(({ nodes }) => nodes > 0);
  }

  #noteResults(list: NodeList, record: StateRunRecord): void {
    const positions = list.withoutResult!;
    let left = 0;
    for (const position of positions) if (!hasResult(record.code(position))) positions[left++] = position;
    if (left === 0) list.withoutResult = undefined;
    else if (left < positions.length) positions.length = left;
  }

  /** Counts each node for the states that have had a result on it, after which the lists are not needed. */
  #forgetLists(): void {
    for (const node of this.#nodes.values()) {
      for (const { states, withoutResult } of node.lists.values()) {
        const without = new Set(withoutResult);
        states.forEach((state, position) => {
          if (without.has(position) || node.seen.has(state)) return;
          node.seen.add(state);
          state.nodes++;
        });
      }
      node.lists.clear();
      node.last = undefined;
    }
    this.#lists.clear();
  }

  #addNode(id: number): NodeTally {
    const node: NodeTally = {
      last: undefined,
      lists: new Map(),
      seen: new Set(),
      failing: undefined,
      recoveries: new Map(),
    };
    this.#nodes.set(id, node);
    return node;
  }

  #addState(state: number): StateTally {
    if (!this.#isWanted(state)) return this.#unwanted;
    const tally = { state, nodes: 0, changes: 0, failures: 0, flakyNodes: 0 };
    this.#states.set(state, tally);
    return tally;
  }

  #switchList(node: NodeTally, id: number): NodeList {
    if (!this.#lists.has(id)) {
      if (this.#lists.size >= this.#maxLists) this.#forgetLists();
      this.#lists.set(
        id,
        this.#statesOf(id).map((state) => this.#states.get(state) ?? this.#addState(state)),
      );
    }
    const states = this.#lists.get(id)!;
    if (!node.lists.has(id))
      node.lists.set(id, { id, states, withoutResult: states.map((_state, position) => position) });
    return (node.last = node.lists.get(id)!);
  }
}
