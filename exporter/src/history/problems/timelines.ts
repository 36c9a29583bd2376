/** Reads what happened on every node around the times that a problem began or ended, back from the latest. */
import type { Micros } from '../../salt/clock.ts';
import { callKey, jobKey } from '../../trees/problem-ids.ts';
import { Lookups } from '../drift/lookups.ts';
import { type JobRecord, readJob, type StoredCall } from '../jobs/stored.ts';
import { REPORT } from '../packages/schema.ts';
import type { Sql } from '../sql.ts';
import { HOUR, recordsIn } from '../tables/blocks.ts';
import { listReader } from '../tables/catalog.ts';
import { NOT_RUN, WOULD_CHANGE } from '../tables/durations.ts';
import { CHANGED, FAILED, type StateRunRecord } from '../tables/records.ts';
import { identityOf } from './state-failures.ts';

/** The search reads at most about so many state runs. A plain job counts as `JOB_WEIGHT` of them. */
export const MAX_READ = 300_000;
const JOB_WEIGHT = 50;

/** A state run or a plain job on one node. */
export interface NodeRun {
  time: Micros;
  /** How the state, call or job of the problem ended in it, if it was in it. */
  result?: 'success' | 'failure' | 'skip';
  /** The position of that state. */
  at: number;
  /** For a state run. */
  id?: number;
  /** Its list and context, and the positions of the states that changed. Runs that have the same share one object. */
  stateRun?: { list: number; context: number; highstate: boolean; whole: boolean; changed: readonly number[] };
  /** The sets of packages that changed, each with its state's position and row. */
  packages?: [position: number, state: number, set: number][];
  /** For a plain job. One without a `key` is no change. */
  job?: { key?: string; function: string; subject?: string; run: string; start: Micros; end: Micros };
}

export class Timelines {
  /** By name, newest first. */
  readonly nodes = new Map<string, NodeRun[]>();
  readonly lookups: Lookups;
  readonly identity: number | undefined;
  /** How much has been read. */
  read = 0;
  /** Nothing older is kept. */
  isWhole = false;
  readonly #sql: Sql;
  readonly #key: string;
  readonly #names: Map<number, string>;
  readonly #positions = new Map<number, number>();
  readonly #alike = new Map<string, NodeRun['stateRun']>();
  readonly #isOwnCall = new Map<number, boolean>();
  /** The calls of plain jobs that act, or are the problem's own, as JSON. */
  readonly #calls: string;
  #to: Micros;

  /** `key` says what fails. Nothing after `to` is read. */
  constructor(sql: Sql, key: string, to: Micros) {
    this.#sql = sql;
    this.#key = key;
    this.#to = to;
    this.lookups = new Lookups(sql, listReader(sql));
    this.identity = identityOf(sql, key);
    this.#names = new Map(sql.collect<[number, string]>('json_array(id, name)', 'history_nodes'));
    const calls = sql.collect<[number, StoredCall]>('json_array(id, json(text))', "job_texts WHERE kind = 'call'");
    this.#calls = JSON.stringify(calls.flatMap(([id, call]) => (isChange(call) || jobKey(call) === key ? id : [])));
  }

  /** Reads the next earlier hour that has anything. It gives false if there is none, or enough has been read. */
  readMore(): boolean {
    const latest = this.#sql.value<Micros>(
      `SELECT max(time) FROM (SELECT max(time) AS time FROM history_state_runs WHERE time <= ?1 UNION ALL
         SELECT (SELECT max(started) FROM job_records WHERE call = value AND started <= ?1 / 1000) * 1000 FROM json_each(?2))`,
      [this.#to, this.#calls],
    );
    this.isWhole = latest === undefined;
    if (latest === undefined || this.read >= MAX_READ) return false;
    const window = { from: Math.floor(latest / HOUR) * HOUR, to: this.#to };
    const found = new Map<string, NodeRun[]>();
    for (const some of [this.#stateRuns(window), this.#jobs(window)])
      for (const [node, run] of some) if (!found.get(node)?.push(run)) found.set(node, [run]);
    for (const [node, runs] of found) {
      runs.sort((a, b) => b.time - a.time);
      const later = this.nodes.get(node);
      if (later) for (const run of runs) later.push(run);
      else this.nodes.set(node, runs);
    }
    this.#to = window.from - 1;
    return true;
  }

  *#stateRuns(window: { from: Micros; to: Micros }): Generator<[string, NodeRun]> {
    const packages = new Map<number, NonNullable<NodeRun['packages']>>();
    for (const [id, ...row] of this.#sql.collect<[number, number, number, number]>(
      'json_array(state_run, position, state, members)',
      `history_packages WHERE time BETWEEN :from AND :to AND kind = ${REPORT.changed}`,
      window,
    ))
      if (!packages.get(id)?.push(row)) packages.set(id, [row]);
    for (const record of recordsIn(this.#sql, window)) {
      if (record.dry && !packages.has(record.id)) continue;
      this.read++;
      yield [this.#names.get(record.node)!, this.#runOf(record, packages.get(record.id))];
    }
  }

  #runOf(record: StateRunRecord, packages: NodeRun['packages']): NodeRun {
    const { id, list, context, time, highstate, whole } = record;
    if (!this.#positions.has(list))
      this.#positions.set(list, this.lookups.list(list).identities.indexOf(this.identity!));
    const at = this.#positions.get(list)!;
    const changed: number[] = [];
    let result: NodeRun['result'];
    record.forEachMark((position, mark) => {
      if (position !== at && mark & CHANGED) changed.push(position);
      if (position === at && mark & FAILED) result = 'failure';
    });
    if (at >= 0) result ??= [NOT_RUN, WOULD_CHANGE].includes(record.code(at)) ? 'skip' : 'success';
    else if (record.ranStates && this.#compiles(context)) result = 'success';
    const key = [list, context, highstate, whole, changed].join();
    if (!this.#alike.has(key)) this.#alike.set(key, { list, context, highstate, whole, changed: changed.slice() });
    return { time, result, at, id, stateRun: this.#alike.get(key), packages };
  }

  /** Whether the problem is that this call does not compile. */
  #compiles(context: number): boolean {
    if (!this.#isOwnCall.has(context)) {
      const { call, saltenv } = this.lookups.context(context);
      this.#isOwnCall.set(context, callKey({ function: call ?? '', saltenv: saltenv ?? undefined }) === this.#key);
    }
    return this.#isOwnCall.get(context)!;
  }

  *#jobs({ from, to }: { from: Micros; to: Micros }): Generator<[string, NodeRun]> {
    const records = this.#sql.all<JobRecord & { context: number | null }>(
      `SELECT r.*, j.jid, j.context FROM job_records r JOIN history_jobs j ON j.id = r.id
       WHERE call IN (SELECT value FROM json_each(?)) AND started BETWEEN ? AND ? ORDER BY started DESC LIMIT ?`,
      [this.#calls, from / 1000, to / 1000, MAX_READ / JOB_WEIGHT],
    );
    for (const record of records) {
      const found = readJob(this.#sql, record);
      const { function: name, subject, start, end } = found;
      const isOwn = jobKey(found) === this.#key;
      // One that changed packages has a context, and those packages stand for it.
      const key =
        isOwn || record.context !== null ? undefined : JSON.stringify([name, subject, found.user, found.arguments]);
      const job = { key, function: name, subject, run: found.job.run, start, end };
      for (const { verdict, nodes, times } of found.groups) {
        const result = verdict?.result;
        if (result !== 'success' && result !== 'failure') continue;
        this.read += nodes.length;
        for (const [at, node] of nodes.entries())
          yield [
            node,
            { time: times ? start + times[2 * at + 1]! * 1000 : end, result: isOwn ? result : undefined, at: -1, job },
          ];
      }
      this.read += JOB_WEIGHT;
    }
  }
}

/** A schedule does the same in every run. */
const isChange = ({ acts, dry, client, schedule, function: name }: StoredCall): boolean =>
  acts && !dry && client === 'minion' && schedule === undefined && !/^(?:state|saltutil)\./.test(name);
