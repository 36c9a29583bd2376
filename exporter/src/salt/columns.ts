/** Reads and builds `StateColumns`. Whatever shows or stores a return's states is a view of those. */
import { type Interval, type Micros, within } from './clock.ts';
import type { State, StateColumns, StateDetail, StateKey } from './facts.ts';
import { type Account, listOf, withKeys } from './known-states.ts';
import { type Outcome, plainVerdict } from './verdict.ts';

/** The outcomes that a state can have. Their positions are stored, so a new one goes at the end. */
export const STATE_OUTCOMES: readonly Outcome[] = [
  'unchanged',
  'changed',
  'would_change',
  'failed',
  'blocked',
  'skipped',
];

/** The entry for a state, among entries that are in the list's order. */
function entryAt<T extends { index: number }>(entries: readonly T[], index: number): T | undefined {
  let low = 0;
  let high = entries.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (entries[middle]!.index < index) low = middle + 1;
    else high = middle;
  }
  return entries[low]?.index === index ? entries[low] : undefined;
}

/** How a state ended. */
export const outcomeAt = ({ outcomes }: Pick<StateColumns, 'outcomes'>, index: number): Outcome =>
  STATE_OUTCOMES[outcomes[index]!]!;

/** When a state ran. */
export const intervalAt = (columns: StateColumns, index: number): Interval =>
  within(columns, columns.starts[index]!, columns.durations[index]!);

/** What a state is known by, with the name that it has on this node. */
export function keyAt({ list, names }: StateColumns, index: number): StateKey {
  const own = entryAt(names, index);
  return own ? { ...list.states[index]!, name: own.name } : list.states[index]!;
}

/** When a state changed something, if it did or would. */
export const changeTime = (columns: StateColumns, { index, verdict, changed }: StateDetail): Micros | undefined =>
  verdict.outcome === 'changed' || changed.length > 0 ? intervalAt(columns, index).start : undefined;

/** Puts a `State` together. */
export function stateOf(
  { sls, function: stateFunction }: Pick<StateKey, 'sls' | 'function'>,
  { id, name }: Pick<StateKey, 'id' | 'name'>,
  sharesId: boolean | undefined,
  order: number,
  { start, end }: Interval,
  timed: boolean,
  { verdict, changes, attempts }: Account,
): State {
  const state: State = { id, name, function: stateFunction, sls, order, start, end, timed, verdict, changes, attempts };
  if (sharesId && name !== id) state.sharesId = true;
  return state;
}

/** One state. Each call makes a new object. */
export function stateAt(columns: StateColumns, index: number): State {
  const key = keyAt(columns, index);
  const names = entryAt(columns.names, index)?.returned ?? key;
  const timed = !Number.isNaN(columns.durations[index]);
  const detail = entryAt(columns.details, index) ?? { verdict: plainVerdict(outcomeAt(columns, index)) };
  return stateOf(key, names, key.sharesId, index, intervalAt(columns, index), timed, detail);
}

/** Every state, in the order that they ran. */
export const allStates = (columns: StateColumns): State[] =>
  columns.list.states.map((_listed, index) => stateAt(columns, index));

/** Columns for states that did not come in one return, such as those of progress events. They lack the keys of `changes`. */
export function columnsOf(states: readonly State[], partial: boolean): StateColumns {
  const start = states.reduce((least, state) => Math.min(least, state.start), states[0]?.start ?? 0);
  return {
    start,
    end: states.reduce((most, { end }) => Math.max(most, end), start),
    list: listOf(withKeys(states.map((state) => ({ ...state, sls: state.sls || undefined })))),
    outcomes: Uint8Array.from(states, ({ verdict }) => STATE_OUTCOMES.indexOf(verdict.outcome)),
    starts: Float64Array.from(states, (state) => state.start),
    durations: Float64Array.from(states, (state) => (state.timed ? state.end - state.start : NaN)),
    names: [],
    details: states.flatMap(({ verdict, changes, attempts }, index) =>
      verdict.outcome === 'unchanged' && !attempts
        ? []
        : { index, verdict, changed: [], packages: [], changes, attempts },
    ),
    partial,
  };
}

/** Stands for the states of a call that did not compile. */
export const NO_COLUMNS: StateColumns = columnsOf([], true);
