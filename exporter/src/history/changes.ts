/** The question `changes`: what real runs changed, newest first. */
import type { Micros } from '../salt/clock.ts';
import type { ResultDetails } from './packed.ts';
import { Page } from './paging.ts';
import { type ChangesQuery, checkDeadline } from './queries.ts';
import { coverage } from './retention.ts';
import { PACKAGES, RESULT_NAME, RESULT_TABLES, RUN_COLUMNS, STATE_COLUMNS } from './schema.ts';
import {
  inList,
  listParameter,
  selectContexts,
  selectNodes,
  selectPackages,
  selectStates,
  selectWindow,
} from './selection.ts';
import type { Sql } from './sql.ts';
import type { ChangeRow, ChangesAnswer } from './views.ts';

/** A statement cannot be interrupted, so each looks at about this many results before the deadline is checked. */
const RESULTS_AT_ONCE = 50_000;

type Key = [time: Micros, stateRun: number, position: number];

type Found = Omit<ChangeRow, 'changed' | 'packages' | 'values'> & {
  stateRun: number;
  position: number;
  changed: string;
  packages: string;
  details: string | null;
};

const SELECT = `
  SELECT r.time, n.name AS node, n.master, ${RUN_COLUMNS}, j.trace_id AS traceId, ${RESULT_NAME} AS result,
    ${STATE_COLUMNS}, r.changed, ${PACKAGES} AS packages, r.reason, r.details, r.state_run AS stateRun, r.position
  FROM ${RESULT_TABLES}
  WHERE r.time BETWEEN :from AND :to AND (+r.time, r.state_run, r.position) < (:time, :stateRun, :position)
    AND r.real_change AND ${inList('r.node', 'nodes')} AND ${inList('r.state', 'states')}
    AND (:packages IS NULL OR (+r.time, +r.state_run, +r.position) IN (
      SELECT time, state_run, position FROM history_packages
      WHERE time BETWEEN :from AND :to AND ${inList('name', 'packages')}))
    AND ${inList('j.context', 'contexts')}
  ORDER BY r.time DESC, r.state_run DESC, r.position DESC LIMIT :limit`;

function toRow({ stateRun: _stateRun, position: _position, details, reason, ...found }: Found): ChangeRow {
  return {
    ...found,
    time: Math.floor(found.time / 1000),
    changed: JSON.parse(found.changed) as string[],
    packages: JSON.parse(found.packages) as ChangeRow['packages'],
    values: (JSON.parse(details ?? '{}') as ResultDetails).changes ?? {},
    reason,
  };
}

export function findChanges(sql: Sql, query: ChangesQuery, deadline: number): ChangesAnswer {
  const page = new Page<Key>('changes', [0, 0, 0], query);
  const window = selectWindow(query);
  const [time, stateRun, position] = page.after ?? [Infinity, 0, 0];
  const filters = {
    nodes: listParameter(selectNodes(sql, query)),
    states: listParameter(selectStates(sql, { ...query, package: undefined })),
    packages: listParameter(selectPackages(sql, query)),
    contexts: listParameter(selectContexts(sql, query)),
  };
  const found: Found[] = [];
  const canMatch = !Object.values(filters).includes('[]');
  for (let to = Math.min(window.to, time); canMatch && to >= window.from && found.length <= page.limit;) {
    checkDeadline(deadline);
    const edge = sql.get<{ time: Micros }>(
      `SELECT time FROM history_results WHERE time <= :to ORDER BY time DESC LIMIT 1 OFFSET ${RESULTS_AT_ONCE}`,
      { to },
    );
    const from = Math.max(window.from, edge?.time ?? -Infinity);
    const limit = page.limit + 1 - found.length;
    found.push(...sql.all<Found>(SELECT, { ...filters, from, to, time, stateRun, position, limit }));
    to = from - 1;
  }
  const { rows, next } = page.take(found, (row) => [row.time, row.stateRun, row.position]);
  return { changes: rows.map(toRow), next, ...coverage(sql, query) };
}
