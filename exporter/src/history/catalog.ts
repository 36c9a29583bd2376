/** Stores once what many state runs share: states, lists of states, and the contexts of jobs. */
import { createHash } from 'node:crypto';
import type { Micros } from '../salt/clock.ts';
import type { StateKey } from '../salt/facts.ts';
import type { JobInRun } from '../trees/state-run.ts';
import { DAY } from './blocks.ts';
import type { Sql } from './sql.ts';

const TABLES = ['history_lists', 'history_states', 'history_contexts', 'history_nodes'];
/** Salt adds the time to a scheduled job's metadata, which would give each run a context of its own. */
const SCHEDULE_STAMPS = new Set(['_TS', '_TT']);

/** The key of a state that format 1 kept, which is known only by its scrubbed text. */
export const NO_KEY = '';

/** A state with a time or a random value in its name gives every state run a list of its own. */
export const MAX_LISTS_IN_MEMORY = 12_000;

/** Gives the ids of a list's states. */
export type StatesOf = (list: number) => number[];

/** The states of lists, by digest. */
export type GivenLists = ReadonlyMap<string, readonly StateKey[]>;

interface Entry {
  id: number;
  usedUntil: Micros;
}

/** Rounded up to the day, so that an entry is rewritten once a day and not for each state run. */
const useUntil = (time: Micros): Micros => Math.ceil(time / DAY) * DAY;

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64').slice(0, 16);

/** `byKey` is its row, if one has its key. */
function saveState(
  sql: Sql,
  { key, sls, id: state, function: fun, name }: StateKey,
  byKey: Entry | undefined,
  until: Micros,
): number {
  const text = digestOf([sls, state, fun, name]);
  const row = { key: key === NO_KEY ? null : key, text, sls, state, fun, name, until };
  const known =
    byKey ??
    sql.get<Entry>(
      'SELECT id FROM history_states WHERE text_digest = :text AND (+key IS NULL OR :key IS NULL) ORDER BY id LIMIT 1',
      row,
    );
  if (!known) {
    return sql.run(
      `INSERT INTO history_states (key, text_digest, sls, state, function, name, used_until)
       VALUES (:key, :text, :sls, :state, :fun, :name, :until)`,
      row,
    );
  }
  // The text is written again, so that a new scrubbing rule also covers a state that is already known.
  sql.run(
    `UPDATE history_states SET key = coalesce(key, :key), text_digest = :text, sls = :sls, state = :state,
       function = :fun, name = :name, used_until = max(used_until, :until) WHERE id = :id`,
    { ...row, id: known.id },
  );
  return known.id;
}

const findList = (sql: Sql, digest: string): Entry | undefined =>
  sql.get<Entry>('SELECT id, used_until AS usedUntil FROM history_lists WHERE digest = ?', [digest]);

/** Saves the lists of one batch of state runs. */
export class ListWriter {
  readonly #sql: Sql;
  readonly #given: GivenLists;
  readonly #lists = new Map<string, Entry | undefined>();
  /** By key. Where a state has the host's name in it, a thousand lists share all the others. */
  readonly #states = new Map<string, Entry>();

  constructor(sql: Sql, given: GivenLists) {
    this.#sql = sql;
    this.#given = given;
  }

  /** Whether a state run of this time can be saved: its list is given, or is known and needs no renewing. */
  has(digest: string, time: Micros): boolean {
    return this.#given.has(digest) || this.#kept(digest, time) !== undefined;
  }

  /** The id of a list. */
  save(digest: string, time: Micros): number {
    const kept = this.#kept(digest, time);
    if (kept !== undefined) return kept;
    const until = useUntil(time);
    const states = this.#given.get(digest)!;
    this.#findStates(states);
    const ids = JSON.stringify(states.map((state) => this.#saveState(state, until)));
    this.#sql.run(
      `INSERT INTO history_lists (digest, used_until, states) VALUES (:digest, :until, :ids)
       ON CONFLICT DO UPDATE SET used_until = :until`,
      { digest, until, ids },
    );
    this.#lists.delete(digest);
    return this.#kept(digest, time)!;
  }

  #kept(digest: string, time: Micros): number | undefined {
    if (!this.#lists.has(digest)) this.#lists.set(digest, findList(this.#sql, digest));
    const known = this.#lists.get(digest);
    return known && known.usedUntil >= time ? known.id : undefined;
  }

  #findStates(states: readonly StateKey[]): void {
    const keys = states.map(({ key }) => key).filter((key) => !this.#states.has(key));
    const rows = this.#sql.collect<[string, number, Micros]>(
      'json_array(s.key, s.id, s.used_until)',
      'json_each(?) k CROSS JOIN history_states s ON s.key = k.value',
      [JSON.stringify(keys)],
    );
    for (const [key, id, usedUntil] of rows) this.#states.set(key, { id, usedUntil });
  }

  #saveState(state: StateKey, until: Micros): number {
    const known = this.#states.get(state.key);
    if (known && known.usedUntil >= until) return known.id;
    const id = saveState(this.#sql, state, known, until);
    if (state.key !== NO_KEY) this.#states.set(state.key, { id, usedUntil: until });
    return id;
  }
}

/** Gives the ids of a list's states, and remembers them. Use it for one call: after a rollback, ids are reused. */
export function listReader(sql: Sql): StatesOf {
  const lists = new Map<number, number[]>();
  return (id) => {
    if (!lists.has(id)) {
      if (lists.size >= MAX_LISTS_IN_MEMORY) lists.clear();
      const { states } = sql.get<{ states: string }>('SELECT states FROM history_lists WHERE id = :id', { id })!;
      lists.set(id, JSON.parse(states) as number[]);
    }
    return lists.get(id)!;
  };
}

/** The states with these ids. */
export function readStates(sql: Sql, ids: readonly number[]): Map<number, StateKey> {
  const rows = sql.collect<[number, string | null, string | null, string, string, string]>(
    'json_array(id, key, sls, state, function, name)',
    'history_states WHERE id IN (SELECT value FROM json_each(:ids))',
    { ids: JSON.stringify(ids) },
  );
  return new Map(
    rows.map(([id, key, sls, state, fun, name]) => [
      id,
      { key: key ?? NO_KEY, sls: sls ?? undefined, id: state, function: fun, name },
    ]),
  );
}

/** The id of a job's user, orchestrations and metadata. */
export function saveContext(sql: Sql, job: JobInRun, time: Micros): number {
  const pairs = Object.entries(job.metadata ?? {}).flatMap(([key, value]) =>
    SCHEDULE_STAMPS.has(key) ? [] : [[key, String(value)]],
  );
  const [orchestrations, metadata] = [JSON.stringify(job.orchestrations), JSON.stringify(Object.fromEntries(pairs))];
  const digest = digestOf([job.user, orchestrations, metadata]);
  const known = sql.get<Entry>('SELECT id, used_until AS usedUntil FROM history_contexts WHERE digest = :digest', {
    digest,
  });
  if (known && known.usedUntil < time) keepContext(sql, known.id, time);
  return (
    known?.id ??
    sql.run(
      `INSERT INTO history_contexts (digest, used_until, user, orchestrations, metadata)
       VALUES (:digest, :until, :user, :orchestrations, :metadata)`,
      { digest, until: useUntil(time), user: job.user, orchestrations, metadata },
    )
  );
}

/** Keeps a context for as long as a state run of this time is kept. */
export function keepContext(sql: Sql, id: number, time: Micros): void {
  sql.run('UPDATE history_contexts SET used_until = :until WHERE id = :id AND used_until < :until', {
    id,
    until: useUntil(time),
  });
}

/** Deletes what only state runs before this time have used. */
export function removeUnused(sql: Sql, before: Micros): void {
  for (const table of TABLES) sql.run(`DELETE FROM ${table} WHERE used_until < :before`, { before });
}
