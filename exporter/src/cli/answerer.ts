/** What a command asks: saved runs, or the running exporter. */
import type { PageFilters } from '../contract/page-links.ts';
import type { Answers, Question, ValidQuery } from '../contract/questions/table.ts';
import type { RunResponse } from '../contract/types.ts';
import type { WholeRun } from '../reports/run-report.ts';
import type { RunChoice } from './chosen-runs.ts';
import type { ProblemAnswer } from '../contract/problems.ts';

/** Each method rejects with `Failure`. */
export interface Answerer {
  /** One page of an answer. An exporter gets the query as it was `typed`, so that `12h` goes by its own clock. */
  ask<Q extends Question>(question: Q, query: ValidQuery<Q>, typed?: PageFilters): Promise<Answers[Q]>;
  /** The chosen runs with their steps and findings: at least one. */
  runs(choice: RunChoice): Promise<RunResponse[]>;
  /** The same, once `ask` has all that they did. */
  wholeRuns(choice: RunChoice): Promise<WholeRun[]>;
  /** Nothing if it is not known. */
  problem(id: string): Promise<ProblemAnswer | undefined>;
  /** Where people open the pages of these runs, if anywhere. */
  externalUrl(): Promise<string | null>;
}

/** Each run's problem, if it has one that is known. */
export async function problemsOf(
  runs: readonly RunResponse[],
  answerer: Answerer,
): Promise<(ProblemAnswer | undefined)[]> {
  const found = new Map<string | undefined, ProblemAnswer | undefined>();
  for (const id of new Set(runs.flatMap(({ findings }) => findings.problem ?? [])))
    found.set(id, await answerer.problem(id));
  return runs.map(({ findings }) => found.get(findings.problem));
}
