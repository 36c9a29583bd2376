/** The question `summary`, which draws on the others. */
import type { ProblemRow } from '../contract/problems.ts';
import { MAX_LIMIT, QueryError } from '../contract/queries.ts';
import type { ValidQuery } from '../contract/questions/table.ts';
import type { SummaryAnswer, SummarySections } from '../contract/summary.ts';
import type { History } from '../store/history.ts';
import { filterOf } from './filters.ts';
import { askFleet } from './fleet.ts';
import type { AnswerSources } from './sources.ts';

const TOP_PROBLEMS = 25;

async function problemsIn(
  history: History,
  window: { from: number; to: number },
): Promise<SummarySections['problems']> {
  const rows: ProblemRow[] = [];
  for (let cursor: string | null | undefined; cursor !== null;) {
    const page = await history.problems({ ...window, limit: MAX_LIMIT, cursor, effort: 'quick' });
    rows.push(...page.problems);
    cursor = page.next;
  }
  const isWithin = (time: number | null): boolean => time !== null && time >= window.from && time <= window.to;
  const count = (holds: (row: ProblemRow) => boolean): number => rows.filter(holds).length;
  const isOpen = (row: ProblemRow): number => Number(row.status === 'open');
  return {
    opened: count(({ since, firstSeen }) => isWithin(since) || isWithin(firstSeen)),
    resolved: count(({ resolvedAt }) => isWithin(resolvedAt)),
    open: count(({ since, resolvedAt }) => since <= window.to && (resolvedAt ?? Infinity) > window.to),
    top: rows.sort((a, b) => isOpen(b) - isOpen(a) || b.nodeCount - a.nodeCount).slice(0, TOP_PROBLEMS),
  };
}

export async function askSummary(sources: AnswerSources, query: ValidQuery<'summary'>): Promise<SummaryAnswer> {
  const { cursor, limit, only, ...filters } = query;
  if (cursor !== undefined) throw new QueryError('invalid', '"cursor" is of no use: a summary is one page');
  const { runFinder, history } = sources;
  const period = await history.summary({
    ...query,
    runs: await runFinder.queryOf(filterOf(filters)),
    now: sources.now?.(),
  });
  if (only) return period;
  const window = { ...filters, from: period.from, to: period.to };
  const [problems, users, { nodeCount, healthCounts, keyCounts }] = await Promise.all([
    problemsIn(history, window),
    history.jobsByUser(window),
    askFleet(sources, { ...filters, from: undefined, to: undefined, limit: 1 }),
  ]);
  return { ...period, problems, users, fleet: { nodeCount, healthCounts, keyCounts } };
}
