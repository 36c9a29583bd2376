/** Turns a query's filters into the ids that they match. Undefined stands for no filter. */
import type { Micros } from '../salt/clock.ts';
import { callMatcher, type FilteredCall, globMatcher, isGlob } from '../contract/matching.ts';
import { QueryError, type RunFilters, type StateFilters } from '../contract/queries.ts';
import { packId, type Sql } from './sql.ts';
import { packageMatcher, selectChangeSets } from './packages/sets.ts';

type Values = readonly string[] | undefined;

const isGiven = (values: Values): values is readonly string[] => values !== undefined && values.length > 0;

/** A list as one bound parameter, for `inList`. */
export const listParameter = (values: readonly (string | number)[] | undefined): string | null =>
  values ? JSON.stringify(values) : null;

/** The condition that a column is in a list parameter, or that there is no list. The `+` keeps SQLite off indexes. */
export const inList = (column: string, parameter: string): string =>
  `(:${parameter} IS NULL OR +${column} IN (SELECT value FROM json_each(:${parameter})))`;

/** The first and last microsecond of the window. */
export function selectWindow({ from = 0, to = Infinity }: RunFilters): { from: Micros; to: Micros } {
  for (const [name, time] of Object.entries({ from, to })) {
    if (Number.isNaN(time)) throw new QueryError('invalid', `"${name}" has to be milliseconds since the epoch`);
  }
  if (from > Math.max(0, to)) throw new QueryError('invalid', '"from" is later than "to"');
  return { from: from * 1000, to: Math.min(to * 1000 + 999, Number.MAX_SAFE_INTEGER) };
}

export function selectNodes(sql: Sql, { node }: StateFilters): number[] | undefined {
  if (!isGiven(node)) return undefined;
  if (!node.some(isGlob))
    return sql.collect('id', 'history_nodes WHERE name IN (SELECT value FROM json_each(?))', [JSON.stringify(node)]);
  const matches = globMatcher(node);
  return sql
    .collect<[number, string]>('json_array(id, name)', 'history_nodes')
    .filter(([, name]) => matches(name))
    .map(([id]) => id);
}

/** A context, with the JSON of its column `run`. */
export type FoundContext<Run> = FilteredCall & { id: number; run: Run };

/** The contexts of finished runs, or those of state jobs. */
export const readContexts = <Run>(sql: Sql, of: 'runs' | 'state jobs'): FoundContext<Run>[] =>
  sql.collect(
    `json_object('id', id, 'user', user, 'master', master, 'saltenv', saltenv,
       'orchestrations', json(orchestrations), 'metadata', json(metadata), 'run', json(run))`,
    `history_contexts WHERE run IS ${of === 'runs' ? 'NOT NULL' : 'NULL'}`,
  );

/** It leaves `run` to `selectJobs`. */
export function selectContexts(sql: Sql, filters: RunFilters): number[] | undefined {
  const { user, master, orchestration, metadata, saltenv } = filters;
  if (![user, master, orchestration, metadata, saltenv].some(isGiven)) return undefined;
  const matches = callMatcher(filters);
  return readContexts(sql, 'state jobs').flatMap((context) => (matches(context) ? context.id : []));
}

/** The rows of `history_jobs` that are in the runs of the filter `run`. */
export const selectJobs = (sql: Sql, { run }: RunFilters): number[] | undefined =>
  isGiven(run)
    ? run.flatMap((jid) =>
        sql.collect<number>(
          'id',
          `(SELECT id FROM history_jobs j LEFT JOIN job_records r USING (id) WHERE packed_jid = ?2 AND coalesce(j.run, r.run) IS NULL
            UNION SELECT id FROM history_jobs WHERE run = ?1 UNION SELECT id FROM job_records WHERE run = ?1)`,
          [jid, packId(jid)],
        ),
      )
    : undefined;

/** Their state runs, and when those returned. With none, `from` is later than `to`. */
export function selectStateRuns(
  sql: Sql,
  filters: RunFilters,
): { ids: number[]; from: Micros; to: Micros } | undefined {
  const jobs = listParameter(selectJobs(sql, filters));
  if (jobs === null) return undefined;
  const from = 'history_state_runs WHERE job IN (SELECT value FROM json_each(?))';
  const found = sql.collect<[number, Micros]>('json_array(id, time)', from, [jobs]).sort((a, b) => a[1] - b[1]);
  return { ids: found.map(([id]) => id), from: found[0]?.[1] ?? 1, to: found.at(-1)?.[1] ?? 0 };
}

/** The sets of changes that have one of the packages. */
export const selectPackages = (sql: Sql, { package: globs }: StateFilters): number[] | undefined =>
  isGiven(globs) ? selectChangeSets(sql, globs) : undefined;

/** Whether a state or step matches the `sls`, `state` and `function` filters. */
export function stateMatcher(filters: StateFilters): (sls: string | null, state: string, fun: string) => boolean {
  const [isSls, isState, isFunction] = [filters.sls, filters.state, filters.function].map(globMatcher);
  return (sls, state, fun) => isSls!(sls) && isState!(state) && isFunction!(fun);
}

/**
 * The ids of states' rows, or their identities. For `package`, these are the `pkg` states that have its name, and the states
 * that have changed it or would.
 */
export function selectStates(sql: Sql, filters: StateFilters, column: 'id' | 'identity'): number[] | undefined {
  if (![filters.sls, filters.state, filters.function, filters.name, filters.package].some(isGiven)) return undefined;
  const packages = listParameter(selectPackages(sql, filters));
  const changers =
    packages === null
      ? undefined
      : new Set(sql.collect('DISTINCT state', `history_packages WHERE ${inList('members', 'packages')}`, { packages }));
  const [matches, isPackage] = [stateMatcher(filters), packageMatcher(filters.package)];
  const rows = sql
    .collect<[number, string | null, string, string, string, number]>(
      'json_array(id, sls, state, function, name, identity)',
      'history_states',
    )
    .filter(([, sls, state, fun]) => matches(sls, state, fun));
  const isName = globMatcher(filters.name);
  const named = new Set(rows.flatMap(([, , , , name, identity]) => (isName(name) ? identity : [])));
  return rows
    .filter(([, , , , , identity]) => named.has(identity))
    .filter(([id, , , fun, name]) => !changers || changers.has(id) || (fun.startsWith('pkg.') && isPackage(name)))
    .map(([id, , , , , identity]) => (column === 'id' ? id : identity));
}
