/** A state's return, read where it lies in the event. Only what it is judged by is decoded at once. */
import type { Micros } from '../clock.ts';
import { type StateField, StateRow } from '../state-rows.ts';
import { isTruthy, type SaltMap } from '../values.ts';
import { after, keyText, mapAt, nameAt, valueAt } from './decode.ts';
import { ABSENT, FieldFinder } from './fields.ts';
import { contentStart, isMapHead, isStringHead, lengthAt } from './msgpack-layout.ts';
import { afterWords, readFrom, wordsOf } from './words.ts';

const FIELDS = new FieldFinder([
  'result',
  'changes',
  'duration',
  '__run_num__',
  '__state_ran__',
  'comment',
  '__sls__',
  '__id__',
  'name',
  'start_time',
]);
const { index: INDEX, positions: POSITIONS } = FIELDS;

const isStringAt = (bytes: Buffer, at: number): boolean => at !== ABSENT && isStringHead(bytes[at]!);

/** Whether the content of the string at `at`, and what follows it, begins with this text. False unless it is ASCII. */
function startsWith(bytes: Buffer, at: number, text: string): boolean {
  const start = contentStart(bytes, at);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (bytes[start + index] !== code || code >= 0x80) return false;
  }
  return true;
}

/** A `start_time` as msgpack writes it, with the worth of each digit in microseconds. A mark has none. */
const TIME_FORM = Buffer.from('\xaf00:00:00.000000', 'latin1');
const DIGIT_MICROS = [0, 36e9, 36e8, 0, 6e8, 6e7, 0, 1e7, 1e6, 0, 1e5, 1e4, 1000, 100, 10, 1];

function usualTimeOfDay(bytes: Buffer, at: number): Micros | undefined {
  if (at === ABSENT) return undefined;
  let micros = 0;
  for (let index = 0; index < TIME_FORM.length; index++) {
    const digit = bytes[at + index]! - TIME_FORM[index]!;
    const worth = DIGIT_MICROS[index]!;
    if (digit < 0 || digit > (worth === 0 ? 0 : 9)) return undefined;
    micros += digit * worth;
  }
  return micros;
}

/** A row over the map at `start`. Its key is at `keyAt`, or is `ABSENT` in a progress event. */
export class PackedState extends StateRow {
  readonly result: unknown;
  readonly changed: boolean;
  readonly ran: boolean;
  readonly duration: unknown;
  readonly order: unknown;
  /** The position after its map. */
  readonly end: number;
  readonly #bytes: Buffer;
  readonly #keyAt: number;
  readonly #start: number;
  readonly #changesAt: number;
  readonly #commentAt: number;
  readonly #slsAt: number;
  readonly #idAt: number;
  readonly #nameAt: number;
  readonly #startTimeAt: number;

  constructor(bytes: Buffer, keyAt: number, start: number) {
    super();
    this.#bytes = bytes;
    this.#keyAt = keyAt;
    this.#start = start;
    this.end = FIELDS.read(bytes, start);
    const changesAt = (this.#changesAt = POSITIONS[INDEX.changes]!);
    this.#commentAt = POSITIONS[INDEX.comment]!;
    this.#slsAt = POSITIONS[INDEX.__sls__]!;
    this.#idAt = POSITIONS[INDEX.__id__]!;
    this.#nameAt = POSITIONS[INDEX.name]!;
    this.#startTimeAt = POSITIONS[INDEX.start_time]!;
    this.result = valueAt(bytes, POSITIONS[INDEX.result]!);
    this.duration = valueAt(bytes, POSITIONS[INDEX.duration]!);
    this.order = valueAt(bytes, POSITIONS[INDEX.__run_num__]!);
    this.ran = valueAt(bytes, POSITIONS[INDEX.__state_ran__]!) !== false;
    const isMap = changesAt !== ABSENT && isMapHead(bytes[changesAt]!);
    this.changed = isMap ? lengthAt(bytes, changesAt) > 0 : isTruthy(valueAt(bytes, changesAt));
  }

  key(): string {
    return this.#keyAt === ABSENT ? '' : keyText(nameAt(this.#bytes, this.#keyAt));
  }

  fields(): SaltMap {
    return mapAt(this.#bytes, this.#start);
  }

  override signature(): number[] | undefined {
    if (this.#keyAt === ABSENT || this.#slsAt === ABSENT) return undefined;
    readFrom(this.#bytes);
    return wordsOf(this.#keyAt, this.#start).concat(wordsOf(this.#slsAt, after(this.#bytes, this.#slsAt)));
  }

  override hasSignature(signature: readonly number[]): boolean {
    if (this.#keyAt === ABSENT || this.#slsAt === ABSENT) return false;
    readFrom(this.#bytes);
    const sls = afterWords(this.#keyAt, this.#start, signature, 0);
    return sls >= 0 && afterWords(this.#slsAt, after(this.#bytes, this.#slsAt), signature, sls) >= 0;
  }

  override field(name: StateField): unknown {
    const bytes = this.#bytes;
    switch (name) {
      case '__sls__':
        return nameAt(bytes, this.#slsAt);
      case '__id__':
        return nameAt(bytes, this.#idAt);
      case 'name':
        return nameAt(bytes, this.#nameAt);
      case 'changes':
        return valueAt(bytes, this.#changesAt);
      case 'comment':
        return valueAt(bytes, this.#commentAt);
      case 'start_time':
        return valueAt(bytes, this.#startTimeAt);
    }
  }

  override fieldOr(name: '__id__' | 'name', usual: string): unknown {
    const bytes = this.#bytes;
    const at = name === 'name' ? this.#nameAt : this.#idAt;
    const isUsual = isStringAt(bytes, at) && lengthAt(bytes, at) === usual.length && startsWith(bytes, at, usual);
    return isUsual ? usual : super.fieldOr(name, usual);
  }

  override timeOfDay(): Micros | undefined {
    return usualTimeOfDay(this.#bytes, this.#startTimeAt) ?? super.timeOfDay();
  }

  override commentStartsWith(ascii: string): boolean {
    const bytes = this.#bytes;
    const at = this.#commentAt;
    if (!isStringAt(bytes, at)) return super.commentStartsWith(ascii);
    return startsWith(bytes, at, ascii) && lengthAt(bytes, at) >= ascii.length;
  }
}
