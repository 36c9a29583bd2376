/** Chooses the nodes and states that fit a trace's budget: failures first, then slow and changed states. */
import type { Steps } from '../lockstep.ts';
import type { CustomEvent, State } from '../salt/facts.ts';
import { interest, isTelling } from '../salt/states.ts';
import { isBad } from '../salt/verdict.ts';
import { failedStates, firstFailedState, type StateChoice, statesOf, topStates } from '../trees/node-states.ts';
import { ATTR } from './attributes.ts';
import { type Describer, type NodeAccount, spanEvent, warningEvents } from './describe.ts';
import type { Guard } from './guard.ts';
import { type Span, spanBytes } from './span.ts';
import { StateSpan } from './state-span.ts';

/**
 * How full the trace may be for each class of span to be let in. While a run goes on, nobody knows what its later
 * steps will bring, so the less informative a span is, the sooner it has to leave room.
 */
const SHARE_WHILE_RUNNING = {
  firstFailures: 1,
  failures: 0.7,
  nodes: 0.8,
  telling: 0.6,
  preparations: 0.4,
  plain: 0.25,
};
const SHARE_AT_THE_END = { firstFailures: 1, failures: 0.9, nodes: 0.9, telling: 1, preparations: 1, plain: 1 };
/** The count of what was left out is added to a span after it was measured. */
const COUNT_BYTES = 32;
/** More than nearly any state's span takes. */
const ROOMY_SPAN_BYTES = 1000;

/** A node that could get a span. */
export interface Candidate {
  account: NodeAccount;
  events: readonly CustomEvent[];
  isBad: boolean;
  span?: Span;
  /** Building its span threw, so `span` is only there for its states to hang below. */
  isLost?: boolean;
  preparation?: Span;
  /** By the state's position. A state whose span threw has none. */
  stateSpans?: Map<number, Span | undefined>;
}

/** Throws if the account has no verdict. */
export const candidateOf = (account: NodeAccount, events: readonly CustomEvent[]): Candidate => ({
  account,
  events,
  isBad: isBad(account.verdict.result),
});

/** A job's candidates. `parent` is absent for a late return, whose job span has been sent. */
export interface Group {
  parentSpanId: string;
  parent?: Span;
  nodes: Candidate[];
  /** The job was never seen, so its start is a guess. */
  isRebuilt?: boolean;
  /** Which of each node's states compete for the room that failures and nodes leave. */
  choice: StateChoice;
}

interface Item {
  group: Group;
  node: Candidate;
  state: State | undefined;
  /** The higher goes first. */
  score: number;
  /** The state's, if it was built to be measured. It is null if that threw. */
  span: StateSpan | null | undefined;
}

const length = ({ start, end }: { start: number; end: number }): number => end - start;

function stateItem({ group, node }: Item, state: State | undefined): Item {
  return { group, node, state, score: state ? interest(state.verdict.outcome, length(state)) : 0, span: undefined };
}

const byScore = (a: Item, b: Item): number => b.score - a.score;

/** The states of these jobs' nodes that compete for room. */
function competingStates(jobs: Item[][]): { telling: Item[]; plain: Item[] } {
  const telling: Item[] = [];
  const plain: Item[] = [];
  for (const nodes of jobs) {
    for (const node of nodes) {
      for (const state of topStates(node.node.account, node.group.choice)) {
        const item = stateItem(node, state);
        (isTelling(item.score) ? telling : plain).push(item);
      }
    }
  }
  return { telling, plain };
}

/** The first item of every list, then the second of every list, and so on. */
function* inTurns<T>(lists: Iterable<T>[]): Generator<T> {
  for (let left = lists.map((list) => list[Symbol.iterator]()); left.length > 0;) {
    const turn = left;
    left = [];
    for (const list of turn) {
      const next = list.next();
      if (next.done) continue;
      left.push(list);
      yield next.value;
    }
  }
}

function* failuresOf(node: Item): Generator<Item> {
  for (const state of failedStates(node.node.account)) yield stateItem(node, state);
}

/** The narrowest span for a node's event is the state that fired it, or the only one that ran at the time. */
function stateOf(event: CustomEvent, states: readonly State[]): State | undefined {
  const fitting = states.filter((state) =>
    event.state === undefined ? event.at >= state.start && event.at <= state.end : state.id === event.state,
  );
  return fitting.length === 1 ? fitting[0] : undefined;
}

function finish(group: Group, spans: Span[], guard: Guard): void {
  let omittedNodes = 0;
  let omittedStates = 0;
  let omittedEvents = 0;
  for (const { account, events, span, isLost, preparation, stateSpans } of group.nodes) {
    const own = isLost ? undefined : span;
    if (own) spans.push(own);
    if (preparation) spans.push(preparation);
    const firstState = spans.length;
    for (const order of stateSpans ? [...stateSpans.keys()].sort((a, b) => a - b) : []) {
      const child = stateSpans!.get(order);
      if (child) spans.push(child);
    }
    const omitted = (account.counts?.total ?? 0) - (spans.length - firstState);
    omittedStates += Math.max(0, omitted);
    if (!own) {
      omittedNodes++;
      omittedEvents += events.length;
      continue;
    }
    if (omitted > 0) own.attributes[ATTR.statesOmitted] = omitted;
    own.events = undefined;
    if (account.columns?.warnings)
      for (const [order, event] of guard(() => warningEvents(account)) ?? [])
        ((stateSpans?.get(order) ?? own).events ??= []).push(event);
    let states: readonly State[] | undefined;
    for (const event of events) {
      guard(() => {
        const state = stateOf(event, (states ??= statesOf(account)));
        (((state && stateSpans?.get(state.order)) ?? own).events ??= []).push(spanEvent(event));
      });
    }
  }
  const attributes = group.parent?.attributes ?? {};
  if (omittedNodes > 0) attributes[ATTR.nodesOmitted] = omittedNodes;
  if (omittedStates > 0) attributes[ATTR.statesOmitted] = omittedStates;
  if (omittedEvents > 0) attributes[ATTR.eventsOmitted] = omittedEvents + Number(attributes[ATTR.eventsOmitted] ?? 0);
}

/** What is kept longest when unsent spans must be dropped: failures, then runs, steps and jobs, then nodes and changes. */
export function priorityOf(span: Span): number {
  if (span.error !== undefined) return 3;
  if (span instanceof StateSpan) return Number(span.shared.attributes[ATTR.outcome] !== 'unchanged');
  return span.attributes[ATTR.node] === undefined ? 2 : 1;
}

/** How much of a trace's budget is taken, and whether the trace ends with these spans. */
interface Room {
  budget: number;
  bytesSent: number;
  last: boolean;
}

/** Gives nodes and states their spans while there is room. It is a class since V8 compiles closures anew every so often. */
class Admission {
  bytesSent: number;
  readonly #describer: Describer;
  readonly #room: Room;
  readonly #guard: Guard;

  constructor(describer: Describer, room: Room, guard: Guard) {
    this.#describer = describer;
    this.#room = room;
    this.#guard = guard;
    this.bytesSent = room.bytesSent;
  }

  /** Admits items in order, until one does not fit the share of their class. */
  fill(kind: keyof typeof SHARE_AT_THE_END, items: Iterable<Item>): void {
    const ceiling = this.#ceiling(kind);
    if (this.bytesSent < ceiling) for (const item of items) if (!this.admit(item, ceiling)) return;
  }

  /** Admits states, the most informative first. In a small trace all of them fit, and need no sorting. */
  fillBest(kind: 'telling' | 'plain', items: Item[]): void {
    const room = this.#ceiling(kind) - this.bytesSent;
    const isSmall = items.length * ROOMY_SPAN_BYTES < room && items.every(({ node }) => node.span);
    let bytes = 0;
    for (const item of isSmall ? items : []) {
      const { node, state } = item;
      if (!node.stateSpans?.has(state!.order))
        bytes += (item.span = this.#newSpan(state!, node.span!) ?? null)?.bytes ?? 0;
    }
    this.fill(kind, isSmall && bytes <= room ? items : items.sort(byScore));
  }

  #newSpan(state: State, parent: Span): StateSpan | undefined {
    return this.#guard(() => this.#describer.state(state, parent));
  }

  /** Gives the nodes that have a span one for the time before their first state. */
  fillPreparations(jobs: Item[][]): void {
    const ceiling = this.#ceiling('preparations');
    for (const items of jobs) {
      for (const { group, node } of items) {
        if (!node.span || group.isRebuilt) continue;
        const span = this.#guard(() => this.#describer.preparation(node.account, node.span!));
        if (!span) continue;
        if (this.bytesSent + spanBytes(span) > ceiling) return;
        this.bytesSent += spanBytes(span);
        node.preparation = span;
      }
    }
  }

  #ceiling(kind: keyof typeof SHARE_AT_THE_END): number {
    const { budget, last } = this.#room;
    const full = budget * (last ? SHARE_AT_THE_END : SHARE_WHILE_RUNNING)[kind];
    // While the run goes on, no job takes more than half of what is left.
    return last ? full : (this.bytesSent + full) / 2;
  }

  admit(item: Item, ceiling: number): boolean {
    const { group, node, state } = item;
    if (state ? node.stateSpans?.has(state.order) : node.span) return true;
    const parent = node.span ?? this.#nodeSpan(group, node);
    const child = state && (item.span === undefined ? this.#newSpan(state, parent) : (item.span ?? undefined));
    const childBytes = child?.bytes;
    const bytes = (node.span ? 0 : spanBytes(parent) + COUNT_BYTES) + (childBytes ?? 0);
    if (this.bytesSent + bytes > ceiling) return false;
    this.bytesSent += bytes;
    node.span = parent;
    if (state) (node.stateSpans ??= new Map()).set(state.order, child);
    return true;
  }

  #nodeSpan({ parentSpanId }: Group, node: Candidate): Span {
    const span = this.#guard(() => this.#describer.node(node.account, parentSpanId, node.events));
    if (span) return span;
    node.isLost = true;
    return (node.span = this.#describer.bareNode(node.account, parentSpanId));
  }
}

const nodeItems = (group: Group): Item[] =>
  group.nodes.map((node) => ({ group, node, state: undefined, score: 0, span: undefined }));

const firstFailures = (nodes: Item[]): Item[] =>
  nodes.filter(({ node }) => node.isBad).map((item) => stateItem(item, firstFailedState(item.node.account)));

/** Nodes with events come first, and then the slowest. */
const byNotability = (a: Item, b: Item): number =>
  Math.sign(b.node.events.length) - Math.sign(a.node.events.length) || length(b.node.account) - length(a.node.account);

/** The spans of the nodes and states that fit, and the bytes of the trace with them. Parents get counts of the rest. */
export function* fitNodes(
  groups: Group[],
  describer: Describer,
  room: Room,
  guard: Guard,
): Steps<{ spans: Span[]; bytesSent: number }> {
  const admission = new Admission(describer, room, guard);
  const all = groups.map(nodeItems);
  const bad = all.map(firstFailures).filter((items) => items.length > 0);
  if (bad.length > 0) {
    yield;
    // However full the trace is, each job shows its first failure.
    for (const items of bad) admission.admit(items[0]!, Infinity);
    admission.fill('firstFailures', inTurns(bad));
    admission.fill('failures', inTurns(bad.flat().map(failuresOf)));
  }
  yield;
  const ordered = all.map((items) => items.toSorted(byNotability));
  admission.fill('nodes', ordered.length === 1 ? ordered[0]! : inTurns(ordered));
  yield;
  const { telling, plain } = competingStates(admission.bytesSent < room.budget ? all : []);
  admission.fillBest('telling', telling);
  admission.fillPreparations(ordered);
  admission.fillBest('plain', plain);

  const spans: Span[] = [];
  for (const group of groups) finish(group, spans, guard);
  return { spans, bytesSent: admission.bytesSent };
}
