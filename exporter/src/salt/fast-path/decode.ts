/**
 * The fast path: a msgpack decoder that steps over what Saltscope seldom reads. Most of a busy bus is the `changes`,
 * names and comments of states that will never become spans. A property test holds it to the facts that the plain
 * decoder gives.
 */
import { checkEntries, CONTAINER_VALUES, MAX_VALUES, ValueCount } from '../limits.ts';
import { BadEvent, Deferred, type SaltMap, textOf } from '../values.ts';
import { lazyList } from './lazy-list.ts';
import {
  contentStart,
  INVALID,
  isBinaryHead,
  isListHead,
  isMapHead,
  isShortStringHead,
  isStringHead,
  lengthAt,
  nextValue,
  skipValue,
  smallSize,
  valuesInside,
} from './msgpack-layout.ts';
import { stringAt } from './strings.ts';
import { floatAt, readFrom } from './words.ts';

/** Whether maps and long lists stay packed until they are read: all, none, or all but those on `STEPS_PATH`. */
type Defer = 'all' | 'nothing' | 'outline';

/** The keys that lead to an orchestration's steps, then any master and any step. Deferring these would only add passes. */
const STEPS_PATH = ['return', 'data', undefined, undefined];
const LONG_LIST = 1024;
/** Each level that is opened steps over all that lies below it again, so that has to count too. */
const SKIPS_PER_VALUE = 32;

/** What has been decoded of the event in hand. Its deferred parts are only read before the next event is. */
export const decoded = new ValueCount();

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

  /** Steps over a list or map, and gives its position. */
  skipContainer(): number {
    const { bytes, at: start } = this;
    let at = start;
    let skips = 0;
    for (let left = 1; left > 0; left--, skips++) {
      if (at === INVALID || at >= bytes.length) throw cutOff();
      const size = at + 1 < bytes.length ? smallSize(bytes, at) : 0;
      if (size === 0) left += valuesInside(bytes, at);
      at = size > 0 ? at + size : nextValue(bytes, at);
    }
    if (at === INVALID || at > bytes.length) throw cutOff();
    decoded.add(CONTAINER_VALUES + Math.floor(skips / SKIPS_PER_VALUE));
    this.at = at;
    return start;
  }

  /** Steps into a list or map, and gives its size. */
  enter(): number {
    const { bytes, at } = this;
    const size = lengthAt(bytes, at);
    this.at = contentStart(bytes, at);
    if (!(this.at + size <= bytes.length)) throw cutOff();
    checkEntries(size);
    decoded.add(CONTAINER_VALUES + valuesInside(bytes, at));
    return size;
  }

  value(defer: Defer, depth: number): unknown {
    const head = this.head();
    if (isShortStringHead(head)) return stringAt(this.bytes, this.skipShort(head), head & 0x1f);
    if (!isMapHead(head) && !isListHead(head)) return this.scalar(head);
    if (depth >= MAX_DEPTH) throw new BadEvent('too_deep', `an event nests deeper than ${MAX_DEPTH} levels`);
    if (isMapHead(head)) return defer === 'all' || this.stowed?.has(this.at) ? this.deferred() : this.map(defer, depth);
    if (defer === 'nothing') return this.list(defer, depth);
    return lengthAt(this.bytes, this.at) > LONG_LIST ? this.deferredList(depth) : this.list('all', depth);
  }

  list(defer: Defer, depth: number): unknown[] {
    const list: unknown[] = [];
    for (let left = this.enter(); left > 0; left--) list.push(this.value(defer, depth + 1));
    return list;
  }

  map(defer: Defer, depth: number): SaltMap {
    const map: SaltMap = {};
    for (let left = this.enter(); left > 0; left--) {
      const key = keyText(this.value('all', depth + 1));
      const leavesPath = defer === 'outline' && (depth >= STEPS_PATH.length || key !== (STEPS_PATH[depth] ?? key));
      const value = this.value(leavesPath ? 'all' : defer, depth + 1);
      if (key === '__proto__') Object.defineProperty(map, key, { value, enumerable: true, configurable: true });
      else map[key] = value;
    }
    return map;
  }

  keys(): string[] {
    const keys = new Array<string>(this.enter());
    for (let at = 0; at < keys.length; at++) {
      keys[at] = keyText(this.value('all', 1));
      this.skip();
    }
    return keys;
  }

  deferred(): Deferred {
    const at = this.skipContainer();
    return this.stowed?.get(at) ?? new PackedMap(this.bytes, at, this.stowed);
  }

  deferredList(depth: number): unknown[] {
    const { bytes, stowed } = this;
    const at = this.skipContainer();
    return lazyList(lengthAt(bytes, at), () => new Cursor(bytes, at, stowed).list('all', depth));
  }

  scalar(head: number): unknown {
    const { bytes } = this;
    const at = this.skip();
    if (head < 0x80) return head;
    if (head >= 0xe0) return head - 0x100;
    if (isStringHead(head)) return bytes.toString(undefined, contentStart(bytes, at), this.at);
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
}

/** The position after the value at `at`, which has to be whole. */
export function after(bytes: Buffer, at: number): number {
  const size = at + 1 < bytes.length ? smallSize(bytes, at) : 0;
  const next = size > 0 ? at + size : skipValue(bytes, at, bytes.length);
  if (next === INVALID || next > bytes.length) throw cutOff();
  return next;
}

/** The value at `at`, which is known to be whole, or undefined for a position before the start. A map stays packed. */
export function valueAt(bytes: Buffer, at: number): unknown {
  if (at < 0) return undefined;
  const head = bytes[at]!;
  if (head < 0x80) return head;
  if (head === 0xc2 || head === 0xc3) return head === 0xc3;
  if (head === 0xcc) return bytes[at + 1];
  if (head === 0xcd) return (bytes[at + 1]! << 8) | bytes[at + 2]!;
  if (head === 0xcb) return (readFrom(bytes), floatAt(at + 1));
  return rareValueAt(bytes, at, head);
}

function rareValueAt(bytes: Buffer, at: number, head: number): unknown {
  if (isMapHead(head)) return new PackedMap(bytes, at);
  if (!isStringHead(head)) return new Cursor(bytes, at).value('all', 1);
  const start = contentStart(bytes, at);
  return bytes.toString(undefined, start, start + lengthAt(bytes, at));
}

/** As `valueAt`, for a value that is mostly a string which other events repeat. */
export function nameAt(bytes: Buffer, at: number): unknown {
  if (at < 0 || !isStringHead(bytes[at]!)) return valueAt(bytes, at);
  return stringAt(bytes, contentStart(bytes, at), lengthAt(bytes, at));
}

/** The map at `at`, which is known to be whole. The maps in it stay packed. */
export const mapAt = (bytes: Buffer, at: number): SaltMap => new Cursor(bytes, at).map('all', 0);

/** A map that is still msgpack. */
export class PackedMap extends Deferred {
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

  /** Where it lies, unless parts of it may be kept elsewhere. */
  get place(): [bytes: Buffer, at: number] | undefined {
    return this.#stowed ? undefined : [this.#bytes, this.#at];
  }

  open(): SaltMap {
    return (this.#opened ??= new Cursor(this.#bytes, this.#at, this.#stowed).map('all', 0));
  }

  override keys(): string[] {
    const keys = new Cursor(this.#bytes, this.#at, this.#stowed).keys();
    // An object puts its numeric keys first, and digits sort before a colon.
    return keys.length > 1 && keys.some((key) => key < ':') ? super.keys() : keys;
  }
}

/** The map at `at`, which is known to be whole. */
export const deferredMap = (bytes: Buffer, at = 0): Deferred => new PackedMap(bytes, at);

/** Decodes one value, leaving packed what `defer` names. The result points into `bytes`. */
export function skim(bytes: Buffer, defer: Exclude<Defer, 'all'>, stowed?: Stowed, limit = MAX_VALUES): unknown {
  decoded.reset(limit);
  const cursor = new Cursor(bytes, 0, stowed);
  const value = cursor.value(defer, 0);
  if (cursor.at !== bytes.length) throw cutOff();
  return value;
}
