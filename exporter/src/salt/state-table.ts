import { stateDuration } from './clock.ts';
import { STATE_OUTCOMES } from './columns.ts';
import { isLost } from './fast-path/templates.ts';
import type { KnownState, KnownStates } from './known-states.ts';
import { checkStates, MAX_STATES } from './limits.ts';
import { attemptsOf, isRenamed, LAST_POSITION, positionOf, type StateRow } from './state-rows.ts';
import { Deferred, type SaltMap } from './values.ts';
import { type StateCounts, stateOutcome } from './verdict.ts';

/** A row that has more to say than its outcome and its times. */
interface KeptRow {
  index: number;
  row: StateRow;
  /** Its return gives another ID or name than its key. */
  renamed: boolean;
}

/** The states of one return, gathered row by row from msgpack or from decoded data. Nothing in it is scrubbed yet. */
export class StateTable extends Deferred {
  known: KnownState[];
  /** Positions in `STATE_OUTCOMES`. */
  outcomes: number[];
  /** When each started by its own machine's clock, or NaN. */
  timesOfDay: number[];
  durations: number[];
  /** Where each says that it ran. */
  readonly positions: number[];
  readonly kept: KeptRow[] = [];
  readonly counts: StateCounts = { total: 0, changed: 0, failed: 0, blocked: 0, skipped: 0, would_change: 0 };
  readonly #states: KnownStates;
  readonly #map: Deferred | undefined;

  /** It is to get `size` rows. `map` is what they are read from, for a reader that does not expect states. */
  constructor(states: KnownStates, size: number, map?: Deferred) {
    super();
    this.#states = states;
    this.#map = map;
    const length = Math.min(size, MAX_STATES);
    this.known = new Array<KnownState>(length);
    this.outcomes = new Array<number>(length);
    this.timesOfDay = new Array<number>(length);
    this.durations = new Array<number>(length);
    this.positions = new Array<number>(length);
  }

  /** The state that came after the last one in an earlier return. */
  get expected(): KnownState | undefined {
    const { total } = this.counts;
    return total > 0 ? this.known[total - 1]!.next : undefined;
  }

  get size(): number {
    return this.known.length;
  }

  open(): SaltMap {
    return this.#map?.open() ?? {};
  }

  /** Gives a row the values of a state that changed nothing, and says nothing of its times or its order. */
  clearRow(index: number): void {
    this.outcomes[index] = 0;
    this.timesOfDay[index] = this.durations[index] = NaN;
    this.positions[index] = LAST_POSITION;
  }

  /** Adds any state, and says whether it keeps the row. A row that is not kept may be used again for the next state. */
  add(row: StateRow): boolean {
    const { expected } = this;
    const index = this.counts.total++;
    checkStates(index + 1);
    const met = row.findByNames(this.#states.byNames);
    const known = (this.known[index] = met ?? this.#states.of(row));
    const renamed = !met && isRenamed(row, known);
    if (!met && !renamed) this.#states.byNames.keep(known);
    if (index > 0) this.known[index - 1]!.next = known;
    // A state with the node's name in it takes the place of another node's.
    known.next ??= expected?.next;
    this.timesOfDay[index] = row.timeOfDay() ?? NaN;
    this.durations[index] = stateDuration(row.duration) ?? NaN;
    this.positions[index] = positionOf(row);
    const outcome = stateOutcome(row);
    this.outcomes[index] = STATE_OUTCOMES.indexOf(outcome);
    if (outcome !== 'unchanged') {
      this.counts[outcome as keyof StateCounts]++;
    } else if (!renamed && !attemptsOf(row) && row.warnings() === undefined) {
      if (isLost(known.template)) known.misses = 0;
      // A comment may differ every time, so the template is renewed ever more seldom.
      if (known === expected && (++known.misses & (known.misses - 1)) === 0) known.template = row.saveTemplate();
      return false;
    }
    this.kept.push({ index, row, renamed });
    return true;
  }

  /** Puts the states in the order that they ran, once the last has been added. */
  finish(): this {
    const { positions } = this;
    let inOrder = 1;
    while (inOrder < positions.length && !(positions[inOrder]! < positions[inOrder - 1]!)) inOrder++;
    if (inOrder >= positions.length) return this;
    const order = [...positions.keys()].sort((a, b) => positions[a]! - positions[b]!);
    const sorted = <T>(column: T[]): T[] => order.map((from) => column[from]!);
    this.known = sorted(this.known);
    this.outcomes = sorted(this.outcomes);
    this.timesOfDay = sorted(this.timesOfDay);
    this.durations = sorted(this.durations);
    const moved = new Map(order.map((from, to) => [from, to]));
    for (const kept of this.kept) kept.index = moved.get(kept.index)!;
    this.kept.sort((a, b) => a.index - b.index);
    return this;
  }
}

/** The table of these rows. */
export function tableOf(rows: readonly StateRow[], states: KnownStates): StateTable {
  checkStates(rows.length);
  const table = new StateTable(states, rows.length);
  for (const row of rows) table.add(row);
  return table.finish();
}
