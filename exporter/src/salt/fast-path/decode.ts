/**
 * The fast path: a msgpack decoder that steps over what Saltscope seldom reads. Most of a busy bus is the `changes`,
 * names and comments of states that will never become spans. A property test holds it to the facts that the plain
 * decoder gives.
 */
import { type RawStateKey, StateRow, StateTable, STATE_KEY_SEPARATOR } from '../state-rows.ts';
import { BadEvent, Deferred, isTruthy, type SaltMap, textOf } from '../values.ts';
import {
  contentStart,
  INVALID,
  isBinaryHead,
  isListHead,
  isMapHead,
  isShortStringHead,
  isStringHead,
  lengthAt,
  skipValue,
} from './msgpack-layout.ts';
import { hasMark, stringAt } from './strings.ts';

/** Which maps stay packed: those under any key `changes`, those and the event's `return`, all below the top, or none. */
type Defer = 'changes' | 'return' | 'all' | 'nothing';

/** Python's msgpack packs at most 511 levels. Deferred parts may be deeper, as they are skipped without recursion. */
export const MAX_DEPTH = 512;

/** Stands for a date or another ext value, none of which Saltscope reads. */
const OPAQUE = new (class Opaque {})();

/** The text of a map's key, which in Salt may be binary, nil, a boolean or a number. */
export const keyText = (key: unknown): string => textOf(key) ?? (typeof key === 'object' && key ? '?' : String(key));

const cutOff = (): BadEvent => new BadEvent('bad_data', "an event's data is cut off, or is not msgpack");

/** Maps that are kept elsewhere, by the position of the empty map that stands for each. */
type Stowed = ReadonlyMap<number, Deferred>;

class Cursor {
  readonly bytes: Buffer;
  readonly stowed: Stowed | undefined;
  at: number;

  constructor(bytes: Buffer, at: number, stowed?: Stowed) {
    this.bytes = bytes;
    this.at = at;
    this.stowed = stowed;
  }

  head(): number {
    if (this.at >= this.bytes.length) throw cutOff();
    return this.bytes[this.at]!;
  }

  /** Steps over a value, and gives its position. */
  skip(): number {
    const start = this.at;
    this.at = after(this.bytes, start);
    return start;
  }

  /** Steps over a short string, which most values and all keys are, and gives the position of its text. */
  skipShort(head: number): number {
    const start = this.at + 1;
    this.at = start + (head & 0x1f);
    if (this.at > this.bytes.length) throw cutOff();
    return start;
  }

  /** Steps into a list or map, and gives its size. */
  enter(): number {
    const size = lengthAt(this.bytes, this.at);
    this.at = contentStart(this.bytes, this.at);
    if (!(this.at + size <= this.bytes.length)) throw cutOff();
    return size;
  }

  value(defer: Defer, depth: number): unknown {
    const head = this.head();
    if (isShortStringHead(head)) return stringAt(this.bytes, this.skipShort(head), head & 0x1f);
    if (!isMapHead(head) && !isListHead(head)) return this.scalar(head);
    if (depth >= MAX_DEPTH) throw new BadEvent('too_deep', `an event nests deeper than ${MAX_DEPTH} levels`);
    if (isMapHead(head)) return this.stowed?.has(this.at) ? this.deferred() : this.map(defer, depth);
    const list: unknown[] = [];
    for (let left = this.enter(); left > 0; left--) list.push(this.value(defer, depth + 1));
    return list;
  }

  map(defer: Defer, depth: number): SaltMap {
    const map: SaltMap = {};
    for (let left = this.enter(); left > 0; left--) {
      const key = keyText(this.value('nothing', depth + 1));
      let value: unknown;
      if (defer === 'nothing' || !isMapHead(this.head())) value = this.value(defer, depth + 1);
      else if (defer === 'return' && depth === 0 && key === 'return') value = this.states();
      else if (defer === 'all' || key === 'changes') value = this.deferred();
      else value = this.value(defer, depth + 1);
      if (key === '__proto__') Object.defineProperty(map, key, { value, enumerable: true, configurable: true });
      else map[key] = value;
    }
    return map;
  }

  deferred(): Deferred {
    const at = this.skip();
    return this.stowed?.get(at) ?? new PackedMap(this.bytes, at, this.stowed);
  }

  scalar(head: number): unknown {
    const { bytes } = this;
    const at = this.skip();
    if (head < 0x80) return head;
    if (head >= 0xe0) return head - 0x100;
    if (isStringHead(head)) return stringAt(bytes, contentStart(bytes, at), lengthAt(bytes, at));
    if (isBinaryHead(head)) return bytes.subarray(contentStart(bytes, at), this.at);
    if (head === 0xc0) return null;
    if (head <= 0xc3) return head === 0xc3;
    if (head === 0xca) return bytes.readFloatBE(at + 1);
    if (head === 0xcb) return bytes.readDoubleBE(at + 1);
    if (head === 0xcf) return Number(bytes.readBigUInt64BE(at + 1));
    if (head === 0xd3) return Number(bytes.readBigInt64BE(at + 1));
    if (head >= 0xcc && head <= 0xce) return bytes.readUIntBE(at + 1, this.at - at - 1);
    if (head >= 0xd0 && head <= 0xd2) return bytes.readIntBE(at + 1, this.at - at - 1);
    return OPAQUE;
  }

  /** A minion's return. If it is a state run, the one pass over it also notes what each state is judged by. */
  states(): Deferred {
    const start = this.at;
    const rows: StateRow[] = [];
    for (let left = this.enter(); left > 0; left--) {
      const keyAt = this.skip();
      if (!isMapHead(this.head()) || !isStateKey(this.bytes, keyAt, this.at)) {
        this.at = start;
        return this.deferred();
      }
      rows.push(this.state(keyAt));
    }
    return new StateTable(rows, new PackedMap(this.bytes, start));
  }

  state(keyAt: number): StateRow {
    const { bytes } = this;
    const row = new PackedState(bytes, keyAt, this.at);
    let left = this.enter();
    let { at } = this;
    for (; left > 0; left--) {
      const value = after(bytes, at);
      const field = judgedField(bytes, at, value);
      at = after(bytes, value);
      if (field === undefined) continue;
      if (field === COMMENT) row.commentAt = value;
      else if (field === SLS) row.slsAt = value;
      else if (field === CHANGES) row.changed = isTruthyAt(bytes, value);
      else if (field === RESULT) row.result = valueAt(bytes, value);
      else if (field === DURATION) row.duration = valueAt(bytes, value);
      else if (field === ORDER) row.order = valueAt(bytes, value);
      else row.ran = valueAt(bytes, value) !== false;
    }
    this.at = at;
    return row;
  }
}

/** The position after the value at `at`, which has to be whole. */
function after(bytes: Buffer, at: number): number {
  const head = bytes[at] ?? 0;
  const next = isShortStringHead(head) ? at + 1 + (head & 0x1f) : skipValue(bytes, at, bytes.length);
  if (next === INVALID || next > bytes.length) throw cutOff();
  return next;
}

const float = new DataView(new ArrayBuffer(8));

/** The value at `at`, which is known to be whole. The kinds that a state's fields mostly have come first. */
function valueAt(bytes: Buffer, at: number): unknown {
  const head = bytes[at]!;
  if (head < 0x80) return head;
  if (head === 0xc2 || head === 0xc3) return head === 0xc3;
  if (head === 0xcc) return bytes[at + 1];
  if (head !== 0xcb) return new Cursor(bytes, at).value('all', 1);
  for (let index = 0; index < 8; index++) float.setUint8(index, bytes[at + 1 + index]!);
  return float.getFloat64(0);
}

const isTruthyAt = (bytes: Buffer, at: number): boolean =>
  isMapHead(bytes[at]!) ? lengthAt(bytes, at) > 0 : isTruthy(valueAt(bytes, at));

const RESULT = Buffer.from('result');
const CHANGES = Buffer.from('changes');
const COMMENT = Buffer.from('comment');
const SLS = Buffer.from('__sls__');
const DURATION = Buffer.from('duration');
const ORDER = Buffer.from('__run_num__');
const RAN = Buffer.from('__state_ran__');
const SEPARATOR = Buffer.from(STATE_KEY_SEPARATOR);

/** The name of the key from `at` to `end`, if it is one of the fields that every state is judged or known by. */
function judgedField(bytes: Buffer, at: number, end: number): Buffer | undefined {
  const start = isShortStringHead(bytes[at]!) ? at + 1 : contentStart(bytes, at);
  let name: Buffer;
  switch (end - start) {
    case 6:
      name = RESULT;
      break;
    case 7:
      name = bytes[start] === SLS[0] ? SLS : bytes[start + 1] === CHANGES[1] ? CHANGES : COMMENT;
      break;
    case 8:
      name = DURATION;
      break;
    case 11:
      name = ORDER;
      break;
    case 13:
      name = RAN;
      break;
    default:
      return undefined;
  }
  return hasMark(bytes, start, name) ? name : undefined;
}

const isTextAt = (bytes: Buffer, at: number, text: Buffer): boolean =>
  lengthAt(bytes, at) === text.length && hasMark(bytes, contentStart(bytes, at), text);

function isStateKey(bytes: Buffer, at: number, end: number): boolean {
  for (let index = contentStart(bytes, at); index <= end - SEPARATOR.length; index++) {
    if (bytes[index] === SEPARATOR[0] && hasMark(bytes, index, SEPARATOR)) return true;
  }
  return false;
}

class PackedMap extends Deferred {
  readonly #bytes: Buffer;
  readonly #at: number;
  readonly #stowed: Stowed | undefined;
  #opened: SaltMap | undefined;

  constructor(bytes: Buffer, at: number, stowed?: Stowed) {
    super();
    this.#bytes = bytes;
    this.#at = at;
    this.#stowed = stowed;
  }

  get size(): number {
    return lengthAt(this.#bytes, this.#at);
  }

  open(): SaltMap {
    return (this.#opened ??= new Cursor(this.#bytes, this.#at, this.#stowed).map('all', 0));
  }
}

class PackedState extends StateRow {
  readonly bytes: Buffer;
  readonly keyAt: number;
  readonly fieldsAt: number;
  commentAt = -1;
  slsAt = -1;
  opened: SaltMap | undefined = undefined;

  constructor(bytes: Buffer, keyAt: number, fieldsAt: number) {
    super();
    this.bytes = bytes;
    this.keyAt = keyAt;
    this.fieldsAt = fieldsAt;
  }

  key(): string {
    return keyText(new Cursor(this.bytes, this.keyAt).value('nothing', 0));
  }

  fields(): SaltMap {
    return (this.opened ??= new Cursor(this.bytes, this.fieldsAt).map('all', 0));
  }

  override is(state: RawStateKey): boolean {
    const { bytes, keyAt, slsAt } = this;
    if (slsAt < 0 || !isStringHead(bytes[slsAt]!)) return super.is(state);
    return isTextAt(bytes, keyAt, state.keyBytes) && isTextAt(bytes, slsAt, state.slsBytes);
  }

  override commentStartsWith(ascii: string): boolean {
    const { bytes, commentAt } = this;
    if (commentAt < 0) return false;
    if (!isStringHead(bytes[commentAt]!)) return super.commentStartsWith(ascii);
    const start = contentStart(bytes, commentAt);
    if (lengthAt(bytes, commentAt) < ascii.length || bytes[start] !== ascii.charCodeAt(0)) return false;
    return bytes.toString('latin1', start, start + ascii.length) === ascii;
  }
}

/** The map in these bytes, which are known to be whole. */
export const deferredMap = (bytes: Buffer): Deferred => new PackedMap(bytes, 0);

/** Decodes one value, leaving packed what `defer` names. The result points into `bytes`. */
export function skim(bytes: Buffer, defer: Exclude<Defer, 'all'>, stowed?: Stowed): unknown {
  const cursor = new Cursor(bytes, 0, stowed);
  const value = cursor.value(defer, 0);
  if (cursor.at !== bytes.length) throw cutOff();
  return value;
}
