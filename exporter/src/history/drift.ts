/** The question `drift`: which states are out of line now. */
import { Page } from './paging.ts';
import { checkDeadline, checkOneOf, DRIFT_KINDS, type DriftQuery } from './queries.ts';
import { coverage } from './retention.ts';
import { KIND_NAME, RUN_COLUMNS, SERIES_TABLES, SHOWN_SERIES, STATE_COLUMNS } from './schema.ts';
import { inList, listParameter, selectContexts, selectNodes, selectStates, selectWindow } from './selection.ts';
import type { Sql } from './sql.ts';
import type { DriftAnswer, DriftRow } from './views.ts';

/** A statement cannot be interrupted, so each looks at this many nodes before the deadline is checked. */
const NODES_AT_ONCE = 200;

type Key = [node: string, master: string, sls: string, state: string, id: number];

const ORDER = "n.name, n.master, coalesce(s.sls, ''), s.state, s.id";

const SELECT = `
  SELECT n.name AS node, n.master, ${STATE_COLUMNS}, ${KIND_NAME} AS kind, d.first / 1000 AS since,
    sr.time / 1000 AS time, ${RUN_COLUMNS}, j.trace_id AS traceId, r.reason, s.id
  FROM ${SERIES_TABLES}
  WHERE n.name BETWEEN :firstNode AND :lastNode AND ${inList('n.id', 'nodes')} AND ${inList('d.state', 'states')}
    AND ${inList('d.kind', 'kinds')} AND ${SHOWN_SERIES} AND d.first <= :to AND sr.time >= :from
    AND ${inList('j.context', 'contexts')} AND (+${ORDER}) > (:node, :master, :sls, :state, :id)
  ORDER BY ${ORDER} LIMIT :limit`;

export function findDrift(sql: Sql, query: DriftQuery, deadline: number): DriftAnswer {
  const first: Key = ['', '', '', '', 0];
  const page = new Page<Key>('drift', first, query);
  for (const kind of query.kind ?? []) checkOneOf('kind', kind, DRIFT_KINDS);
  const [node, master, sls, state, id] = page.after ?? first;
  const filters = {
    ...selectWindow(query),
    nodes: listParameter(selectNodes(sql, query)),
    states: listParameter(selectStates(sql, query)),
    contexts: listParameter(selectContexts(sql, query)),
    kinds: listParameter(query.kind?.length ? query.kind.map((kind) => DRIFT_KINDS.indexOf(kind)) : undefined),
  };
  const names = sql.collect<string>('DISTINCT name ORDER BY name', 'history_nodes WHERE name >= :node', { node });
  const found: (DriftRow & { id: number })[] = [];
  for (let at = 0; at < names.length && found.length <= page.limit; at += NODES_AT_ONCE) {
    checkDeadline(deadline, '"node" or "sls"');
    const nodes = { firstNode: names[at], lastNode: names[at + NODES_AT_ONCE - 1] ?? names.at(-1) };
    const limit = page.limit + 1 - found.length;
    found.push(
      ...sql.all<DriftRow & { id: number }>(SELECT, { ...filters, ...nodes, node, master, sls, state, id, limit }),
    );
  }
  const { rows, next } = page.take(found, (row) => [row.node, row.master, row.sls ?? '', row.state, row.id]);
  return { drift: rows.map(({ id: _id, ...row }) => row), next, ...coverage(sql, query) };
}
