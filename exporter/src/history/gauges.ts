/** What the metrics of drift and of highstates are made from. */
import { DRIFT_KINDS, type DriftKind } from './queries.ts';
import { KIND_NAME, SHOWN_SERIES } from './schema.ts';
import { inList, listParameter } from './selection.ts';
import type { Sql } from './sql.ts';

const MAX_RECURRING = 1000;

export interface HistoryGauges {
  /** A node with drift of several kinds counts under each. A kind that no node has is left out. */
  driftedNodes: { master: string; kind: DriftKind; nodes: number }[];
  /** The states that never converge, those on the most nodes first. A name is left out, since it can differ by node. */
  recurring: { master: string; sls: string | null; state: string; function: string; nodes: number }[];
  /** When each node last returned from a real highstate, in milliseconds. */
  lastHighstates: { master: string; node: string; time: number }[];
}

/** The nodes to count, by master. */
export type CountedNodes = readonly { master: string; nodes: readonly string[] }[];

const DRIFT = 'history_series d CROSS JOIN history_nodes n ON n.id = d.node';
const IS_COUNTED = `${inList('d.node', 'nodes')} AND ${SHOWN_SERIES}`;

/** With no `counted`, every node counts. */
export function readGauges(sql: Sql, counted?: CountedNodes): HistoryGauges {
  const names = new Map(counted?.map(({ master, nodes }) => [master, new Set(nodes)]));
  const known = sql
    .collect<{ id: number; master: string; node: string; time: number | null }>(
      "json_object('id', id, 'master', master, 'node', name, 'time', last_highstate / 1000)",
      'history_nodes',
    )
    .filter(({ master, node }) => !counted || names.get(master)?.has(node));
  const nodes = listParameter(known.map(({ id }) => id));
  return {
    driftedNodes: sql.all(
      `SELECT n.master, ${KIND_NAME} AS kind, count(DISTINCT d.node) AS nodes FROM ${DRIFT} WHERE ${IS_COUNTED}
       GROUP BY n.master, d.kind ORDER BY n.master, d.kind`,
      { nodes },
    ),
    recurring: sql.all(
      `SELECT n.master, s.sls, s.state, s.function, count(DISTINCT d.node) AS nodes FROM ${DRIFT} JOIN history_states s ON s.id = d.state
       WHERE d.kind = ${DRIFT_KINDS.indexOf('recurring')} AND ${IS_COUNTED}
       GROUP BY 1, 2, 3, 4 ORDER BY nodes DESC, 1, 2, 3, 4 LIMIT ${MAX_RECURRING}`,
      { nodes },
    ),
    lastHighstates: known.flatMap(({ master, node, time }) => (time === null ? [] : [{ master, node, time }])),
  };
}
