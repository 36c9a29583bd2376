/** Stores once what many state runs share: nodes, states, lists of states, and the contexts of jobs. */
import { createHash } from 'node:crypto';
import { type Micros, SECOND } from '../salt/clock.ts';
import type { StateKey, StateList } from '../salt/facts.ts';
import type { JobInRun, StateRun } from '../trees/state-run.ts';
import type { Sql } from './sql.ts';

const DAY: Micros = 86_400 * SECOND;
const TABLES = ['history_lists', 'history_states', 'history_contexts', 'history_nodes'];
/** Salt adds the time to a scheduled job's metadata, which would give each run a context of its own. */
const SCHEDULE_STAMPS = new Set(['_TS', '_TT']);

/** The key of a state that format 1 kept, which is known only by its scrubbed text. */
export const NO_KEY = '';

/** A state with a time or a random value in its name gives every state run a list of its own. */
export const MAX_LISTS_IN_MEMORY = 12_000;

interface Entry {
  id: number;
  usedUntil: Micros;
}

/** Rounded up to the day, so that an entry is rewritten once a day and not for each state run. */
const useUntil = (time: Micros): Micros => Math.ceil(time / DAY) * DAY;

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64').slice(0, 16);

/** The id of a state run's node, whose last real highstate this also records. */
export function saveNode(sql: Sql, { node: name, master, time, highstate, dry }: StateRun): number {
  sql.run(
    `INSERT INTO history_nodes (name, master, last_highstate, used_until) VALUES (:name, :master, :highstate, :time)
     ON CONFLICT DO UPDATE SET used_until = max(used_until, :time),
       last_highstate = coalesce(max(last_highstate, :highstate), last_highstate, :highstate)`,
    { name, master, time, highstate: highstate && !dry ? time : null },
  );
  return sql.get<Entry>('SELECT id FROM history_nodes WHERE name = :name AND master = :master', { name, master })!.id;
}

function saveState(sql: Sql, { key, sls, id: state, function: fun, name }: StateKey, until: Micros): number {
  const byKey = sql.get<Entry>('SELECT id, used_until AS usedUntil FROM history_states WHERE key = :key', { key });
  if (byKey && byKey.usedUntil >= until) return byKey.id;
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

/** The id of a list of states. */
export function saveList(sql: Sql, { digest, states }: StateList, time: Micros): number {
  const find = (): Entry | undefined =>
    sql.get<Entry>('SELECT id, used_until AS usedUntil FROM history_lists WHERE digest = :digest', { digest });
  const known = find();
  if (known && known.usedUntil >= time) return known.id;
  const until = useUntil(time);
  const ids = JSON.stringify(states.map((state) => saveState(sql, state, until)));
  sql.run(
    `INSERT INTO history_lists (digest, used_until, states) VALUES (:digest, :until, :ids)
     ON CONFLICT DO UPDATE SET used_until = :until`,
    { digest, until, ids },
  );
  return find()!.id;
}

/** Gives the ids of a list's states, and remembers them. Use it for one call: after a rollback, ids are reused. */
export function listReader(sql: Sql): (list: number) => number[] {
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
