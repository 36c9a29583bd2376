/** Works out a problem's suspects, and what fixed it. */
import type { ProblemRow } from '../../contract/problems.ts';
import type { Micros } from '../../salt/clock.ts';
import type { Sql } from '../sql.ts';
import { removedUntil } from '../write/retention.ts';
import { episodesOf, OPEN } from './schema.ts';
import { findChangesBefore } from './suspects.ts';

export type Evidence = Pick<ProblemRow, 'suspects' | 'fixedBy' | 'comparedNodes' | 'newOnNodes'>;

type Problem = Record<'key' | 'text', string> & Record<'sls' | 'evidence', string | null> & { since: Micros };
export type Weighed = Evidence & { settledUntil?: Micros };

/** It covers the latest time that the problem was open, and yields as `findChanges` does. */
export function* weigh(sql: Sql, id: number): Generator<number, Weighed> {
  const { key, sls, text, since, evidence } = sql.get<Problem>(
    "SELECT key, sls, concat_ws(' ', state, subject, reason) AS text, since, evidence FROM history_problems WHERE id = ?",
    [id],
  )!;
  const nodes = sql.collect<[node: string, began: Micros, ended: Micros]>(
    'json_array(node, began, ended)',
    `(SELECT node, min(since) AS began, max(ended) AS ended FROM ${episodesOf('?')} AND ended >= ? AND node <> '' GROUP BY node)`,
    [id, since],
  );
  const search = { key, sls, text, affected: new Set(nodes.map(([node]) => node)) };
  const began = new Map(nodes.map(([node, time]) => [node, time]));
  const ended = new Map(nodes.flatMap(([node, , time]) => (time === OPEN ? [] : [[node, time]])));
  // A problem can outlive the history of its beginning.
  const kept = evidence !== null && since <= (removedUntil(sql) ?? 0) ? (JSON.parse(evidence) as Evidence) : undefined;
  const before = kept
    ? { ...kept, changes: kept.suspects, settledUntil: 0 }
    : yield* findChangesBefore(sql, { ...search, turns: began, to: 'failure' });
  const after = yield* findChangesBefore(sql, { ...search, turns: ended, to: 'success' });
  const until = Math.max(before.settledUntil ?? NaN, after.settledUntil ?? NaN);
  const { changes: suspects, comparedNodes, newOnNodes } = before;
  return { suspects, fixedBy: after.changes, comparedNodes, newOnNodes, settledUntil: until >= 0 ? until : undefined };
}
