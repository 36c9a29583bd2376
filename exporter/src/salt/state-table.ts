import { stateDuration } from './clock.ts';
import { STATE_OUTCOMES } from './columns.ts';
import { isLost } from './fast-path/templates.ts';
import type { KnownState, KnownStates } from './known-states.ts';
import { checkStates, MAX_STATES } from './limits.ts';
import { attemptsOf, isRenamed, positionOf, type StateRow } from './state-rows.ts';
import { Deferred, type SaltMap } from './values.ts';
import { type StateCounts, stateOutcome } from './verdict.ts';

/** A row that has more to say than its outcome and its times. */
interface KeptRow {
  index: number;
  row: StateRow;
  /** Its return gives another ID or name than its key. */
  renamed: boolean;
}

/** Where each state of the table that is being filled says that it ran. Tables are filled one at a time. */
const positions = new Float64Array(MAX_STATES);

/** The states of one return, gathered row by row from msgpack or from decoded data. Nothing in it is scrubbed yet. */
export class StateTable extends Deferred {
  known: KnownState[];
  /** Positions in `STATE_OUTCOMES`. */
  readonly outcomes: Uint8Array;
  /** When each started by its own machine's clock, or NaN. `readColumns` moves them to the master's. */
  readonly starts: Float64Array;
  readonly durations: Float64Array;
  readonly positions = positions;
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
    // A buffer costs more to allocate than to fill, so the columns share one.
    const buffer = new ArrayBuffer(17 * length);
    this.starts = new Float64Array(buffer, 0, length);
    this.durations = new Float64Array(buffer, 8 * length, length);
    this.outcomes = new Uint8Array(buffer, 16 * length, length);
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
    this.starts[index] = row.timeOfDay() ?? NaN;
    this.durations[index] = stateDuration(row.duration) ?? NaN;
    positions[index] = positionOf(row);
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
    const { size } = this;
    let inOrder = 1;
    while (inOrder < size && !(positions[inOrder]! < positions[inOrder - 1]!)) inOrder++;
    if (inOrder >= size) return this;
    const order = [...this.known.keys()].sort((a, b) => positions[a]! - positions[b]!);
    this.known = order.map((from) => this.known[from]!);
    for (const column of [this.outcomes, this.starts, this.durations]) column.set(order.map((from) => column[from]!));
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
