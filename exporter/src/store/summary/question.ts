/** What the tables of runs and of history say of a period. */
import { checkDeadline, DEFAULT_LIMIT, type RunFilters, type StateFilters } from '../../contract/queries.ts';
import type { OrchestrationSummary, PackageSummary, SummaryAnswer, SummaryInterval } from '../../contract/summary.ts';
import { groupBy } from '../../contract/lists.ts';
import { runFigures } from '../../contract/run-figures.ts';
import { changedVersions } from '../../history/packages/totals.ts';
import {
  inList,
  listParameter,
  selectContexts,
  selectJobs,
  selectNodes,
  selectStateRuns,
  selectWindow,
} from '../../history/selection.ts';
import type { Sql, Value } from '../../history/sql.ts';
import { LONG_LEAD } from '../../history/tables/schema.ts';
import { coverage, latestTime } from '../../history/write/retention.ts';
import { type RunQuery, runContexts } from '../runs/search.ts';
import { type Intervals, intervalsOf } from './intervals.ts';

export interface SummaryQuery extends RunFilters, Pick<StateFilters, 'node'> {
  /** The same filters, as finished runs are searched by. */
  runs: Omit<RunQuery, 'limit'>;
  /** Without it, the window ends with the last thing that is kept. */
  now?: number;
  limit?: number;
  only?: 'intervals';
}

type Parameters = Record<string, Value>;

const NARROW_BY = 'a shorter window ("from", "to")';
/** A statement cannot be interrupted, so each reads this much of the window. */
const MICROS_AT_ONCE = 86_400e6;

const FAILED = `c.run ->> 'status' IN ('failure', 'no_return', 'incomplete')`;
const realRuns = (condition: string): string => `history_contexts c CROSS JOIN run_records r ON r.context = c.id
  WHERE c.id IN (SELECT value FROM json_each(:runContexts)) AND NOT c.run ->> 'dry' AND ${condition}
    AND ${inList('r.id', 'jobs')} AND r.started BETWEEN :from / 1000 AND :to / 1000
    AND (:nodes IS NULL OR r.id IN (SELECT run FROM run_nodes
      WHERE node IN (SELECT value FROM json_each(:nodes)) AND started BETWEEN :from / 1000 AND :to / 1000))`;

/** Whether the result `r` passes the filters. */
const MATCHES = `NOT r.dry AND ${inList('r.node', 'nodes')} AND ${inList('r.state_run', 'stateRuns')}
  AND (:contexts IS NULL OR EXISTS (
  SELECT 1 FROM history_state_runs sr CROSS JOIN history_jobs j ON j.id = sr.job
  WHERE sr.id = r.state_run AND ${inList('j.context', 'contexts')}))`;
/** A change is dated by when its state ran, and a failure by when its node returned. */
const IS_CHANGE = 'r.real_change AND r.time - r.lead BETWEEN :from AND :to';
const indexOf = (millis: string): string => `CAST((${millis} - :start) / :length AS INTEGER)`;
/** For the returns in one interval. Nearly all of their changes ran between its `:begin` and `:end` too. */
const RESULTS = `SELECT count(*) FILTER (WHERE real_change AND time - lead BETWEEN :begin AND :end) AS changes,
    count(*) FILTER (WHERE outcome = 'failed' AND time <= :to) AS failures,
    json_group_array(${indexOf('(time - lead) / 1000')})
      FILTER (WHERE time - lead NOT BETWEEN :begin AND :end AND ${IS_CHANGE}) AS otherChanges
  FROM history_results r WHERE time BETWEEN :first AND :last AND ${MATCHES}`;

function countByInterval(sql: Sql, intervals: Intervals, filters: Parameters, deadline: number): SummaryInterval[] {
  const { start, length, count } = intervals;
  const empty = { runs: 0, failedRuns: 0, changes: 0, failures: 0 };
  const rows = Array.from({ length: count }, (_, index) => ({ time: start + index * length, ...empty }));
  const add = (field: keyof typeof empty, indexes: number[]): void => indexes.forEach((at) => rows[at]![field]++);
  const parameters = { ...filters, start, length };
  add('runs', sql.collect(indexOf('r.started'), realRuns('1'), parameters));
  add('failedRuns', sql.collect(indexOf('r.started'), realRuns(FAILED), parameters));
  const nextTime = (from: Value): number | undefined =>
    sql.value('SELECT time FROM history_results WHERE time BETWEEN :first AND :until LIMIT 1', {
      ...filters,
      first: from,
    });
  for (let first = nextTime(filters.from!); first !== undefined;) {
    checkDeadline(deadline, NARROW_BY);
    const at = Math.floor((first / 1000 - start) / length);
    const after = (start + (at + 1) * length) * 1000;
    const [begin, end] = [
      Math.max(after - length * 1000, Number(filters.from)),
      Math.min(after - 1, Number(filters.to)),
    ];
    const last = Math.min(first + MICROS_AT_ONCE, after) - 1;
    type Found = Record<'changes' | 'failures', number> & { otherChanges: string };
    const found = sql.get<Found>(RESULTS, { ...parameters, first, last, begin, end })!;
    for (const field of ['changes', 'failures'] as const) if (found[field] > 0) rows[at]![field] += found[field];
    add('changes', JSON.parse(found.otherChanges) as number[]);
    first = nextTime(last + 1);
  }
  return rows;
}

type Run = [name: string, master: string, started: number, lasted: number, failed: number];

const summariseRuns = (runs: Run[]): OrchestrationSummary => ({
  name: runs[0]![0],
  master: runs[0]![1],
  ...runFigures(runs.map(([, , start, lasted, failed]) => ({ start, end: start + lasted, failed: failed === 1 }))),
});

function orchestrationsOf(sql: Sql, filters: Parameters): OrchestrationSummary[] {
  const runs = sql.collect<Run>(
    `json_array(c.call, c.master, r.started, r.lasted, ${FAILED})`,
    realRuns(`c.run ->> 'kind' = 'orchestration'`),
    filters,
  );
  return [...groupBy(runs, ([name, master]) => `${name}\0${master}`).values()]
    .map(summariseRuns)
    .sort((a, b) => b.failedRuns - a.failedRuns || b.runs - a.runs || (a.name < b.name ? -1 : 1));
}

const packagesOf = (sql: Sql, filters: Parameters): PackageSummary[] =>
  changedVersions(sql, `p.time BETWEEN :from AND :until AND ${IS_CHANGE} AND ${MATCHES}`, filters);

/** The window, whose missing ends are those of the runs, jobs and state runs that are kept. */
function windowOf(sql: Sql, { from, to, now }: SummaryQuery, keptSince: number | null): { from: number; to: number } {
  const edges = (select: string, order: string): number[] =>
    [
      ['run_records WHERE context', 'history_contexts o WHERE run IS NOT NULL'],
      ['job_records WHERE call', "job_texts o WHERE kind = 'call'"],
    ]
      .flatMap(([rows, owners]) =>
        sql.collect<number | null>(`(SELECT ${select} FROM ${rows} = o.id ORDER BY started ${order} LIMIT 1)`, owners!),
      )
      .filter((time) => time !== null);
  // A master's clock may be ahead of ours.
  const latest = Math.max(from ?? 0, now ?? 0, Math.ceil((latestTime(sql) ?? 0) / 1000));
  to ??= edges('started + lasted', 'DESC').reduce((a, b) => Math.max(a, b), latest);
  from ??= edges('started', 'ASC').reduce((a, b) => Math.min(a, b), Math.min(to, keptSince ?? to));
  return { from, to };
}

export function summarisePeriod(sql: Sql, query: SummaryQuery, deadline: number): SummaryAnswer {
  const kept = coverage(sql, query);
  const window = windowOf(sql, query, kept.keptSince);
  const micros = selectWindow(window);
  const lead = sql.value<number>(`SELECT max(lead) FROM history_results WHERE lead > ${LONG_LEAD}`) ?? LONG_LEAD;
  const filters = {
    ...micros,
    until: micros.to + lead,
    nodes: listParameter(selectNodes(sql, query)),
    contexts: listParameter(selectContexts(sql, query)),
    jobs: listParameter(selectJobs(sql, query)),
    stateRuns: listParameter(selectStateRuns(sql, query)?.ids),
    runContexts: listParameter(runContexts(sql, query.runs)),
  };
  const cut = intervalsOf(window.from, window.to, query.limit ?? DEFAULT_LIMIT);
  const intervals = countByInterval(sql, cut, filters, deadline);
  const sum = (field: keyof SummaryInterval): number => intervals.reduce((total, row) => total + row[field], 0);
  return {
    ...window,
    intervalSeconds: cut.length / 1000,
    intervals,
    totals: { runs: sum('runs'), failedRuns: sum('failedRuns'), changes: sum('changes'), failures: sum('failures') },
    ...(!query.only && { orchestrations: orchestrationsOf(sql, filters), packages: packagesOf(sql, filters) }),
    next: null,
    ...kept,
  };
}
