/** A state's return, read where it lies in the event. Each field is decoded only when it is read. */
import type { Micros } from '../clock.ts';
import { NO_TEMPLATE, type StateField, StateRow, type StateTemplate } from '../state-rows.ts';
import { isTruthy, type SaltMap } from '../values.ts';
import type { BytesTable } from './bytes-table.ts';
import { after, keyText, mapAt, nameAt, valueAt } from './decode.ts';
import { ABSENT, FieldFinder } from './fields.ts';
import { contentStart, isMapHead, isStringHead, lengthAt } from './msgpack-layout.ts';
import { DURATION, ORDER, putTimeOfDay, saveTemplate, START_TIME } from './templates.ts';
import { offsetInView, dataViewOf } from './words.ts';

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
  'warnings',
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

/** Whether the value at `at` is this text. False unless it is ASCII. */
const isText = (bytes: Buffer, at: number, text: string): boolean =>
  isStringAt(bytes, at) && lengthAt(bytes, at) === text.length && startsWith(bytes, at, text);

const timeRead = new Float64Array(1);

/** A row that can be pointed at one state after another. */
export class PackedState extends StateRow {
  readonly #bytes: Buffer;
  #key: string | undefined;
  #keyAt = ABSENT;
  #start = ABSENT;
  #resultAt = ABSENT;
  #changesAt = ABSENT;
  #durationAt = ABSENT;
  #orderAt = ABSENT;
  #ranAt = ABSENT;
  #commentAt = ABSENT;
  #slsAt = ABSENT;
  #idAt = ABSENT;
  #nameAt = ABSENT;
  #startTimeAt = ABSENT;
  #warningsAt = ABSENT;

  constructor(bytes: Buffer) {
    super();
    this.#bytes = bytes;
  }

  /** Reads the map at `start`, and gives the position after it. Its key is at `keyAt`, or is `ABSENT` in a progress event. */
  read(keyAt: number, start: number): number {
    const end = FIELDS.read(this.#bytes, start);
    this.#key = undefined;
    this.#keyAt = keyAt;
    this.#start = start;
    this.#resultAt = POSITIONS[INDEX.result]!;
    this.#changesAt = POSITIONS[INDEX.changes]!;
    this.#durationAt = POSITIONS[INDEX.duration]!;
    this.#orderAt = POSITIONS[INDEX.__run_num__]!;
    this.#ranAt = POSITIONS[INDEX.__state_ran__]!;
    this.#commentAt = POSITIONS[INDEX.comment]!;
    this.#slsAt = POSITIONS[INDEX.__sls__]!;
    this.#idAt = POSITIONS[INDEX.__id__]!;
    this.#nameAt = POSITIONS[INDEX.name]!;
    this.#startTimeAt = POSITIONS[INDEX.start_time]!;
    this.#warningsAt = POSITIONS[INDEX.warnings]!;
    return end;
  }

  get result(): unknown {
    return valueAt(this.#bytes, this.#resultAt);
  }

  get changed(): boolean {
    const bytes = this.#bytes;
    const at = this.#changesAt;
    return at !== ABSENT && isMapHead(bytes[at]!) ? lengthAt(bytes, at) > 0 : isTruthy(valueAt(bytes, at));
  }

  get ran(): boolean {
    return valueAt(this.#bytes, this.#ranAt) !== false;
  }

  get duration(): unknown {
    return valueAt(this.#bytes, this.#durationAt);
  }

  get order(): unknown {
    return valueAt(this.#bytes, this.#orderAt);
  }

  key(): string {
    return (this.#key ??= this.#keyAt === ABSENT ? '' : keyText(nameAt(this.#bytes, this.#keyAt)));
  }

  fields(): SaltMap {
    return mapAt(this.#bytes, this.#start);
  }

  override findByNames<Value>(table: BytesTable<Value>): Value | undefined {
    this.#addNames(table);
    return table.find();
  }

  override findByResult<Value>(table: BytesTable<Value>): Value | undefined {
    this.#addNames(table);
    this.#addValue(table, this.#resultAt);
    this.#addValue(table, this.#commentAt);
    return table.find();
  }

  #addNames(table: BytesTable<unknown>): void {
    table.begin();
    this.#addValue(table, this.#keyAt);
    this.#addValue(table, this.#slsAt);
    this.#addValue(table, this.#idAt);
    this.#addValue(table, this.#nameAt);
  }

  #addValue(table: BytesTable<unknown>, at: number): void {
    table.add(this.#bytes, at, at === ABSENT ? 0 : after(this.#bytes, at) - at);
  }

  override saveTemplate(): StateTemplate {
    if (this.#keyAt === ABSENT) return NO_TEMPLATE;
    const gaps: number[] = [];
    [gaps[START_TIME], gaps[DURATION], gaps[ORDER]] = [this.#startTimeAt, this.#durationAt, this.#orderAt];
    return saveTemplate(this.#bytes, this.#keyAt, after(this.#bytes, this.#start), gaps);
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

  override hasChangedKeys(keys: readonly string[]): boolean {
    const bytes = this.#bytes;
    let at = this.#changesAt;
    if (at === ABSENT || !isMapHead(bytes[at]!) || lengthAt(bytes, at) !== keys.length) return false;
    at = contentStart(bytes, at);
    for (let index = 0; index < keys.length; index++) {
      if (!isText(bytes, at, keys[index]!)) return false;
      at = after(bytes, after(bytes, at));
    }
    return true;
  }

  override hasComment(text: string): boolean {
    return isText(this.#bytes, this.#commentAt, text);
  }

  override timeOfDay(): Micros | undefined {
    const bytes = this.#bytes;
    const at = this.#startTimeAt;
    const fits = at !== ABSENT && at + 16 <= bytes.length;
    return fits && putTimeOfDay(dataViewOf(bytes), offsetInView() + at, timeRead, 0) ? timeRead[0] : super.timeOfDay();
  }

  override warnings(): unknown {
    return this.#warningsAt === ABSENT ? undefined : valueAt(this.#bytes, this.#warningsAt);
  }

  override commentStartsWith(ascii: string): boolean {
    const bytes = this.#bytes;
    const at = this.#commentAt;
    if (!isStringAt(bytes, at)) return super.commentStartsWith(ascii);
    return startsWith(bytes, at, ascii) && lengthAt(bytes, at) >= ascii.length;
  }
}
