/**
 * Stores once what many state runs share: states, and lists of states.
 *
 * A state has a row for each name that it has had. Those rows share an `identity`, which is the id of the first, and by
 * which results are counted and compared.
 */
import { createHash } from 'node:crypto';
import type { Micros } from '../../salt/clock.ts';
import type { StateKey } from '../../salt/facts.ts';
import { DAY } from './blocks.ts';
import { type Sql, storable } from '../sql.ts';

const TABLES = ['history_lists', 'history_states', 'history_contexts', 'history_nodes'];

/** A state with a time or a random value in its name gives every state run a list of its own. */
export const MAX_LISTS_IN_MEMORY = 12_000;

/** The writer keeps lists of about so many states from one batch to the next. */
const MAX_STATES_OF_WRITER = 300_000;
const CHARS_PER_STATE = 5;
const FEW_NAMES = 32;

/** The states of a list, in the order that they ran. */
export interface SavedList {
  /** Their rows, which have the names of this list. */
  readonly rows: number[];
  readonly identities: number[];
  rowAt(position: number): number;
}

type Replacements = [position: number, value: number][];

/** Gives the list with an id. */
export type ListReader = (list: number) => SavedList;

/** The states of lists, by digest. */
export type GivenLists = ReadonlyMap<string, readonly StateKey[]>;

/** A row that is kept until a time. */
export interface Entry {
  id: number;
  usedUntil: Micros;
}

/** A row of `history_states`. */
export interface SavedState extends Entry {
  identity: number;
}

/** Rounded up to the day, so that an entry is rewritten once a day and not for each state run. */
export const useUntil = (time: Micros): Micros => Math.ceil(time / DAY) * DAY;

/** Adds the row of a state under a new name, or of a new state. `identity` saves a search for it. */
export function insertState(
  sql: Sql,
  { key, sls, id: state, function: fun, name }: StateKey,
  until: Micros,
  identity = sql.value<number>('SELECT identity FROM history_states WHERE key = ? LIMIT 1', [key]),
): SavedState {
  const id = sql.run(
    'INSERT INTO history_states (key, identity, sls, state, function, name, used_until) VALUES (?, ?, ?, ?, ?, ?, ?)',
    [key, identity ?? 0, sls ?? null, state, fun, name, until],
  );
  if (identity === undefined) sql.run('UPDATE history_states SET identity = id WHERE id = ?', [id]);
  return { id, identity: identity ?? id, usedUntil: until };
}

/** The columns `states` and `identities` of a list. */
export function listColumns(states: readonly SavedState[]): [string, string] {
  const renamed = states.flatMap(({ id, identity }, position) => (id === identity ? [] : [[position, identity]]));
  return [JSON.stringify(states.map(({ id }) => id)), JSON.stringify(renamed)];
}

const findList = (sql: Sql, digest: string): Entry | undefined =>
  sql.get<Entry>('SELECT id, used_until AS usedUntil FROM history_lists WHERE digest = ?', [digest]);

const withName = ({ key, name }: StateKey): string => `${key} ${name}`;

/** Saves the lists of one batch of state runs. */
export class ListWriter {
  readonly #sql: Sql;
  readonly #given: GivenLists;
  readonly #listOf: ListReader;
  readonly #lists = new Map<string, Entry | undefined>();
  /** By key and name. */
  readonly #states = new Map<string, SavedState>();
  /** The new lists that have had one state run. */
  readonly #usedOnce = new Set<number>();

  constructor(sql: Sql, given: GivenLists, listOf = listsOfWriter(sql)) {
    this.#listOf = listOf;
    this.#sql = sql;
    this.#given = given;
  }

  /** Whether a state run of this time can be saved: its list is given, or is known and needs no renewing. */
  has(digest: string, time: Micros): boolean {
    return this.#given.has(digest) || this.#kept(digest, time) !== undefined;
  }

  /** The id of a list. */
  save(digest: string, time: Micros, states = this.#given.get(digest)): number {
    const kept = this.#kept(digest, time);
    if (kept !== undefined) {
      this.#usedOnce.delete(kept);
      return kept;
    }
    const isNew = !this.#lists.get(digest);
    const until = useUntil(time);
    this.#findStates(states!);
    this.#sql.run(
      `INSERT INTO history_lists (digest, used_until, states, identities) VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT DO UPDATE SET used_until = ?2`,
      [digest, until, ...listColumns(states!.map((state) => this.#saveState(state, until)))],
    );
    this.#lists.delete(digest);
    const id = this.#kept(digest, time)!;
    if (isNew) this.#usedOnce.add(id);
    return id;
  }

  /** Whether a list has been saved for more than one state run. */
  isShared(id: number): boolean {
    return !this.#usedOnce.has(id);
  }

  /**
   * The id of a list that is `base` with some other names, as where a state has the host's name in it. `names` is JSON with
   * the position and name of each. Save `base` for the same time first, so that it is kept as long.
   */
  saveWithNames(base: number, names: string, time: Micros): number {
    return this.#sql.rememberIn(`lists of ${base}`, useUntil(time), names, () =>
      this.#saveWithNames(base, names, time),
    );
  }

  #saveWithNames(base: number, names: string, time: Micros): number {
    const digest = `${base} ${createHash('sha256').update(names).digest('base64').slice(0, 16)}`;
    const known = findList(this.#sql, digest);
    if (known && known.usedUntil >= time) return known.id;
    const own = JSON.parse(names) as [position: number, name: string][];
    const { rows, identities } = this.#listOf(base);
    const listed = (row: number): StateKey =>
      this.#sql.remember(`state ${row}`, () => readStates(this.#sql, [row]).get(row)!);
    const states = own.map(([position, name]) => ({ ...listed(rows[position]!), name }));
    const until = useUntil(time);
    this.#findStates(states);
    const differences = own.map(([position], at) => [
      position,
      this.#saveState(states[at]!, until, identities[position]).id,
    ]);
    const id = this.#sql.run(
      `INSERT INTO history_lists VALUES (NULL, ?1, ?2, ?3, '[]', ?4) ON CONFLICT DO UPDATE SET used_until = ?2`,
      [digest, until, JSON.stringify(differences), base],
    );
    return known?.id ?? id;
  }

  #kept(digest: string, time: Micros): number | undefined {
    if (!this.#lists.has(digest)) this.#lists.set(digest, findList(this.#sql, digest));
    const known = this.#lists.get(digest);
    return known && known.usedUntil >= time ? known.id : undefined;
  }

  #findStates(states: readonly StateKey[]): void {
    const unread = states.filter((state) => !this.#states.has(withName(state)));
    const rows = this.#sql.collect<[number, number, number, Micros]>(
      'json_array(k.key, s.id, s.identity, s.used_until)',
      'json_each(?) k CROSS JOIN history_states s ON s.name = k.value ->> 1 AND s.key = k.value ->> 0',
      [JSON.stringify(unread.map(({ key, name }) => [key, storable(name)]))],
    );
    for (const [at, id, identity, usedUntil] of rows)
      this.#states.set(withName(unread[at]!), { id, identity, usedUntil });
  }

  #saveState(state: StateKey, until: Micros, identity?: number): SavedState {
    const saved = this.#states.get(withName(state)) ?? insertState(this.#sql, state, until, identity);
    this.#states.set(withName(state), saved);
    if (saved.usedUntil < until) {
      this.#sql.run('UPDATE history_states SET used_until = ? WHERE id = ?', [until, saved.id]);
      saved.usedUntil = until;
    }
    return saved;
  }
}

/** A copy with other values at some positions. */
function replaced(values: number[], changes: Replacements): number[] {
  const copy = changes.length > 0 ? [...values] : values;
  for (const [position, value] of changes) copy[position] = value;
  return copy;
}

/** A list with other names for some of its states. Each node may have one, so its rows are put together only if they are read. */
class RenamedList implements SavedList {
  readonly identities: number[];
  readonly #base: SavedList;
  readonly #own: Replacements;
  #rows: number[] | undefined;

  constructor(base: SavedList, own: Replacements) {
    this.identities = base.identities;
    this.#base = base;
    this.#own = own;
  }

  get rows(): number[] {
    return (this.#rows ??= replaced(this.#base.rows, this.#own));
  }

  rowAt(position: number): number {
    if (this.#own.length > FEW_NAMES) return this.rows[position]!;
    return this.#own.find((own) => own[0] === position)?.[1] ?? this.#base.rowAt(position);
  }
}

/** Reads lists, and remembers them. Use it for one call: after a rollback, ids are reused. */
export function listReader(sql: Sql, maxStates = Infinity): ListReader {
  const lists = new Map<number, SavedList>();
  let states = 0;
  const read = (id: number): SavedList => {
    const saved = sql.get<{ states: string; identities: string; base: number | null }>(
      'SELECT states, identities, base FROM history_lists WHERE id = ?',
      [id],
    )!;
    states += saved.states.length / CHARS_PER_STATE;
    if (saved.base !== null) return new RenamedList(listOf(saved.base), JSON.parse(saved.states) as Replacements);
    const rows = JSON.parse(saved.states) as number[];
    const identities = replaced(rows, JSON.parse(saved.identities) as Replacements);
    return { rows, identities, rowAt: (position) => rows[position]! };
  };
  const listOf: ListReader = (id) => {
    if (lists.size >= MAX_LISTS_IN_MEMORY || states > maxStates) {
      lists.clear();
      states = 0;
    }
    return lists.get(id) ?? lists.set(id, read(id)).get(id)!;
  };
  return listOf;
}

/** The writer's reader, which lasts until lists are deleted or a write is rolled back. */
export const listsOfWriter = (sql: Sql): ListReader =>
  sql.remember('lists', () => listReader(sql, MAX_STATES_OF_WRITER));

/** The states in the rows with these ids. */
export function readStates(sql: Sql, ids: readonly number[]): Map<number, StateKey> {
  const rows = sql.collect<[number, string, string | null, string, string, string]>(
    'json_array(id, key, sls, state, function, name)',
    'history_states WHERE id IN (SELECT value FROM json_each(:ids))',
    { ids: JSON.stringify(ids) },
  );
  return new Map(
    rows.map(([id, key, sls, state, fun, name]) => [
      id,
      { key, sls: sls ?? undefined, id: state, function: fun, name },
    ]),
  );
}

/** Deletes what only state runs before this time have used. */
export function removeUnused(sql: Sql, before: Micros): void {
  sql.forget();
  for (const table of TABLES) sql.run(`DELETE FROM ${table} WHERE used_until < :before`, { before });
}
