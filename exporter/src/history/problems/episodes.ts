/**
 * An episode is one unbroken time for which a node has a problem. Problems that began, failed and ended together on a
 * node share one row, so a hundred broken states cost no more rows than one.
 */
import type { Micros } from '../../salt/clock.ts';
import type { Sql } from '../sql.ts';
import { DAY } from '../tables/blocks.ts';
import { OPEN, type Beginning } from './schema.ts';
import type { MovedSets } from './status.ts';

export interface Episode {
  /** Ascending. */
  problems: readonly number[];
  since: Micros;
  /** Its latest failure. */
  last: Micros;
  ended: Micros;
  origin: Beginning;
}

/** What one run says of a node's problems. */
export interface Observation {
  time: Micros;
  /** Ascending. */
  failed: readonly number[];
  /** Whether it ends a problem that did not fail in it. */
  ends(problem: number): boolean;
  origin(): Beginning;
}

type Row = [id: number, members: number[], since: Micros, last: Micros, ended: Micros, origin: Beginning];

function setId(sql: Sql, problems: readonly number[]): number {
  const members = JSON.stringify(problems);
  return sql.remember(`problem set ${members}`, () => {
    const known = sql.value<number>('SELECT id FROM history_problem_sets WHERE members = ?', [members]);
    if (known !== undefined) return known;
    const id = sql.run('INSERT INTO history_problem_sets VALUES (NULL, ?)', [members]);
    sql.run('INSERT INTO history_problem_members SELECT value, ? FROM json_each(?)', [id, members]);
    return id;
  });
}

/** The episodes of one node and scope from a time on. They are given the runs since then, in order, and then saved. */
export class Episodes {
  readonly #sql: Sql;
  readonly #place: [node: string, scope: string];
  readonly #from: Micros;
  readonly #rows: Row[];
  #open: Episode[];
  readonly #ended: Episode[] = [];

  /** It takes back all that happened at or after `from`. With `OPEN`, that is nothing. */
  constructor(sql: Sql, node: string, scope: string, from: Micros) {
    this.#sql = sql;
    this.#place = [node, scope];
    this.#from = from;
    this.#rows = sql.collect<Row>(
      'json_array(e.id, json(members), since, last, ended, json(origin))',
      'history_episodes e JOIN history_problem_sets s ON s.id = problems WHERE node = ? AND scope = ? AND ended >= ?',
      [node, scope, from],
    );
    this.#open = this.#rows.flatMap(([, problems, since, last, , origin]) =>
      since < from ? { problems, since, last, ended: OPEN, origin } : [],
    );
  }

  /** Whether none lasted until `from`. */
  get isEmpty(): boolean {
    return this.#rows.length === 0;
  }

  /** Before the first run is added, the caller has to set back each `last` that is not before `from`. */
  get open(): readonly Episode[] {
    return this.#open;
  }

  add(run: Observation): void {
    const { time, failed } = run;
    // A plain job's problem ends a day after its last failure.
    if (this.#place[1].startsWith('job ')) this.#end(({ last }) => (last + DAY < time ? last + DAY : undefined));
    const fresh = new Set(this.#open.length > 0 ? failed : []);
    const hadNone = this.#open.length === 0;
    this.#open = this.#open.flatMap((episode) => {
      const [again, over, rest]: [number[], number[], number[]] = [[], [], []];
      for (const problem of episode.problems)
        (fresh.delete(problem) ? again : run.ends(problem) ? over : rest).push(problem);
      if (over.length > 0) this.#ended.push({ ...episode, problems: over, ended: Math.max(time, episode.last) });
      const parts = [
        { ...episode, problems: again, last: time },
        { ...episode, problems: rest },
      ];
      return parts.filter(({ problems }) => problems.length > 0);
    });
    const problems = hadNone ? failed : [...fresh];
    if (problems.length === 0) return;
    const origin = this.#rows.find((row) => row[2] === time)?.[5] ?? run.origin();
    this.#open.push({ problems, since: time, last: time, ended: OPEN, origin });
  }

  /** Ends those that had last failed by this time, as when the node's key is deleted. */
  endAll(time: Micros): void {
    this.#end(({ last }) => (last <= time ? time : undefined));
  }

  /** `moved` is told of each episode that has begun, ended or gone. */
  save(moved: MovedSets, storedAt: Micros, isLive: boolean): void {
    const sql = this.#sql;
    const old = new Map(this.#rows.map((row) => [`${setId(sql, row[1])} ${row[2]}`, row]));
    for (const { problems, since, last, ended, origin } of [...this.#ended, ...this.#open]) {
      const set = setId(sql, problems);
      const row = old.get(`${set} ${since}`);
      old.delete(`${set} ${since}`);
      if (row?.[4] !== ended) moved.add(set, Math.min(this.#from, row ? Math.min(ended, row[4]) : since), isLive);
      if (!row) {
        const values = [...this.#place, set, since, last, ended, JSON.stringify(origin), storedAt];
        sql.run('INSERT INTO history_episodes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)', values);
      } else if (row[4] !== ended || row[3] !== last) {
        sql.run('UPDATE history_episodes SET last = ?, ended = ?, stored_at = ? WHERE id = ?', [
          last,
          ended,
          storedAt,
          row[0],
        ]);
      }
    }
    for (const [id, problems, since] of old.values()) {
      sql.run('DELETE FROM history_episodes WHERE id = ?', [id]);
      moved.add(setId(sql, problems), Math.min(this.#from, since), isLive);
    }
  }

  #end(endOf: (episode: Episode) => Micros | undefined): void {
    this.#open = this.#open.filter((episode) => {
      const ended = endOf(episode);
      if (ended !== undefined) this.#ended.push({ ...episode, ended });
      return ended === undefined;
    });
  }
}
