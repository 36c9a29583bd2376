/** A state's return, read where it lies in the event. Only what it is judged by is decoded at once. */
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

  override commentStartsWith(ascii: string): boolean {
    const bytes = this.#bytes;
    const at = this.#commentAt;
    if (at === ABSENT || !isStringHead(bytes[at]!)) return super.commentStartsWith(ascii);
    const start = contentStart(bytes, at);
    for (let index = 0; index < ascii.length; index++) {
      if (bytes[start + index] !== ascii.charCodeAt(index)) return false;
    }
    return lengthAt(bytes, at) >= ascii.length;
  }
}
