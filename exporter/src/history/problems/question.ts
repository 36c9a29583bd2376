/** The question `problems`, and one problem with its spread and its nodes. */
import { globMatcher, isGlob, soleName } from '../../contract/matching.ts';
import type { ProblemAnswer, ProblemNode, ProblemRow, ProblemsAnswer } from '../../contract/problems.ts';
import {
  checkDeadline,
  checkOneOf,
  type Effort,
  MAX_LIMIT,
  PROBLEM_STATUSES,
  type ProblemsQuery,
} from '../../contract/queries.ts';
import type { Micros } from '../../salt/clock.ts';
import { foldedId, plainReason, problemId } from '../../trees/problem-ids.ts';
import { packageMatcher } from '../packages/sets.ts';
import { Page } from '../paging.ts';
import { listParameter, selectContexts, selectStateRuns, selectWindow, stateMatcher } from '../selection.ts';
import type { Sql } from '../sql.ts';
import { coverage } from '../write/retention.ts';
import { briefOf, readProblems, rowMaker, runOf, type SavedProblem } from './rows.ts';
import { episodesOf, OPEN, type Beginning } from './schema.ts';

const MAX_POINTS = 200;
const IN = 'IN (SELECT value FROM json_each(?))';

type Key = [isResolved: number, negatedNodes: number, age: number, id: string];

const millis = (time: Micros): number => Math.floor(time / 1000);

/** The problem with this id, or else the one that it was folded into. */
const findSaved = (sql: Sql, id: string): SavedProblem | undefined =>
  readProblems(sql, 'public_id = ?', [id])[0] ?? readProblems(sql, 'public_id = ?', [foldedId(id)])[0];

/** The rows of the problems that were open on the wanted nodes in the window. */
function onNodes(sql: Sql, query: ProblemsQuery): number[] | undefined {
  const { from, to } = selectWindow(query);
  if (!query.node?.length && query.from === undefined && query.to === undefined) return undefined;
  const names = query.node?.some(isGlob)
    ? sql.collect<string>('DISTINCT node', 'history_episodes').filter(globMatcher(query.node))
    : query.node;
  const isWanted = query.node?.length ? "node <> '' AND node IN (SELECT value FROM json_each(:names))" : 'true';
  return sql.collect(
    'problem',
    `history_problem_members WHERE problems IN (
       SELECT problems FROM history_episodes WHERE since <= :to AND ended >= :from AND ${isWanted})`,
    { from, to, names: listParameter(names) },
  );
}

/** The times that a node had a problem in the window. */
function episodesOn(sql: Sql, problem: number, node: string, query: ProblemsQuery): ProblemRow['onNode'] {
  const { from, to } = selectWindow(query);
  return sql
    .collect<[Micros, Micros, Beginning]>(
      'json_array(since, ended, json(origin))',
      `history_episodes e CROSS JOIN history_problem_members m ON m.problems = e.problems
       WHERE node = ? AND m.problem = ? AND since <= ? AND ended >= ?`,
      [node, problem, to, from],
    )
    .sort((a, b) => a[0] - b[0])
    .map(([since, ended, origin]) => ({
      since: millis(since),
      endedAt: ended === OPEN ? null : millis(ended),
      run: runOf(sql, origin),
    }));
}

function inContexts(sql: Sql, query: ProblemsQuery): number[] | undefined {
  const contexts = selectContexts(sql, query);
  return contexts && sql.collect('problem', `history_problem_contexts WHERE context ${IN}`, [JSON.stringify(contexts)]);
}

/** The rows of the problems that failed in the wanted runs. */
function inRuns(sql: Sql, query: ProblemsQuery): number[] | undefined {
  const runs = selectStateRuns(sql, query);
  if (!runs) return undefined;
  const failures = sql.collect<[key: string, reason: string, node: string]>(
    "json_array(s.key, coalesce(reason, ''), n.name)",
    `(SELECT r.state, r.reason, r.node FROM history_state_runs sr CROSS JOIN history_results r ON (r.time, r.state_run) = (sr.time, sr.id)
      WHERE sr.id ${IN} AND outcome = 'failed' AND NOT dry GROUP BY r.state, r.reason) f
     JOIN history_states s ON s.id = f.state JOIN history_nodes n ON n.id = f.node`,
    [JSON.stringify(runs.ids)],
  );
  const ids = new Set(failures.map(([key, reason, node]) => problemId(key, plainReason(reason, node))));
  const attempts = `history_attempts, json_each(failed) f WHERE origin ->> 1 ${IN}`;
  return [
    ...[...ids].flatMap((id) => findSaved(sql, id)?.row ?? []),
    ...sql.collect<number>('DISTINCT f.value', attempts, [JSON.stringify(query.run)]),
  ];
}

export function findProblems(sql: Sql, query: ProblemsQuery, deadline: number): ProblemsAnswer {
  const page = new Page<Key>('problems', [0, 0, 0, ''], query);
  for (const status of query.status ?? []) checkOneOf('status', status, PROBLEM_STATUSES);
  const chosen = [onNodes, inContexts, inRuns]
    .map((select) => select(sql, query))
    .flatMap((rows) => (rows ? new Set(rows) : []));
  const [matches, isPackage] = [stateMatcher(query), packageMatcher(query.package)];
  // One whose suspects are not worked out yet may have it, so it is listed, and says that.
  const hasPackage = ({
    suspects,
    subject,
    compared,
  }: Pick<ProblemRow, 'suspects' | 'subject' | 'compared'>): boolean =>
    !compared || [subject, ...suspects.map((each) => each.package)].some((name) => name !== null && isPackage(name));
  const makeRow = rowMaker(sql, query.effort ?? 'whole');
  const rowOf = (saved: SavedProblem): ProblemRow => (checkDeadline(deadline), makeRow(saved));
  const all = readProblems(sql, 'true')
    .filter(
      (saved) => chosen.every((rows) => rows.has(saved.row)) && matches(saved.sls, saved.state ?? '', saved.function),
    )
    .filter(
      ({ resolvedAt }) => !query.status?.length || query.status.includes(resolvedAt === null ? 'open' : 'resolved'),
    )
    .filter(
      (saved) => !query.package?.length || hasPackage(saved.evidence === null ? rowOf(saved) : briefOf(sql, saved)),
    );
  const { rows, next } = page.sortAndTake(
    all.map((row) => {
      const nodes = query.sort === 'openNodeCount' ? row.openNodes : 0;
      return { row, key: [Number(row.resolvedAt !== null), -nodes, -row.since, row.id] };
    }),
  );
  const node = soleName(query.node);
  const problems = rows.map((saved) => ({
    ...rowOf(saved),
    ...(node !== undefined && { onNode: episodesOn(sql, saved.row, node, query) }),
  }));
  return { problems, next, ...coverage(sql, query) };
}

function spreadOf(episodes: readonly { since: number; endedAt: number | null }[]): ProblemAnswer['spread'] {
  const steps = new Map<number, number>();
  for (const { since, endedAt } of episodes) {
    steps.set(since, (steps.get(since) ?? 0) + 1);
    if (endedAt !== null) steps.set(endedAt, (steps.get(endedAt) ?? 0) - 1);
  }
  let nodes = 0;
  const points = [...steps].sort((a, b) => a[0] - b[0]).map(([time, step]) => ({ time, nodes: (nodes += step) }));
  if (points.length <= MAX_POINTS) return points;
  // Each stretch of time keeps its peak and its last value.
  const width = (points.at(-1)!.time - points[0]!.time + 1) / (MAX_POINTS / 2 - 1);
  const stretches = new Map<number, [peak: (typeof points)[number], last: (typeof points)[number]]>();
  for (const point of points) {
    const at = Math.floor((point.time - points[0]!.time) / width);
    const [peak = point] = stretches.get(at) ?? [];
    stretches.set(at, [point.nodes > peak.nodes ? point : peak, point]);
  }
  return [...new Set([points[0]!, ...[...stretches.values()].flat()])];
}

export function findProblem(sql: Sql, id: string, effort: Effort = 'whole'): ProblemAnswer | undefined {
  const saved = findSaved(sql, id);
  if (!saved) return undefined;
  const episodes = sql
    .collect<[string, Micros, Micros, Micros, Beginning]>(
      'json_array(node, since, last, ended, json(origin))',
      episodesOf('?'),
      [saved.row],
    )
    .sort((a, b) => a[1] - b[1])
    .map(([node, since, last, ended, origin]) => {
      return {
        node,
        since: millis(since),
        lastSeen: millis(last),
        endedAt: ended === OPEN ? null : millis(ended),
        origin,
      };
    })
    .filter(({ node }) => node !== '');
  const runs = new Map<string, string>();
  const byNode = [...new Map(episodes.map((each) => [each.node, each])).values()]
    .sort((a, b) => Number(a.endedAt !== null) - Number(b.endedAt !== null) || a.since - b.since)
    .slice(0, MAX_LIMIT)
    .map(({ origin, ...node }): ProblemNode => {
      return { ...node, run: runs.get(origin[0]) ?? runs.set(origin[0], runOf(sql, origin)).get(origin[0])! };
    });
  return { ...rowMaker(sql, effort)(saved), spread: spreadOf(episodes), byNode, notes: [] };
}
