/** The questions that a reader's thread answers. Each sees the database as it was at one moment. */
import type { CompareQuery, Effort, JobsQuery, ProblemsQuery } from '../../contract/queries.ts';
import { findJobs, nodesOfJobs } from '../../history/jobs/question.ts';
import type { OpenJobs } from '../../history/jobs/rows.ts';
import { findJobRecord, readJob } from '../../history/jobs/stored.ts';
import { findChanges } from '../../history/changes/question.ts';
import { compareRuns } from '../../history/compare/question.ts';
import { findDrift } from '../../history/drift/question.ts';
import { findPackages } from '../../history/packages/question.ts';
import { findStates } from '../../history/states/question.ts';
import { traceOfJob } from '../../trees/job-trace.ts';
import type { WorkTree } from '../../trees/tree.ts';
import { runNames } from '../runs/names.ts';
import { RunReader } from '../runs/read.ts';
import { summarisePeriod, type SummaryQuery } from '../summary/question.ts';
import { jobsByUser } from '../summary/users.ts';
import type { Sql } from '../../history/sql.ts';
import { findProblem, findProblems } from '../../history/problems/question.ts';

/** A finished run by its jid, or the tree of one that is not on disk. */
export type ComparedRun = string | WorkTree;

function questionsOf(sql: Sql) {
  const runs = new RunReader(sql);
  const treeOf = (run: ComparedRun): WorkTree | undefined =>
    typeof run === 'string' ? runs.whole(run)?.trace.tree : run;
  return {
    summary: (query: SummaryQuery, deadline: number) => summarisePeriod(sql, query, deadline),
    problems: (query: ProblemsQuery, deadline: number) => findProblems(sql, query, deadline),
    problem: (id: string, effort?: Effort) => findProblem(sql, id, effort),
    jobsByUser: (query: JobsQuery, deadline: number) => jobsByUser(sql, query, deadline),
    nodesOfJobs: (query: JobsQuery) => nodesOfJobs(sql, query),
    runNames: (query: Parameters<typeof runNames>[1]) => runNames(sql, query),
    find: runs.find.bind(runs),
    list: runs.list.bind(runs),
    listFolded: runs.listFolded.bind(runs),
    closedSince: runs.closedSince.bind(runs),
    oldestStart: runs.oldestStart.bind(runs),
    nodeNames: runs.nodeNames.bind(runs),
    detail: runs.detail.bind(runs),
    steps: runs.steps.bind(runs),
    timelineJson: runs.timelineJson.bind(runs),
    rows: runs.rows.bind(runs),
    rowsJson: runs.rowsJson.bind(runs),
    node: runs.node.bind(runs),
    withAllStates: runs.withAllStates.bind(runs),
    lastRunsAmong: runs.lastRunsAmong.bind(runs),
    jobs: (query: JobsQuery, open: OpenJobs, deadline: number) => findJobs(sql, query, open, deadline),
    job(jid: string) {
      const record = findJobRecord(sql, jid);
      return record && traceOfJob(readJob(sql, record));
    },
    changes: findChanges.bind(null, sql),
    packages: findPackages.bind(null, sql),
    drift: findDrift.bind(null, sql),
    states: findStates.bind(null, sql),
    compare(a: ComparedRun, b: ComparedRun, query: CompareQuery, deadline: number) {
      const [treeA, treeB] = [treeOf(a), treeOf(b)];
      return treeA && treeB && compareRuns(sql, treeA, treeB, query, deadline);
    },
  };
}

export type Reader = ReturnType<typeof questionsOf>;

/** The questions on this connection. */
export function readerOf(sql: Sql): Reader {
  const inTransaction = Object.entries(questionsOf(sql)).map(
    ([name, answer]: [string, (...args: never[]) => unknown]) => [
      name,
      (...args: never[]) => sql.read(() => answer(...args)),
    ],
  );
  return Object.fromEntries(inTransaction) as Reader;
}
