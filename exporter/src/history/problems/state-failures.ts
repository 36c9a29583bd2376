/** Keeps the problems of states, and of calls that do not compile, as state runs are added. Drift's rules end them. */
import type { KeyedFailure } from '../../progress/run-problems.ts';
import type { Micros } from '../../salt/clock.ts';
import type { StateKey } from '../../salt/facts.ts';
import { Lookups } from '../drift/lookups.ts';
import { lastHighstateBefore, readRecords } from '../drift/replay.ts';
import { FAILING, NodeDrift } from '../drift/series.ts';
import type { Sql } from '../sql.ts';
import { HOUR, RECORD, recordOf } from '../tables/blocks.ts';
import { listReader, type ListReader, readStates } from '../tables/catalog.ts';
import type { ChangedNode } from '../tables/nodes.ts';
import { type StateRunRecord } from '../tables/records.ts';
import { RUN_JOINS } from '../tables/schema.ts';
import { oldestTime } from '../tables/state-runs.ts';
import { type PackedStateRun, RESULT_COLUMNS, type ResultDetails } from '../write/packed.ts';
import { ProblemCatalog } from './catalog.ts';
import { type Episode, Episodes } from './episodes.ts';
import { OPEN, type Beginning } from './schema.ts';
import { MovedSets } from './status.ts';

type Failed = [position: number, reason: string | null, details: string | null];

const [OUTCOME, REASON, DETAILS] = ['outcome', 'reason', 'details'].map((name) => RESULT_COLUMNS.indexOf(name));
const NONE: readonly number[] = [];

/** A node whose problems may have changed. */
interface Touched {
  name: string;
  /** The earliest time at which its state runs have changed. */
  from: Micros;
  /** Not all of that came from an import. */
  isLive: boolean;
  node: Pick<ChangedNode, 'id' | 'added' | 'removedAt' | 'steppedFrom' | 'steppedTo'> & Partial<ChangedNode>;
}

const failsForReal = (record: StateRunRecord): boolean => !record.dry && record.hasFailure;

function describe({ key, sls, id, function: name }: StateKey, [, reason, details]: Failed): KeyedFailure {
  const verdict = { cause: (JSON.parse(details ?? '{}') as ResultDetails).cause, reason: reason ?? '' };
  const isCall = key.startsWith('call ');
  return { key, kind: isCall ? 'compile' : 'state', sls, state: isCall ? undefined : id, function: name, verdict };
}

/** It is for one batch of state runs. */
export class StateFailures {
  readonly #sql: Sql;
  readonly #storedAt: Micros;
  readonly #lookups: Lookups;
  readonly #catalog: ProblemCatalog;
  readonly #touched = new Map<number, Touched>();
  readonly #states = new Map<number, StateKey>();
  /** The problems that failed in a state run, by its id. */
  readonly #failed = new Map<number, readonly number[]>();
  readonly #identities = new Map<number, number | undefined>();
  readonly #imported = new Set<number>();
  /** When each node's earliest replaced state run had returned. */
  readonly #replacedAt = new Map<number, Micros>();

  constructor(sql: Sql, listOf: ListReader, storedAt: Micros) {
    this.#sql = sql;
    this.#storedAt = storedAt;
    this.#lookups = new Lookups(sql, listOf);
    this.#catalog = new ProblemCatalog(sql);
  }

  /** Finds the problems in a history that was written without them. */
  static findAll(sql: Sql): void {
    const nodes = sql.collect<[number, string, Micros | null, Micros]>(
      'json_array(n.id, n.name, n.removed_at, first)',
      `(SELECT node, min(time) AS first FROM history_results WHERE outcome = 'failed' AND NOT dry GROUP BY node)
       JOIN history_nodes n ON n.id = node`,
    );
    const [failures, moved] = [new StateFailures(sql, listReader(sql), 0), new MovedSets()];
    for (const [id, name, removedAt, from] of nodes) {
      const added = readRecords(sql, id, from, OPEN);
      for (const record of added) failures.#count(record, name);
      const node = { id, added, removedAt, steppedFrom: null, steppedTo: null };
      failures.#update({ name, from, isLive: false, node }, moved);
      failures.#failed.clear();
    }
    failures.#catalog.save();
    moved.save(sql);
  }

  added(run: PackedStateRun, record: StateRunRecord, node: ChangedNode): void {
    if (failsForReal(record)) {
      const failed: Failed[] = [];
      for (let at = 0, { results } = run; at < results.length; at += RESULT_COLUMNS.length) {
        if (results[at + OUTCOME!] === 'failed')
          failed.push([results[at], results[at + REASON!], results[at + DETAILS!]] as Failed);
      }
      this.#failed.set(record.id, this.#problemsIn(record, run.node, failed));
      this.#count(record, run.node);
      if (run.imported) this.#imported.add(record.id);
    } else if (node.added && !this.#touched.has(node.id) && !node.rows.some(({ kind }) => kind === FAILING)) {
      // The newest run of a node on which nothing fails.
      return;
    }
    const { from = run.time, isLive = false } = this.#touched.get(node.id) ?? {};
    this.#touched.set(node.id, {
      name: run.node,
      node,
      from: Math.min(from, run.time),
      isLive: isLive || !run.imported,
    });
  }

  /** Call it before a state run is deleted to make room for a better account of it. */
  replacing(id: number, run: PackedStateRun): void {
    const select = `SELECT ${RECORD} FROM history_state_runs sr WHERE id = ?`;
    const record = recordOf(this.#sql, this.#sql.value<Buffer>(select, [id])!);
    this.#count(record, run.node, -1);
    this.#failed.delete(id);
    this.#replacedAt.set(record.node, Math.min(record.time, this.#replacedAt.get(record.node) ?? OPEN));
  }

  /** Call it once all records are in their blocks. */
  save(): void {
    if (this.#touched.size === 0) return;
    const moved = new MovedSets();
    let late = OPEN;
    for (const touched of this.#touched.values()) {
      touched.from = Math.min(touched.from, this.#replacedAt.get(touched.node.id) ?? OPEN);
      if (!touched.node.added) late = Math.min(late, touched.from);
      this.#update(touched, moved);
    }
    this.#catalog.save();
    moved.save(this.#sql);
    if (late < OPEN) this.#sql.run('UPDATE history_problems SET settled_until = NULL WHERE settled_until >= ?', [late]);
  }

  #count(record: StateRunRecord, node: string, by = 1): void {
    if (failsForReal(record)) this.#catalog.count(this.#failedIn(record, node), record.time, record.context, by);
  }

  #update({ name, from: changed, isLive, node }: Touched, moved: MovedSets): void {
    const sql = this.#sql;
    // Where the master's clock stepped back, times do not give the order.
    const start = !node.added && changed <= (node.steppedFrom ?? 0) ? Math.min(changed, node.steppedTo!) : changed;
    const episodes = new Episodes(sql, name, '', node.added ? OPEN : start);
    const records = node.added ?? readRecords(sql, node.id, start, OPEN);
    if (episodes.open.length > 0 || records.some(failsForReal)) {
      const earlier = node.added ? [] : episodes.open.flatMap((each) => this.#setBack(each, node.id, name, start));
      const all = [
        ...new Map(earlier.sort((a, b) => a.time - b.time).map((each) => [each.id, each])).values(),
        ...records,
      ];
      const series = node.added ? (node.rows ?? []) : [];
      const drift = new NodeDrift(this.#lookups, series, () => lastHighstateBefore(sql, node.id, all));
      let given = 0;
      records.forEach((record, at) => {
        const ends = (problem: number): boolean => {
          // Drift is worked out only if a problem did not fail again.
          while (given <= all.length - records.length + at) drift.add(all[given++]!);
          return !drift.isFailing(this.#identityOf(problem) ?? -1);
        };
        const failed = failsForReal(record) ? this.#failedIn(record, name) : NONE;
        episodes.add({ time: record.time, failed, ends, origin: () => this.#originOf(record, isLive) });
      });
      if (node.removedAt !== null) episodes.endAll(node.removedAt);
    }
    episodes.save(moved, this.#storedAt, isLive);
  }

  /** Gives an episode its last failure before a time, and returns that run if it is still kept. */
  #setBack(episode: Episode, node: number, name: string, before: Micros): StateRunRecord[] {
    const earliest = Math.max(episode.since, oldestTime(this.#sql) ?? 0);
    const isIt = (record: StateRunRecord): boolean =>
      failsForReal(record) && this.#failedIn(record, name).includes(episode.problems[0]!);
    for (let to = Math.min(episode.last, before - 1), span = HOUR; to >= earliest; to -= span + 1, span *= 4) {
      const found = readRecords(this.#sql, node, to - span, to).findLast(isIt);
      if (!found) continue;
      episode.last = found.time;
      return [found];
    }
    episode.last = episode.since;
    return [];
  }

  #failedIn(record: StateRunRecord, node: string): readonly number[] {
    const { id, time } = record;
    if (!this.#failed.has(id)) {
      const from = "history_results WHERE time = ? AND state_run = ? AND outcome = 'failed'";
      const failed = this.#sql.collect<Failed>("json_array(position, reason, details || '')", from, [time, id]);
      this.#failed.set(id, this.#problemsIn(record, node, failed));
    }
    return this.#failed.get(id)!;
  }

  #problemsIn({ list, time }: StateRunRecord, node: string, failed: readonly Failed[]): number[] {
    const { rows } = this.#lookups.list(list);
    const unread = failed.map(([position]) => rows[position]!).filter((row) => !this.#states.has(row));
    if (unread.length > 0) for (const [row, state] of readStates(this.#sql, unread)) this.#states.set(row, state);
    const problems = failed.map((each) => {
      const state = this.#states.get(rows[each[0]]!)!;
      return this.#catalog.find(state.key, each[1] ?? '', node, time, () => describe(state, each));
    });
    return problems.sort((a, b) => a - b);
  }

  #identityOf(problem: number): number | undefined {
    if (!this.#identities.has(problem))
      this.#identities.set(problem, identityOf(this.#sql, this.#catalog.keyOf(problem)));
    return this.#identities.get(problem);
  }

  #originOf({ id }: StateRunRecord, isLive: boolean): Beginning {
    const select = `SELECT json_array(j.jid, coalesce(j.run, j.jid), c.user, c.master) FROM history_state_runs sr ${RUN_JOINS}
      WHERE sr.id = ?`;
    const [jid, run, user, master] = JSON.parse(this.#sql.value(select, [id])!) as Beginning;
    return [jid, run, user, master, !isLive || this.#imported.has(id)];
  }
}

/** The identity of the state with this key, while history has it. */
export const identityOf = (sql: Sql, key: string): number | undefined =>
  sql.value('SELECT identity FROM history_states WHERE key = ? LIMIT 1', [key]);
