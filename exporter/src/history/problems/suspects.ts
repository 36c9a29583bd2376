/** Finds the changes on a problem's nodes just before it began or ended there, and counts them on the healthy nodes. */
import type { Suspect } from '../../contract/problems.ts';
import { type Micros, SECOND } from '../../salt/clock.ts';
import { RECURRING_AFTER } from '../drift/series.ts';
import { baseName, packageReader, selectChangeSets } from '../packages/sets.ts';
import { REPORT } from '../packages/schema.ts';
import type { Sql } from '../sql.ts';
import { readStates } from '../tables/catalog.ts';
import { rank } from './ranking.ts';
import { MAX_READ, type NodeRun, Timelines } from './timelines.ts';

const MAX_SUSPECTS = 10;
/** Finding an hour costs as much as reading so many state runs. */
const HOUR_COST = 30;
/** A job's row has a node's time only to the millisecond, or its end in place of that. */
const SAME_RUN: Micros = SECOND;

/** What to look for. */
export interface Search {
  /** What fails, and the texts that a change may be named in. */
  key: string;
  sls: string | null;
  text: string;
  /** When each node first failed, or with `success` when it recovered. */
  turns: ReadonlyMap<string, Micros>;
  to: 'failure' | 'success';
  /** The nodes that have had the problem, and so are not healthy. */
  affected: ReadonlySet<string>;
}

export interface FoundSuspects {
  changes: Suspect[];
  comparedNodes: number;
  newOnNodes: number;
  /** Runs after this time change nothing. Absent while too few have come. */
  settledUntil?: Micros;
}

/** One change on one node. */
interface Change {
  key: string | number;
  run: NodeRun;
  position: number;
  /** The row of its state. */
  state?: number;
  package?: { name: string; version: string };
}

/** The same change on some nodes. */
interface Candidate {
  first: Change;
  failing: number;
  healthy: Set<string>;
  /** The healthy nodes that had it only in their next runs, as in a later stage of a rollout. */
  later: Set<string>;
  versions: Map<string, number>;
}

/** The time of the state run that is so many after a time. */
const timeAfter = (sql: Sql, time: Micros, count: number): Micros | undefined =>
  sql.value('SELECT time FROM history_state_runs WHERE time > ? ORDER BY time LIMIT 1 OFFSET ?', [time, count]);

const indexAfter = (runs: readonly NodeRun[], index: number, result: NodeRun['result']): number =>
  runs.findIndex((run, at) => at > index && run.result === result);

class Comparison {
  readonly #sql: Sql;
  readonly #search: Search;
  readonly #timelines: Timelines;
  readonly #packagesIn: ReturnType<typeof packageReader>;
  readonly #candidates = new Map<Change['key'], Candidate>();

  constructor(sql: Sql, search: Search, timelines: Timelines) {
    this.#sql = sql;
    this.#search = search;
    this.#timelines = timelines;
    this.#packagesIn = packageReader(sql);
  }

  /**
   * The indexes of the run in which a node turned, and of the last one before with the other result, as far as they have
   * been read. It is `new` if an earlier run of the same call lacked the state.
   */
  windowOf(node: string, turn: Micros): { runs: NodeRun[]; end: number; start: number | 'new' } {
    const { to } = this.#search;
    const runs = this.#timelines.nodes.get(node) ?? [];
    const end = runs.findIndex(({ time, result, job }) => result === to && time <= turn + (job ? SAME_RUN : 0));
    if (end < 0 || runs[end]!.time < turn - SAME_RUN) return { runs, end: -1, start: -1 };
    const start = indexAfter(runs, end, to === 'failure' ? 'success' : 'failure');
    const own = runs[end]!.stateRun;
    if (start >= 0 || !own || this.#search.key.startsWith('call ')) return { runs, end, start };
    const earlier = runs.slice(end + 1);
    const lacksIt = ({ stateRun: other }: NodeRun): boolean =>
      other?.whole === true &&
      (this.#timelines.isWhole || other.context === own.context || (other.highstate && own.highstate));
    return { runs, end, start: !earlier.some(({ result }) => result) && earlier.some(lacksIt) ? 'new' : -1 };
  }

  compare(turns: ReadonlyMap<string, Micros>): FoundSuspects {
    let [comparedNodes, newOnNodes] = [0, 0];
    let [firstStart, firstEnd, lastEnd]: (NodeRun | undefined)[] = [];
    for (const [node, turn] of turns) {
      const { runs, end, start: known } = this.windowOf(node, turn);
      if (known === 'new') newOnNodes++;
      // A state with `onchanges` may never have run before.
      const start = known === -1 && end >= 0 ? indexAfter(runs, end, 'skip') : known;
      if (start === 'new' || start < 0) continue;
      comparedNodes++;
      if (runs[start]!.time < (firstStart?.time ?? Infinity)) firstStart = runs[start];
      if (runs[end]!.time < (firstEnd?.time ?? Infinity)) firstEnd = runs[end];
      if (runs[end]!.time > (lastEnd?.time ?? 0)) lastEnd = runs[end];
      for (const change of this.#changesIn(runs, start, end))
        if (!this.#neverConverges(change, runs, start, end)) this.#add(change);
    }
    if (this.#candidates.size === 0) return { changes: [], comparedNodes, newOnNodes };
    const healthyTotal = this.#countHealthy(
      this.#jobOf(firstStart!).end,
      this.#jobOf(firstEnd!).start,
      this.#jobOf(lastEnd!).start,
    );
    return { changes: this.#ranked(comparedNodes, healthyTotal), comparedNodes, newOnNodes };
  }

  /** Each change once: from after the state in the run `start`, to before it in the run `end`. */
  #changesIn(runs: readonly NodeRun[], start: number, end: number, withPackages = true): Iterable<Change> {
    const changes = new Map<Change['key'], Change>();
    for (let index = Math.min(start, runs.length - 1); index >= end; index--) {
      const run = runs[index]!;
      const { at, stateRun, packages = [], job } = run;
      const add = (change: Change): void => {
        const { key, position } = change;
        const isInside = (index !== start || position > at) && (index !== end || position < at) && position !== at;
        if (isInside && (change.package || !changes.has(key))) changes.set(key, change);
      };
      if (job?.key !== undefined) add({ key: job.key, run, position: 0 });
      for (const [position, state, set] of withPackages ? packages : []) {
        for (const each of this.#packagesIn(set)) {
          const name = baseName(each.name);
          add({ key: `package ${name}`, run, position, state, package: { name, version: each.new } });
        }
      }
      if (!stateRun) continue;
      const { rows, identities } = this.#timelines.lookups.list(stateRun.list);
      for (const position of stateRun.changed) {
        if (!packages.some(([own]) => own === position))
          add({ key: identities[position]!, run, position, state: rows[position] });
      }
    }
    return changes.values();
  }

  /** Whether a state changed in all of the node's runs up to `end`, back to two before `start`. A failure can block it. */
  #neverConverges({ key }: Change, runs: readonly NodeRun[], start: number, end: number): boolean {
    if (typeof key !== 'number') return false;
    let [times, earlier] = [0, 0];
    for (let index = end; index < runs.length && earlier < 2; index++) {
      const { stateRun, result, at } = runs[index]!;
      const position = stateRun ? this.#timelines.lookups.list(stateRun.list).identities.indexOf(key) : -1;
      if (position < 0) continue;
      if (stateRun!.changed.includes(position)) times++;
      else if (result !== 'failure' || position < at) return false;
      if (index > start) earlier++;
    }
    return times >= RECURRING_AFTER;
  }

  #add(change: Change): void {
    let candidate = this.#candidates.get(change.key);
    if (!candidate)
      this.#candidates.set(
        change.key,
        (candidate = { first: change, failing: 0, healthy: new Set(), later: new Set(), versions: new Map() }),
      );
    candidate.failing++;
    if (change.run.time < candidate.first.run.time) candidate.first = change;
    const version = change.package?.version;
    if (version !== undefined) candidate.versions.set(version, (candidate.versions.get(version) ?? 0) + 1);
  }

  /** When the first and the last node returned from the job of a run. */
  #jobOf({ job, id }: NodeRun): { start: Micros; end: Micros } {
    const select = `SELECT min(time) AS start, max(time) AS end FROM history_state_runs
      WHERE job = (SELECT job FROM history_state_runs WHERE id = ?)`;
    return job ?? this.#sql.get(select, [id!])!;
  }

  /** A node is healthy if it succeeded after the first turn. Its changes count from `from` to its success after the last. */
  #countHealthy(from: Micros, firstTurn: Micros, lastTurn: Micros): number {
    const healthy = new Map<string, Micros>();
    const hasPackages = [...this.#candidates.values()].some(({ first }) => first.package);
    for (const [node, runs] of this.#timelines.nodes) {
      if (this.#search.affected.has(node)) continue;
      const after = runs.findLastIndex(({ time, result }) => result === 'success' && time >= lastTurn);
      const end = after >= 0 ? after : indexAfter(runs, -1, 'success');
      if (end < 0 || runs[end]!.time < firstTurn) continue;
      const before = runs.findIndex(({ time, result }, at) => at > end && result === 'success' && time <= from);
      const start = before < 0 ? runs.length : before;
      if (runs.slice(end, start).some(({ result }) => result === 'failure')) continue;
      healthy.set(node, runs[end]!.time);
      for (const { key, package: changed } of this.#changesIn(
        runs,
        end,
        indexAfter(runs, -1, 'success'),
        hasPackages,
      )) {
        const candidate = this.#candidates.get(key);
        if (!changed || candidate?.versions.has(changed.version)) candidate?.later.add(node);
      }
      for (const { key } of this.#changesIn(runs, start, end, false)) this.#candidates.get(key)?.healthy.add(node);
    }
    this.#countPackages(healthy);
    return healthy.size;
  }

  /** A node that got the same version long before, and is healthy, speaks against it too. */
  #countPackages(healthy: ReadonlyMap<string, Micros>): void {
    const names = [...this.#candidates.values()].flatMap(({ first }) => first.package?.name ?? []);
    if (names.length === 0 || healthy.size === 0) return;
    for (const [node, time, set] of this.#sql.collect<[string, Micros, number]>(
      'json_array(n.name, time, members)',
      `history_packages p JOIN history_nodes n ON n.id = p.node
       WHERE members IN (SELECT value FROM json_each(?)) AND kind = ${REPORT.changed}`,
      [JSON.stringify(selectChangeSets(this.#sql, names))],
    )) {
      if (time > (healthy.get(node) ?? 0)) continue;
      for (const each of this.#packagesIn(set)) {
        const candidate = this.#candidates.get(`package ${baseName(each.name)}`);
        if (candidate?.versions.has(each.new)) candidate.healthy.add(node);
      }
    }
  }

  #ranked(failingTotal: number, healthyTotal: number): Suspect[] {
    const { sls, text } = this.#search;
    const all = [...this.#candidates.values()];
    const states = readStates(
      this.#sql,
      all.flatMap(({ first }) => first.state ?? []),
    );
    const byTime = all.sort((a, b) => a.first.run.time - b.first.run.time || a.first.position - b.first.position);
    const splits = byTime.map(({ first, failing, healthy, later, versions }, order) => {
      const state = states.get(first.state!);
      const name = first.package?.name ?? first.run.job?.subject ?? state?.name ?? '';
      // Of changes that split alike, one that the error names is first, then one of the same SLS, then the latest.
      const isNamed = name.length > 2 && text.includes(name.replace(/(?<=[a-z]{3})[\d.-]+$/, ''));
      const closeness = (isNamed ? 2 : 0) + (sls !== null && state?.sls === sls ? 1 : 0) + order / all.length;
      return {
        first,
        state,
        versions,
        closeness,
        failingNodes: failing,
        failingTotal,
        healthyNodes: healthy.size,
        laterNodes: [...later].filter((node) => !healthy.has(node)).length,
        healthyTotal,
      };
    });
    return rank(splits)
      .slice(0, MAX_SUSPECTS)
      .map(({ first, state, versions, closeness: _closeness, laterNodes: _laterNodes, ...split }) => {
        const { job, id, time } = first.run;
        const isJob = !state || state.key.startsWith('job ');
        const runOf = `SELECT coalesce(j.run, j.jid) FROM history_state_runs sr JOIN history_jobs j ON j.id = sr.job WHERE sr.id = ?`;
        return {
          sls: state?.sls ?? null,
          state: isJob ? null : state.id,
          function: (state ?? job!).function,
          subject: (isJob && (job?.subject ?? state?.name)) || null,
          package: first.package?.name ?? null,
          version: [...versions].sort((a, b) => b[1] - a[1])[0]?.[0] ?? null,
          run: job?.run ?? this.#sql.value<string>(runOf, [id!])!,
          time: Math.floor(time / 1000),
          ...split,
        };
      });
  }
}

/**
 * It yields what it costs, in state runs: first what it is sure to read, so that a caller who cannot afford that need not
 * begin, and the rest after each hour. Where a problem spread for long, only its first nodes are compared.
 */
export function* findChangesBefore(sql: Sql, search: Search): Generator<number, FoundSuspects> {
  const times = [...search.turns.values()].sort((a, b) => a - b);
  if (times.length === 0) return { changes: [], comparedNodes: 0, newOnNodes: 0, settledUntil: 0 };
  const last = Math.min(times.at(-1)!, timeAfter(sql, times[0]!, MAX_READ / 3) ?? Infinity);
  const turns = new Map([...search.turns].filter(([, time]) => time <= last));
  // By then, most nodes have run twice more.
  const margin = 2 * sql.value<number>('SELECT count(*) FROM history_nodes')! + 2;
  const settledUntil = timeAfter(sql, last, margin);
  let paid = sql.value<number>('SELECT count(*) FROM (SELECT 1 FROM history_state_runs LIMIT ?)', [margin])!;
  // Setting out costs about as much as one run of every eighth node.
  yield paid + margin / 16;
  const latest = sql.value<Micros>('SELECT max(time) FROM history_state_runs') ?? 0;
  const timelines = new Timelines(sql, search.key, settledUntil ?? Math.max(latest, last) + SAME_RUN);
  const comparison = new Comparison(sql, search, timelines);
  let waiting = [...turns];
  for (let enough = Infinity; timelines.read < enough && timelines.readMore(); paid = Math.max(paid, timelines.read)) {
    waiting = waiting.filter(([node, turn]) => comparison.windowOf(node, turn).start === -1);
    if (waiting.length === 0) enough = Math.min(enough, timelines.read + margin);
    yield Math.max(0, timelines.read - paid) + HOUR_COST;
  }
  return { ...comparison.compare(turns), settledUntil };
}
