/** The numbers in a row of `states`. */
import type { StateStatistics } from '../../contract/history.ts';
import type { StateSort } from '../../contract/queries.ts';
import { MILLIS_OF_CODE, UNTIMED } from '../tables/durations.ts';
import type { StateTally } from './tally.ts';

type Figures = Pick<StateStatistics, StateSort>;

/** A state's figures on one node or day, or on all. */
export interface Counted extends Pick<StateTally, 'state' | 'row'> {
  /** The node's id or the day, and else 0. */
  group: number;
  figures: Figures;
}

const TIMED_CODES = [...MILLIS_OF_CODE.keys()];

const seconds = (millis: number): number => Math.round(millis) / 1000;

/** `counts` is by code. Where only some codes can have a count, `codes` has those in ascending order. */
export function figuresOf(
  { nodes, changes, failures, flakyNodes }: Omit<StateTally, 'state' | 'row'>,
  counts: Int32Array,
  codes: readonly number[] = TIMED_CODES,
): Figures {
  let timed = 0;
  let total = 0;
  for (const code of codes) {
    if (code >= UNTIMED) break;
    timed += counts[code]!;
    total += counts[code]! * MILLIS_OF_CODE[code]!;
  }
  const millisAt = (rank: number): number => {
    let at = 0;
    for (let seen = counts[codes[0]!]!; seen <= rank; seen += counts[codes[at]!]!) at++;
    return MILLIS_OF_CODE[codes[at]!]!;
  };
  const middle = (timed - 1) / 2;
  return {
    nodes,
    results: timed + counts[UNTIMED]!,
    changes,
    failures,
    flakyNodes,
    totalSeconds: seconds(total),
    medianSeconds: timed > 0 ? seconds((millisAt(Math.floor(middle)) + millisAt(Math.ceil(middle))) / 2) : null,
    maxSeconds: timed > 0 ? seconds(millisAt(timed - 1)) : null,
  };
}
