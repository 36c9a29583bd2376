/**
 * Reads the two kinds of event that make up nearly all of a busy bus: a minion's return, and its progress. Each gives
 * only the fields that `reader.ts` looks at, and gives nothing for an event that is not of the usual form.
 */
import type { KnownStates } from '../known-states.ts';
import { MAX_MINION_VALUES } from '../limits.ts';
import { STATE_KEY_SEPARATOR } from '../state-rows.ts';
import { StateTable } from '../state-table.ts';
import type { SaltMap } from '../values.ts';
import { after, decoded, deferredMap, nameAt, PackedMap, valueAt } from './decode.ts';
import { ABSENT, FieldFinder } from './fields.ts';
import { contentStart, isMapHead, lengthAt } from './msgpack-layout.ts';
import { PackedState } from './packed-state.ts';
import { repeatedAt } from './repeated.ts';
import { hasMark } from './strings.ts';
import { readUnchanged } from './templates.ts';

const SEPARATOR = Buffer.from(STATE_KEY_SEPARATOR);
/** A state's key is split, hashed and kept, so a long one counts as a value for every so many bytes. */
const KEY_BYTES_PER_VALUE = 16;
const RETURN = new FieldFinder([
  ...(['cmd', 'id', '_stamp', 'fun', 'fun_args', 'arg', 'user', 'tgt', 'tgt_type', 'schedule', 'metadata'] as const),
  ...(['return', 'retcode', 'success', 'out', 'pid', '__peer_id'] as const),
]);
const PROGRESS = new FieldFinder(['cmd', 'id', '_stamp', 'data', '__peer_id']);
const PAYLOAD = new FieldFinder(['ret', 'len']);

const isMapAt = (bytes: Buffer, at: number): boolean => isMapHead(bytes[at] ?? 0);

/** Whether a map's entry is a state. Its key lies from `at` to `end`. */
function isState(bytes: Buffer, at: number, end = after(bytes, at)): boolean {
  if (!isMapAt(bytes, end)) return false;
  for (let index = contentStart(bytes, at); index <= end - SEPARATOR.length; index++) {
    if (bytes[index] === SEPARATOR[0] && hasMark(bytes, index, SEPARATOR)) return true;
  }
  return false;
}

/** Reads the `return` of a state run in the one pass over it. `table` is left undefined for any other. */
class ReturnedStates {
  readonly index = RETURN.index.return;
  table: StateTable | undefined;
  readonly #states: KnownStates;

  constructor(states: KnownStates) {
    this.#states = states;
  }

  read(bytes: Buffer, start: number): number {
    this.table = undefined;
    if (!isMapAt(bytes, start)) return after(bytes, start);
    const size = lengthAt(bytes, start);
    let at = contentStart(bytes, start);
    if (size > bytes.length || (size > 0 && !isState(bytes, at))) return after(bytes, start);
    const table = new StateTable(this.#states, size, deferredMap(bytes, start));
    let row = new PackedState(bytes);
    while (table.counts.total < size) {
      at = readUnchanged(bytes, at, table);
      if (table.counts.total === size) break;
      const value = after(bytes, at);
      if (!isState(bytes, at, value)) return after(bytes, start);
      decoded.add(Math.ceil((value - at) / KEY_BYTES_PER_VALUE));
      at = row.read(at, value);
      if (table.add(row)) row = new PackedState(bytes);
    }
    this.table = table.finish();
    return at;
  }
}

/** A state run that a final return repeats, read as a minion's own return is. Any other value stays as it is. */
export function asStateTable(value: unknown, states: KnownStates): unknown {
  if (!(value instanceof PackedMap) || !value.place) return value;
  const returned = new ReturnedStates(states);
  returned.read(...value.place);
  return returned.table ?? value;
}

/** The data of a return. */
export function readReturn(bytes: Buffer, states: KnownStates): SaltMap | undefined {
  const { index, positions } = RETURN;
  const returned = new ReturnedStates(states);
  decoded.reset(MAX_MINION_VALUES);
  if (!isMapAt(bytes, 0) || RETURN.read(bytes, 0, returned) !== bytes.length) return undefined;
  const returnAt = positions[index.return]!;
  if (returnAt === ABSENT) return undefined;
  return {
    cmd: nameAt(bytes, positions[index.cmd]!),
    id: nameAt(bytes, positions[index.id]!),
    _stamp: valueAt(bytes, positions[index._stamp]!),
    fun: nameAt(bytes, positions[index.fun]!),
    fun_args: repeatedAt(bytes, positions[index.fun_args]!),
    arg: valueAt(bytes, positions[index.arg]!),
    user: nameAt(bytes, positions[index.user]!),
    tgt: nameAt(bytes, positions[index.tgt]!),
    tgt_type: nameAt(bytes, positions[index.tgt_type]!),
    schedule: nameAt(bytes, positions[index.schedule]!),
    metadata: valueAt(bytes, positions[index.metadata]!),
    return: returned.table ?? valueAt(bytes, returnAt),
    retcode: valueAt(bytes, positions[index.retcode]!),
    success: valueAt(bytes, positions[index.success]!),
    out: nameAt(bytes, positions[index.out]!),
    pid: valueAt(bytes, positions[index.pid]!),
    __peer_id: nameAt(bytes, positions[index.__peer_id]!),
  };
}

const state = {
  index: PAYLOAD.index.ret,
  row: undefined as PackedState | undefined,
  read(bytes: Buffer, start: number): number {
    this.row = isMapAt(bytes, start) ? new PackedState(bytes) : undefined;
    return this.row?.read(ABSENT, start) ?? after(bytes, start);
  },
};

const payload = {
  index: PROGRESS.index.data,
  read(bytes: Buffer, start: number): number {
    state.row = undefined;
    return isMapAt(bytes, start) ? PAYLOAD.read(bytes, start, state) : after(bytes, start);
  },
};

/** The data of a progress event. Its `ret` is a `StateRow`. */
export function readProgress(bytes: Buffer): SaltMap | undefined {
  const { index, positions } = PROGRESS;
  decoded.reset(MAX_MINION_VALUES);
  state.row = undefined;
  if (!isMapAt(bytes, 0) || PROGRESS.read(bytes, 0, payload) !== bytes.length) return undefined;
  const cmd = nameAt(bytes, positions[index.cmd]!);
  if (!state.row || cmd !== '_minion_event') return undefined;
  return {
    cmd,
    id: nameAt(bytes, positions[index.id]!),
    _stamp: valueAt(bytes, positions[index._stamp]!),
    __peer_id: nameAt(bytes, positions[index.__peer_id]!),
    data: { ret: state.row, len: valueAt(bytes, PAYLOAD.positions[PAYLOAD.index.len]!) },
  };
}
