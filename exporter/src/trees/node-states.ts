/** Views of a node's states. They read its columns or its list alike, and make an object only for each state that they give. */
import type { Micros } from '../salt/clock.ts';
import { allStates, outcomeAt, stateAt } from '../salt/columns.ts';
import type { State, StateColumns } from '../salt/facts.ts';
import { interest, isTelling, SLOW } from '../salt/states.ts';
import type { NodePart, NodeResult } from './node-part.ts';

/** A node's part or its late result. */
export type WithStates = Pick<NodeResult, 'columns' | 'states'>;

/** What a state is picked by, without being built. */
type Ending = Pick<State, 'verdict' | 'attempts'>;

const STATES_PER_JOB = 5000;
const FAILED_STATES_PER_JOB = 50_000;
const MIN_STATES_PER_NODE = 3;

const hasFailed = ({ verdict }: Ending): boolean => verdict.result === 'failure';
const hasChanged = ({ verdict }: Ending): boolean => verdict.outcome === 'changed';

/** How many states there are to view. Saved output and a stored run can have fewer than their `counts`. */
export const stateCount = ({ columns, states }: WithStates): number => columns?.outcomes.length ?? states?.length ?? 0;

/** Whether a node returned states that its part does not have. */
export const lacksStates = (part: NodePart): boolean =>
  stateCount(part.late ?? part) < ((part.late ?? part).counts?.total ?? 0);

/** About what a listed state takes in memory. */
export const STATE_BYTES = 300;

/** About what they take in memory, besides the list that nodes share. */
export function bytesOfStates({ columns, states }: WithStates): number {
  if (!columns) return STATE_BYTES * (states?.length ?? 0);
  let bytes = 600 + 17 * columns.outcomes.length + 100 * columns.names.length;
  if (columns.warnings) for (const { text } of columns.warnings) bytes += 50 + text.length;
  for (let at = 0; at < columns.details.length; at++) {
    const { verdict, changed, packages } = columns.details[at]!;
    bytes +=
      150 + (verdict.reason?.length ?? 0) + (verdict.stderr?.length ?? 0) + 30 * changed.length + 100 * packages.length;
  }
  return bytes;
}

/** All of them, in the order that they ran. */
export const statesOf = ({ columns, states = [] }: WithStates): readonly State[] =>
  columns ? allStates(columns) : states;

/** The state at a position of the return. */
export const stateByOrder = ({ columns, states }: WithStates, order: number): State | undefined =>
  columns ? stateAt(columns, order) : states?.find((state) => state.order === order);

/** The states that are `wanted`, one at a time. It must not want a state that changed nothing at its first attempt. */
export function* statesWhere(
  { columns, states = [] }: WithStates,
  wanted: (state: Ending) => boolean,
): Generator<State, undefined> {
  if (!columns) return void (yield* states.filter(wanted));
  for (const detail of columns.details) if (wanted(detail)) yield stateAt(columns, detail.index);
}

export const failedStates = (result: WithStates): Generator<State, undefined> => statesWhere(result, hasFailed);

export const firstFailedState = (result: WithStates): State | undefined => failedStates(result).next().value;

let scratch = new Float64Array(256);

/** Those of these positions that have the `count` highest scores, in their order. Of equal scores, the earlier wins. */
function highest(positions: number[], scores: number[], count: number): number[] {
  if (positions.length <= count) return positions;
  if (scratch.length < scores.length) scratch = new Float64Array(scores.length);
  const sorted = scratch.subarray(0, scores.length);
  for (let at = 0; at < scores.length; at++) sorted[at] = -scores[at]!;
  const lowest = -sorted.sort()[count - 1]!;
  let ties = count - sorted.indexOf(-lowest);
  return positions.filter((_position, at) => scores[at]! > lowest || (scores[at] === lowest && ties-- > 0));
}

/** How many states to choose of one node. */
export interface StateChoice {
  /** The first so many that failed. */
  failed: number;
  /** So many of the rest: slow and changed ones first, and each kind by its length. */
  others: number;
  /** None that was quick and changed nothing. */
  onlyNotable?: boolean;
}

/** The states that tell the most, in the order that they ran. */
export function topStates({ columns, states = [] }: WithStates, choice: StateChoice): State[] {
  const failed: number[] = [];
  const others: number[] = [];
  const scores: number[] = [];
  const count = columns ? columns.outcomes.length : states.length;
  // Mostly there are enough that changed, and the quick ones that did not need no look.
  const skipsQuick = columns && (choice.onlyNotable || columns.details.filter(hasChanged).length >= choice.others);
  for (let at = 0; at < count; at++) {
    if (skipsQuick && columns.outcomes[at] === 0 && !(columns.durations[at]! >= SLOW)) continue;
    const outcome = columns ? outcomeAt(columns, at) : states[at]!.verdict.outcome;
    const score = interest(outcome, columns ? columns.durations[at]! || 0 : states[at]!.end - states[at]!.start);
    if (outcome === 'failed') {
      if (failed.length < choice.failed) failed.push(at);
    } else if (choice.others > 0 && (!choice.onlyNotable || isTelling(score))) {
      others.push(at);
      scores.push(score);
    }
  }
  const best = highest(others, scores, choice.others);
  const chosen = failed.length > 0 ? failed.concat(best).sort((a, b) => a - b) : best;
  return chosen.map((at) => (columns ? stateAt(columns, at) : states[at]!));
}

/** One node's equal share, where a job has room for only so many states: in its trace, or in its stored run. */
export const shareOfStates = (nodes: number, perJob = STATES_PER_JOB): number =>
  Math.max(MIN_STATES_PER_NODE, Math.floor(perJob / Math.max(1, nodes)));

/** A result with a list of its top states in place of all, for where history has the rest. */
export function withTopStates<Result extends WithStates>(result: Result, choice: StateChoice): Result {
  if (stateCount(result) === 0 && !result.columns) return result;
  return { ...result, columns: undefined, states: topStates(result, choice) };
}

/** What one of a job's `nodes` keeps where there is no room for all of its states. */
export const fewStates = (nodes: number, others = shareOfStates(nodes)): StateChoice => ({
  failed: shareOfStates(nodes, FAILED_STATES_PER_JOB),
  others,
});

/** A part as a finished run stores it. Where history has the rest, that is only what a late return's findings need. */
export function storedPart(part: NodePart, nodes: number, isInHistory: boolean): NodePart {
  const choice = isInHistory ? fewStates(nodes, nodes > 1 ? 2 : 0) : fewStates(nodes);
  return part.late
    ? { ...withTopStates(part, fewStates(nodes)), late: withTopStates(part.late, choice) }
    : withTopStates(part, choice);
}

/** A list's IDs, and each state's position among them. One ID can stand for several states. */
const idsOfLists = new WeakMap<StateColumns['list'], { ids: string[]; positions: Uint32Array }>();

function idsOf({ list }: StateColumns): { ids: string[]; positions: Uint32Array } {
  let known = idsOfLists.get(list);
  if (!known) {
    const byId = new Map<string, number>();
    const positions = Uint32Array.from(list.states, ({ id }) => byId.get(id) ?? byId.set(id, byId.size).size - 1);
    idsOfLists.set(list, (known = { ids: [...byId.keys()], positions }));
  }
  return known;
}

/** How long a node spent under each state ID, where that was `atLeast` so long. A state that did not run has no length. */
export function stateLengths(result: WithStates, atLeast: Micros = 0): Map<string, Micros> {
  const { columns } = result;
  const lengths = new Map<string, Micros>();
  if (
    !columns ||
    columns.names.some(({ index, returned }) => returned && returned.id !== columns.list.states[index]!.id)
  ) {
    for (const { id, start, end, timed, verdict } of statesOf(result)) {
      if (timed && verdict.result !== 'skip') lengths.set(id, (lengths.get(id) ?? 0) + end - start);
    }
    return atLeast > 0 ? new Map([...lengths].filter(([, length]) => length >= atLeast)) : lengths;
  }
  const { ids, positions } = idsOf(columns);
  const { starts, durations, start, end } = columns;
  const shortest = ids.length === positions.length ? atLeast : 0;
  for (let at = 0; at < positions.length; at++) {
    if (durations[at]! < shortest) continue;
    const outcome = outcomeAt(columns, at);
    if (Number.isNaN(durations[at]) || outcome === 'skipped' || outcome === 'blocked') continue;
    const length = Math.min(end, starts[at]! + durations[at]!) - Math.max(start, starts[at]!);
    const id = ids[positions[at]!]!;
    lengths.set(id, (lengths.get(id) ?? 0) + Math.max(0, length));
  }
  for (const [id, length] of lengths) if (length < atLeast) lengths.delete(id);
  return lengths;
}
