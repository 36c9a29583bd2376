/** The question `drift`: which states are out of line now, or were at a time. */
import type { Micros } from '../../salt/clock.ts';
import { listReader } from '../tables/catalog.ts';
import { nodesAfter } from '../tables/nodes.ts';
import { Page } from '../paging.ts';
import { checkDeadline, checkOneOf, DRIFT_KINDS, type DriftQuery } from '../../contract/queries.ts';
import { noted } from '../../contract/codes.ts';
import { coverage } from '../write/retention.ts';
import { KIND_NAME, RUN_COLUMNS, SERIES_TABLES, SHOWN_SERIES, STATE_OR_CALL_COLUMNS } from '../tables/schema.ts';
import {
  inList,
  listParameter,
  selectContexts,
  selectJobs,
  selectNodes,
  selectStates,
  selectWindow,
} from '../selection.ts';
import type { Sql } from '../sql.ts';
import type { DriftAnswer, DriftRow } from '../../contract/history.ts';
import { Lookups } from './lookups.ts';
import { replay } from './replay.ts';
import { COLUMNS, isStreak, seriesRow } from './saved-series.ts';
import type { DriftSeries } from './series.ts';

/** A statement cannot be interrupted, so each looks at this many nodes before the deadline is checked. */
const NODES_AT_ONCE = 200;
const OLDER_DRIFT =
  'There is more drift, pending or recurring, whose latest result is from before the window. Leave out "from" to see it.';

type Key = [kind: number, node: string, sls: string, state: string, identity: number];
type Found = DriftRow & { identity: number };

const ORDER = "d.kind, n.name, coalesce(s.sls, ''), s.state, d.state";

const SELECT = `
  SELECT n.name AS node, c.master, ${STATE_OR_CALL_COLUMNS}, ${KIND_NAME} AS kind, d.first / 1000 AS since,
    sr.time / 1000 AS time, ${RUN_COLUMNS}, j.trace_id AS traceId, r.reason, d.state AS identity
  FROM ${SERIES_TABLES}
  WHERE n.id IN (SELECT value FROM json_each(:nodes)) AND d.kind = :kind AND ${inList('d.state', 'states')}
    AND ${SHOWN_SERIES} AND sr.time BETWEEN :from AND :to AND ${inList('j.context', 'contexts')} AND ${inList('j.id', 'jobs')}
    AND (+${ORDER}) > (:afterKind, :node, :sls, :state, :identity)
  ORDER BY ${ORDER} LIMIT :limit`;

/** The same, with the rows in `:past` in place of those that the nodes in `:replayed` have now. */
const SELECT_PAST = `
  WITH history_series (node, ${COLUMNS.join()}) AS MATERIALIZED (
    SELECT node, ${COLUMNS.join()} FROM main.history_series
    WHERE node IN (SELECT value FROM json_each(:nodes) EXCEPT SELECT value FROM json_each(:replayed))
    UNION ALL SELECT ${['node', ...COLUMNS].map((_, at) => `CAST(value ->> ${at} AS INTEGER)`).join()} FROM json_each(:past))
  ${SELECT}`;

/** The series at a time of those of these nodes that have had a state run since. */
function pastSeries(sql: Sql, ids: ReadonlySet<number>, time: Micros, deadline: number): Map<number, DriftSeries[]> {
  const nodes = nodesAfter(sql, time).filter(({ id }) => ids.has(id));
  return replay(sql, new Lookups(sql, listReader(sql)), nodes, time, deadline);
}

export function findDrift(sql: Sql, query: DriftQuery, deadline: number): DriftAnswer {
  const start: Key = [0, '', '', '', 0];
  const page = new Page<Key>('drift', start, query);
  for (const kind of query.kind ?? []) checkOneOf('kind', kind, DRIFT_KINDS);
  const window = selectWindow(query);
  const states = listParameter(selectStates(sql, query, 'identity'));
  const contexts = listParameter(selectContexts(sql, query));
  const jobs = listParameter(selectJobs(sql, query));
  const ids = sql.collect<number>(
    'id ORDER BY name',
    `history_nodes WHERE ${inList('id', 'nodes')} AND (removed_at IS NULL OR removed_at > :to)`,
    { nodes: listParameter(selectNodes(sql, query)), to: window.to },
  );
  const past = pastSeries(sql, new Set(ids), window.to, deadline);

  const select = (nodes: number[], parameters: object): Found[] => {
    checkDeadline(deadline, '"node" or "sls"');
    const all = { ...parameters, states, contexts, jobs, nodes: listParameter(nodes) };
    const replayed = nodes.filter((id) => past.has(id));
    if (replayed.length === 0) return sql.all(SELECT, all);
    const rows = replayed.flatMap((id) =>
      past.get(id)!.flatMap((each) => (isStreak(each) ? [] : [[id, ...seriesRow(each)]])),
    );
    return sql.all(SELECT_PAST, { ...all, replayed: listParameter(replayed), past: JSON.stringify(rows) });
  };
  const find = (times: typeof window, [afterKind, node, sls, state, identity]: Key, limit: number): Found[] => {
    const found: Found[] = [];
    for (let kind = afterKind; kind < DRIFT_KINDS.length; kind++) {
      if (query.kind?.length && !query.kind.includes(DRIFT_KINDS[kind]!)) continue;
      // A state that nothing has run since it failed is still failing, all through the window.
      const from = DRIFT_KINDS[kind] === 'failing' ? 0 : times.from;
      for (let at = 0; at < ids.length && found.length < limit; at += NODES_AT_ONCE) {
        const parameters = { ...times, from, kind, afterKind, node, sls, state, identity, limit: limit - found.length };
        found.push(...select(ids.slice(at, at + NODES_AT_ONCE), parameters));
      }
    }
    return found;
  };

  const keyOf = (row: Found): Key => [
    DRIFT_KINDS.indexOf(row.kind),
    row.node,
    row.sls ?? '',
    row.state ?? '',
    row.identity,
  ];
  const { rows, next } = page.take(find(window, page.after ?? start, page.limit + 1), keyOf);
  const hasOlder = window.from > 0 && find({ from: 0, to: window.from - 1 }, [1, '', '', '', 0], 1).length > 0;
  return {
    drift: rows.map(({ identity: _identity, ...row }) => row),
    next,
    ...coverage(sql, query),
    ...(hasOlder && noted({ code: 'older_drift', text: OLDER_DRIFT })),
  };
}
