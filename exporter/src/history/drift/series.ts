/**
 * The rules of drift. For each node and state, history has the unbroken series of failures, of changes and of "would
 * change" that reach to the present. A series outlives the retention of its first results, and goes with its latest.
 */
import type { Micros } from '../../salt/clock.ts';
import { certainlyLacked } from '../compare/differences.ts';
import { NOT_RUN, WOULD_CHANGE } from '../tables/durations.ts';
import { DRIFT_KINDS } from '../../contract/queries.ts';
import { CHANGED, FAILED, type StateRunRecord } from '../tables/records.ts';
import type { LatestResult, Lookups } from './lookups.ts';

export const FAILING = DRIFT_KINDS.indexOf('failing');
export const RECURRING = DRIFT_KINDS.indexOf('recurring');
const PENDING = DRIFT_KINDS.indexOf('pending');
/** This many changes in a row are drift. */
export const RECURRING_AFTER = 3;

export interface DriftSeries extends LatestResult {
  kind: number;
  /** The times of its first three results. */
  times: Micros[];
  /** Since when its state is known to belong to the node's highstate. */
  inHighstate: Micros | null;
  /** The state run of its latest result. */
  stateRun: number;
}

export const seriesKey = ({ state, kind }: Pick<DriftSeries, 'state' | 'kind'>): number =>
  state * DRIFT_KINDS.length + kind;

/**
 * What some series were before a time, but for their latest results, which the state runs from then on put right.
 * A series that has ended since is not missed, because the state run that ended it would end it again.
 */
export const seriesBefore = (all: readonly DriftSeries[], time: Micros): DriftSeries[] =>
  all.flatMap((series) => {
    const { times, inHighstate } = series;
    if (times[0]! >= time) return [];
    if (times.at(-1)! < time && (inHighstate ?? 0) < time) return series;
    const known = inHighstate !== null && inHighstate < time ? inHighstate : null;
    return { ...series, times: times.filter((each) => each < time), inHighstate: known };
  });

/** One node's series, which follow its state runs in the order that they happened. */
export class NodeDrift {
  readonly #lookups: Lookups;
  readonly #series = new Map<number, DriftSeries>();
  /** Gives the list of the node's last whole highstate. */
  #lastHighstate: () => number | undefined;

  /** `lastHighstate` is called only if it matters. */
  constructor(lookups: Lookups, series: readonly DriftSeries[], lastHighstate = (): number | undefined => undefined) {
    this.#lookups = lookups;
    for (let at = 0; at < series.length; at++) this.#series.set(seriesKey(series[at]!), series[at]!);
    this.#lastHighstate = () => this.#setLastHighstate(lastHighstate());
  }

  /** A series that no state run has touched is still the object that was given. */
  get series(): DriftSeries[] {
    return [...this.#series.values()];
  }

  isFailing(state: number): boolean {
    return this.#series.has(seriesKey({ state, kind: FAILING }));
  }

  add(record: StateRunRecord): void {
    const isRoutine = record.routine && !this.#lookups.context(record.context).deployment;
    const extended: DriftSeries[] = [];
    const extend = (kind: number, position: number): void => void extended.push(this.#extend(kind, record, position));
    record.forEachWouldChange((position) => extend(PENDING, position));
    if (!record.dry) {
      record.forEachMark((position, mark) => {
        if (mark & FAILED) extend(FAILING, position);
        if (mark & CHANGED && isRoutine) extend(RECURRING, position);
      });
    }
    if (!record.didNotCompile) {
      for (const series of this.#series.values()) this.#review(series, record, isRoutine);
      if (record.wholeHighstate) this.#setLastHighstate(record.list);
    }
    for (const series of extended) this.#series.set(seriesKey(series), series);
  }

  #setLastHighstate(list: number | undefined): number | undefined {
    this.#lastHighstate = () => list;
    return list;
  }

  #statesOfLastHighstate(): number[] {
    const list = this.#lastHighstate();
    return list === undefined ? [] : this.#lookups.list(list).identities;
  }

  /** Takes a series out, so that it is not reviewed, and gives it with one more result. */
  #extend(kind: number, record: StateRunRecord, position: number): DriftSeries {
    const { id: stateRun, list, context, time } = record;
    const state = this.#lookups.list(list).identities[position]!;
    const key = seriesKey({ state, kind });
    const earlier = this.#series.get(key);
    if (earlier) this.#series.delete(key);
    const times = earlier ? earlier.times.concat(time).slice(0, RECURRING_AFTER) : [time];
    const isInHighstate = record.highstate || (!earlier && this.#statesOfLastHighstate().includes(state));
    const inHighstate = earlier?.inHighstate ?? (isInHighstate && !record.didNotCompile ? time : null);
    return { state, kind, times, inHighstate, stateRun, position, list, context };
  }

  /** Ends a series that a state run does not extend, if that run shows that it is over. */
  #review(series: DriftSeries, record: StateRunRecord, isRoutine: boolean): void {
    const position = this.#lookups.positionIn(record, series);
    const isOver =
      position < 0
        ? this.#lookups.compiles(record, series) || this.#isLeftOut(series, record)
        : endsSeries(series.kind, record, position, isRoutine);
    if (isOver) this.#series.delete(seriesKey(series));
    else if (position >= 0 && record.highstate && series.inHighstate === null)
      this.#series.set(seriesKey(series), { ...series, inHighstate: record.time });
  }

  /** Whether a run lacks a state that it would have, if the state were still meant for the node and out of line. */
  #isLeftOut(series: DriftSeries, record: StateRunRecord): boolean {
    const isDropped = record.wholeHighstate && series.inHighstate !== null;
    if (!isDropped && !(record.terse && record.whole)) return false;
    const [now, before] = [this.#lookups.context(record.context), this.#lookups.context(series.context)];
    if (!isDropped && now.call !== before.call) return false;
    if (now.saltenv !== before.saltenv && (now.saltenv !== null || before.saltenv !== 'base')) return false;
    if (!record.endsInFailure) return true;
    const states = new Set(this.#lookups.list(record.list).identities);
    const wasPassed = (earlier: number[]): boolean => certainlyLacked(earlier, states, true).includes(series.state);
    return wasPassed(this.#lookups.list(series.list).identities) || wasPassed(this.#statesOfLastHighstate());
  }
}

/** Whether the state at a position ends a series that it does not extend. */
function endsSeries(kind: number, record: StateRunRecord, position: number, isRoutine: boolean): boolean {
  const code = record.code(position);
  if (kind === RECURRING) return isRoutine;
  if (kind === FAILING) return !record.dry && code !== NOT_RUN && code !== WOULD_CHANGE;
  // An `onchanges` state that is skipped has nothing left to do. One that a failure blocks, or `mock=True` skips, may have.
  return code !== NOT_RUN || (!record.hasFailure && record.ranAnyState);
}
