/** The question `changes`: what real runs changed, newest first. */
import type { Micros } from '../../salt/clock.ts';
import type { ResultDetails } from '../write/packed.ts';
import { PACKAGE_SET } from '../packages/schema.ts';
import { packageMatcher, packageReader } from '../packages/sets.ts';
import { compareKeys, Page } from '../paging.ts';
import { type ChangesQuery, checkDeadline } from '../../contract/queries.ts';
import { coverage } from '../write/retention.ts';
import { DAY } from '../tables/blocks.ts';
import { KEYS_JSON } from '../tables/changed-keys.ts';
import {
  LONG_LEAD,
  onDaysBetween,
  RESULT_NAME,
  RESULT_TABLES,
  RUN_COLUMNS,
  STATE_OR_JOB_COLUMNS,
} from '../tables/schema.ts';
import {
  inList,
  listParameter,
  selectContexts,
  selectNodes,
  selectPackages,
  selectStateRuns,
  selectStates,
  selectWindow,
} from '../selection.ts';
import type { Sql } from '../sql.ts';
import type { ChangeRow, ChangesAnswer } from '../../contract/history.ts';

/** A statement cannot be interrupted, so each looks at about this many results before the deadline is checked. */
const RESULTS_AT_ONCE = 50_000;
const FEW_NODES = 10;

type Key = [time: Micros, stateRun: number, position: number];

type Found = Omit<ChangeRow, 'changed' | 'packages' | 'values'> & {
  changed: string;
  packages: number | null;
  details: string | null;
};

/** Results are in the order of their returns, and a change is dated by its own start. This finds the latest of some. */
const keysAmong = (results: string): string => `(
  SELECT time, lead, state_run, position FROM history_results r
  WHERE ${results} AND real_change AND time - lead BETWEEN :from AND :to
    AND (time - lead, state_run, position) < (:time, :stateRun, :position)
    AND ${inList('node', 'nodes')} AND ${inList('state', 'states')} AND ${inList('state_run', 'stateRuns')}
    AND (:packages IS NULL OR (+time, +state_run, +position) IN (
      SELECT time, state_run, position FROM history_packages
      WHERE time BETWEEN :first AND :last AND ${inList('members', 'packages')}))
    AND (:contexts IS NULL OR EXISTS (
      SELECT 1 FROM history_state_runs sr CROSS JOIN history_jobs j ON j.id = sr.job
      WHERE sr.id = r.state_run AND ${inList('j.context', 'contexts')}))
  ORDER BY time - lead DESC, state_run DESC, position DESC LIMIT :limit)`;

/** Each statement reads back from `:last` to the time that `edge` gives. */
const ALL_RESULTS = {
  edge: `SELECT time FROM history_results WHERE time <= :last ORDER BY time DESC LIMIT 1 OFFSET ${RESULTS_AT_ONCE}`,
  keys: keysAmong('time BETWEEN :first AND :last'),
};
/** Results have no index by node, but their state runs do. */
const RESULTS_OF_FEW_NODES = {
  edge: `SELECT max(time) - ${7 * DAY} FROM history_results WHERE time <= :last`,
  keys: keysAmong(`(time, state_run) IN (SELECT time, id FROM history_state_runs sr INDEXED BY history_state_runs_by_day
    WHERE ${onDaysBetween('sr', ':first', ':last')} AND node IN (SELECT value FROM json_each(:nodes))
      AND time BETWEEN :first AND :last)`),
};

const SELECT = `
  SELECT r.time - r.lead AS time, n.name AS node, c.master, ${RUN_COLUMNS}, j.trace_id AS traceId,
    ${RESULT_NAME} AS result, ${STATE_OR_JOB_COLUMNS}, ${KEYS_JSON} AS changed, ${PACKAGE_SET} AS packages,
    r.reason, r.details
  FROM json_each(?) k CROSS JOIN ${RESULT_TABLES}
  WHERE (r.time, r.state_run, r.position) = (k.value ->> 3, k.value ->> 1, k.value ->> 2) ORDER BY k.key`;

const longestLead = (sql: Sql): Micros =>
  sql.get<{ lead: Micros | null }>(`SELECT max(lead) AS lead FROM history_results WHERE lead > ${LONG_LEAD}`)!.lead ??
  LONG_LEAD;

/** The packages that were asked for come first, so that no cut hides them. */
function askedFirst(sql: Sql, globs: ChangesQuery['package']): (set: number | null) => ChangeRow['packages'] {
  const [packagesIn, matches] = [packageReader(sql), packageMatcher(globs)];
  if (!globs?.length) return packagesIn;
  const asked = new Map<string, boolean>();
  const isAsked = (name: string): boolean => asked.get(name) ?? asked.set(name, matches(name)).get(name)!;
  return (set) => packagesIn(set).toSorted((a, b) => Number(isAsked(b.name)) - Number(isAsked(a.name)));
}

function toRow({ details, reason, ...found }: Found, packages: ChangeRow['packages']): ChangeRow {
  return {
    ...found,
    time: Math.floor(found.time / 1000),
    changed: (JSON.parse(found.changed) as string[] | null) ?? packages.map(({ name }) => name),
    packages,
    values: (JSON.parse(details ?? '{}') as ResultDetails).changes ?? {},
    reason,
  };
}

export function findChanges(sql: Sql, query: ChangesQuery, deadline: number): ChangesAnswer {
  const page = new Page<Key>('changes', [0, 0, 0], query);
  const window = selectWindow(query);
  const [time, stateRun, position] = page.after ?? [Infinity, 0, 0];
  const inRuns = selectStateRuns(sql, query);
  const earliest = Math.max(window.from, inRuns?.from ?? 0);
  const nodes = selectNodes(sql, query);
  const { edge, keys } = nodes && nodes.length <= FEW_NODES ? RESULTS_OF_FEW_NODES : ALL_RESULTS;
  const filters = {
    stateRuns: listParameter(inRuns?.ids),
    nodes: listParameter(nodes),
    states: listParameter(selectStates(sql, { ...query, package: undefined }, 'id')),
    packages: listParameter(selectPackages(sql, query)),
    contexts: listParameter(selectContexts(sql, query)),
  };
  const limit = page.limit + 1;
  let found: [...Key, returned: Micros][] = [];
  const canMatch = !Object.values(filters).includes('[]');
  // A change that has not been looked at yet started no later than `last`.
  const hasAll = (last: Micros): boolean => last < earliest || (found[page.limit]?.[0] ?? -Infinity) > last;
  for (
    let last = Math.min(Math.min(window.to, time) + longestLead(sql), inRuns?.to ?? Infinity);
    canMatch && !hasAll(last);
  ) {
    checkDeadline(deadline);
    const first = Math.max(earliest, sql.value<Micros>(edge, { last }) ?? -Infinity);
    const parameters = { ...filters, ...window, first, last, time, stateRun, position, limit };
    found = found.concat(sql.collect('json_array(time - lead, state_run, position, time)', keys, parameters));
    found = found.sort((a, b) => compareKeys(b, a)).slice(0, limit);
    last = first - 1;
  }
  const { rows, next } = page.take(found, ([started, run, at]) => [started, run, at]);
  const packagesIn = askedFirst(sql, query.package);
  const changes = sql.all<Found>(SELECT, [JSON.stringify(rows)]).map((row) => toRow(row, packagesIn(row.packages)));
  return { changes, next, ...coverage(sql, query) };
}
