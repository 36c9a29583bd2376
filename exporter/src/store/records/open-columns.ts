/** What the checkpoint stores of a return whose states are in history: only what history does not keep of them. */
import type { Micros } from '../../salt/clock.ts';
import { STATE_OUTCOMES } from '../../salt/columns.ts';
import type { OwnName, StateColumns, StateDetail, StateKey, StateList } from '../../salt/facts.ts';
import { listOf } from '../../salt/known-states.ts';
import { plainVerdict } from '../../salt/verdict.ts';
import { packNumbers, unpackNumbers } from './packed-numbers.ts';

/** These names are those on disk. */
export interface SavedColumns {
  start: Micros;
  end: Micros;
  /** For each state, the pause since the end of the one before, and then its duration, or -1 if it has none: see `packed-numbers.ts`. */
  times: string;
  /** Each reason for which states were skipped, with their positions. */
  skipped?: [reason: string, indexes: number[]][];
  /** The states that were retried, and changed nothing. */
  retried?: [index: number, attempts: number][];
  /** The states that rewrote their ID or name. */
  returned?: [index: number, id: string, name: string][];
  warnings?: StateColumns['warnings'];
  partial?: boolean;
}

/** A state as history gives it back, with the name that it has on its node. */
export type StateInHistory = StateKey & Omit<StateDetail, 'index'>;

const unlessEmpty = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);

export function saveColumns(columns: StateColumns): SavedColumns {
  const { start, end, starts, durations, details, names, warnings, partial } = columns;
  const times = new Array<Micros>(2 * starts.length);
  for (let index = 0, last = start; index < starts.length; index++) {
    const duration = durations[index]!;
    times[2 * index] = starts[index]! - last;
    times[2 * index + 1] = duration >= 0 ? duration : -1;
    last = starts[index]! + (duration || 0);
  }
  const skipped = new Map<string, number[]>();
  const retried: SavedColumns['retried'] = [];
  for (let at = 0; at < details.length; at++) {
    const { index, verdict, attempts } = details[at]!;
    const { outcome, reason = '' } = verdict;
    if (outcome === 'skipped' && !skipped.get(reason)?.push(index)) skipped.set(reason, [index]);
    if (attempts && (outcome === 'skipped' || outcome === 'unchanged')) retried.push([index, attempts]);
  }
  const returned: SavedColumns['returned'] = [];
  for (const own of names) if (own.returned) returned.push([own.index, own.returned.id, own.returned.name]);
  return {
    start,
    end,
    times: packNumbers(times),
    skipped: unlessEmpty([...skipped]),
    retried: unlessEmpty(retried),
    returned: unlessEmpty(returned),
    warnings,
    partial: partial || undefined,
  };
}

/** Puts returns together again. Those with the same states share one list, as they did when they were read. */
export class ColumnsLoader {
  readonly #lists = new Map<string, StateList>();

  /** Gives nothing if history no longer has this return. */
  load(saved: SavedColumns, states: readonly StateInHistory[] | undefined): StateColumns | undefined {
    const { start, end, warnings, partial = false } = saved;
    const times = unpackNumbers(saved.times);
    if (states?.length !== times.length / 2) return undefined;
    const list = this.#listOf(states);
    const reasons = new Map(
      saved.skipped?.flatMap(([reason, indexes]) => indexes.map((index) => [index, reason] as const)),
    );
    const retried = new Map(saved.retried);
    const returned = new Map(saved.returned?.map(([index, id, name]) => [index, { id, name }]));
    const [starts, durations] = [new Float64Array(states.length), new Float64Array(states.length)];
    const [names, details]: [OwnName[], StateDetail[]] = [[], []];
    let last = start;
    states.forEach(({ name, verdict: kept, changed, packages, changes, attempts: keptAttempts }, index) => {
      const duration = times[2 * index + 1]!;
      starts[index] = last + times[2 * index]!;
      durations[index] = duration < 0 ? NaN : duration;
      last = starts[index] + Math.max(0, duration);
      if (returned.has(index) || name !== list.states[index]!.name)
        names.push({ index, name, returned: returned.get(index) });
      const reason = reasons.get(index) ?? kept.reason;
      const verdict = reason === undefined ? plainVerdict(kept.outcome) : { ...kept, reason };
      const attempts = retried.get(index) ?? keptAttempts;
      if (verdict.outcome !== 'unchanged' || attempts)
        details.push({ index, verdict, changed, packages, changes, attempts });
    });
    const outcomes = Uint8Array.from(states, ({ verdict }) => STATE_OUTCOMES.indexOf(verdict.outcome));
    return { start, end, list, outcomes, starts, durations, names, details, warnings, partial };
  }

  #listOf(states: readonly StateInHistory[]): StateList {
    const keys = states.map(({ key }) => key).join();
    let list = this.#lists.get(keys);
    if (!list) {
      list = listOf(
        states.map(({ key, sls, id, function: fun, name, sharesId }) => ({
          key,
          sls,
          id,
          function: fun,
          name,
          sharesId,
        })),
      );
      this.#lists.set(keys, list);
    }
    return list;
  }
}
