import { type Micros, parseTimeOfDay } from './clock.ts';
import type { BytesTable } from './fast-path/bytes-table.ts';
import { isTruthy, mapOf, nameOf, namesOf, type SaltMap } from './values.ts';

/** Joins the parts of a state's key: module, ID, name and function. */
export const STATE_KEY_SEPARATOR = '_|-';

/** Where a template is kept: see `fast-path/templates.ts`. */
export type StateTemplate = number;
export const NO_TEMPLATE: StateTemplate = -1;

/** The fields that a row can give without decoding the others. */
export type StateField = '__sls__' | '__id__' | 'name' | 'changes' | 'comment' | 'start_time';

/** One state's return. A row over msgpack decodes each field only when it is read. */
export abstract class StateRow {
  abstract readonly result: unknown;
  abstract readonly changed: boolean;
  abstract readonly ran: boolean;
  abstract readonly duration: unknown;
  abstract readonly order: unknown;

  abstract key(): string;
  abstract fields(): SaltMap;

  field(name: StateField): unknown {
    return this.fields()[name];
  }

  /** What a table has for the bytes of its key, SLS, ID and name. If that is nothing, the table is ready to keep a value. */
  findByNames<Value>(table: BytesTable<Value>): Value | undefined {
    return table.skip();
  }

  /** As `findByNames`, by its result and comment too. */
  findByResult<Value>(table: BytesTable<Value>): Value | undefined {
    return table.skip();
  }

  /** Whether it has another value than this text in a field. */
  differsIn(name: '__id__' | 'name', text: string): boolean {
    return (this.field(name) ?? text) !== text;
  }

  /** Whether it is quick to see that these are the keys of its `changes`, in this order. */
  hasChangedKeys(_keys: readonly string[]): boolean {
    return false;
  }

  /** Whether it is quick to see that this is its comment. */
  hasComment(_text: string): boolean {
    return false;
  }

  /** When it started, by its own machine's clock. */
  timeOfDay(): Micros | undefined {
    return parseTimeOfDay(this.field('start_time'));
  }

  /** Its `warnings`. Few states have any. */
  warnings(): unknown {
    return this.fields().warnings;
  }

  /** Empty if it has none. */
  sls(): string {
    return nameOf(this.field('__sls__')) ?? '';
  }

  /** Keeps its bytes without its times, by which the same result is told next time, if it has them at hand. */
  saveTemplate(): StateTemplate {
    return NO_TEMPLATE;
  }

  /** The comment, which some states give as a list of lines. */
  comment(): string {
    return namesOf(this.field('comment')).join('\n');
  }

  commentStartsWith(ascii: string): boolean {
    return this.comment().startsWith(ascii);
  }
}

/** A row over a state's decoded fields. */
export class DecodedState extends StateRow {
  readonly result: unknown;
  readonly changed: boolean;
  readonly ran: boolean;
  readonly duration: unknown;
  readonly order: unknown;
  readonly #key: string;
  readonly #fields: SaltMap;

  constructor(key: string, fields: SaltMap) {
    super();
    this.#key = key;
    this.#fields = fields;
    this.result = fields.result;
    this.changed = isTruthy(fields.changes);
    this.ran = fields.__state_ran__ !== false;
    this.duration = fields.duration;
    this.order = fields.__run_num__;
  }

  key(): string {
    return this.#key;
  }

  fields(): SaltMap {
    return this.#fields;
  }
}

/** The one state in a progress event. */
export function progressRow(value: unknown): StateRow | undefined {
  if (value instanceof StateRow) return value;
  const fields = mapOf(value);
  return fields && new DecodedState('', fields);
}

/** The states in a return, or undefined if it is not the return of a state run. An empty map is a run of none. */
export function stateRows(value: unknown): StateRow[] | undefined {
  const map = mapOf(value);
  if (!map) return undefined;
  const rows: StateRow[] = [];
  let others = 0;
  for (const key in map) {
    const fields = key.includes(STATE_KEY_SEPARATOR) ? mapOf(map[key]) : undefined;
    if (fields) rows.push(new DecodedState(key, fields));
    else others++;
  }
  // Salt adds keys of its own beside the states, such as `retcode`.
  return rows.length > 0 || others === 0 ? rows : undefined;
}

/** A state that does not say where it stands in its run comes last. */
export const LAST_POSITION = Number.MAX_SAFE_INTEGER;

/** Where a state stands in its run. */
export function positionOf({ order }: StateRow): number {
  return typeof order === 'number' ? order : LAST_POSITION;
}

/** Whether a state's return gives another ID or name than these, which are those of its key. */
export const isRenamed = (row: StateRow, { id, name }: { id: string; name: string }): boolean =>
  row.differsIn('__id__', id) || row.differsIn('name', name);

/** How often Salt tried a state, if more than once. The comment lists the earlier attempts. */
export function attemptsOf(row: StateRow): number | undefined {
  if (!row.commentStartsWith('Attempt ')) return undefined;
  const earlier = row.comment().match(/^Attempt \d+: Returned a result of/gm)?.length;
  return earlier && earlier + 1;
}

/** The parts of a state's key. A name may itself hold the separator. */
export function splitStateKey(key: string): { id: string; name: string; function: string } {
  // A progress event gives no key, and there is one for every state.
  if (key === '') return { id: '', name: '', function: '' };
  const [module = '', id = key, ...rest] = key.split(STATE_KEY_SEPARATOR);
  const fun = rest.pop();
  return { id, name: rest.join(STATE_KEY_SEPARATOR), function: fun ? `${module}.${fun}` : '' };
}
