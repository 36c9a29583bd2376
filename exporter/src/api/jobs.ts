/** Answers `jobs` from the open jobs and the stored ones. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Answers, ValidQuery } from '../contract/questions/table.ts';
import { openJobs } from '../history/jobs/rows.ts';
import { mapInSteps } from '../lockstep.ts';
import { type JobResult, jobResultsOf } from '../trees/job-results.ts';
import { isRun } from '../trees/tree.ts';
import { stepsInTurns } from '../turns.ts';
import type { RunFinder } from './run-finder.ts';
import type { AnswerSources } from './sources.ts';

export async function openJobResults(runFinder: RunFinder): Promise<JobResult[]> {
  const traces = await runFinder.openTraces();
  return (await stepsInTurns(mapInSteps(traces, (trace) => jobResultsOf(trace, isRun(trace.tree))))).flat();
}

/** The open jobs are taken first: one that closes meanwhile is written before history answers. */
export async function askJobs(
  { runFinder, history }: AnswerSources,
  query: ValidQuery<'jobs'>,
): Promise<Answers['jobs']> {
  const open = openJobs(await openJobResults(runFinder), query);
  // Posting thousands of rows takes a turn of its own.
  return history.jobs(query, await nextTurn(open));
}
