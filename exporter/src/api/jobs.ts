/** Answers `jobs` from the open jobs and the stored ones. */
import type { Answers, ValidQuery } from '../contract/questions/table.ts';
import { openJobs } from '../history/jobs/rows.ts';
import { type JobResult, jobResultsOf } from '../trees/job-results.ts';
import { isRun } from '../trees/tree.ts';
import type { RunFinder } from './run-finder.ts';
import type { AnswerSources } from './sources.ts';

export const openJobResults = (runFinder: RunFinder): JobResult[] =>
  runFinder.openTraces().flatMap((trace) => jobResultsOf(trace, isRun(trace.tree)));

/** The open jobs are taken first: one that closes meanwhile is written before history answers. */
export function askJobs({ runFinder, history }: AnswerSources, query: ValidQuery<'jobs'>): Promise<Answers['jobs']> {
  return history.jobs(query, openJobs(openJobResults(runFinder), query));
}
