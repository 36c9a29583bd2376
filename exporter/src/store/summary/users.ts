import { groupBy } from '../../contract/lists.ts';
import { isBadStatus } from '../../contract/outcomes.ts';
import type { JobsQuery } from '../../contract/queries.ts';
import type { UserSummary } from '../../contract/summary.ts';
import { countJobs } from '../../history/jobs/question.ts';
import type { Sql } from '../../history/sql.ts';

const TOP_FUNCTIONS = 3;

const total = (counts: { count: number }[]): number => counts.reduce((sum, { count }) => sum + count, 0);

/** Who ran how many of the finished jobs that `jobs` lists. */
export const jobsByUser = (sql: Sql, query: JobsQuery, deadline: number): UserSummary[] =>
  [...groupBy(countJobs(sql, query, deadline), ({ call }) => call.user ?? null)]
    .map(([user, counts]) => ({
      user,
      jobs: total(counts),
      failedJobs: total(counts.filter(({ call }) => isBadStatus(call.status))),
      functions: [...groupBy(counts, ({ call }) => call.function)]
        .sort((a, b) => total(b[1]) - total(a[1]))
        .slice(0, TOP_FUNCTIONS)
        .map(([name]) => name),
    }))
    .sort((a, b) => b.jobs - a.jobs);
