import type { RunResponse } from '../contract/responses.ts';
import type { RunTimeline } from '../contract/timeline.ts';
import type { NodeRow } from '../contract/runs.ts';
import { type AskChanges, changesOf, type RunChanges } from './changes.ts';
import type { ProblemRow } from '../contract/problems.ts';

/** All that a report is made from. It has only what the API gives, so a saved run and an exporter's read the same. */
export interface Report {
  run: RunResponse;
  rows: readonly NodeRow[];
  timeline: RunTimeline;
  changes: RunChanges;
  /** That of `run.findings.problem`, if it is known. */
  problem?: ProblemRow;
  /** The exporter's `--external-url`. */
  externalUrl: string | null;
}

/** A run with its nodes and its timeline. */
export type WholeRun = Pick<Report, 'run' | 'rows' | 'timeline'>;

/** What a report asks of history, here or at the exporter. */
export interface ReportHistory {
  changes: AskChanges;
  problem(id: string): Promise<ProblemRow | undefined>;
}

export async function reportOf(whole: WholeRun, history: ReportHistory, externalUrl: string | null): Promise<Report> {
  const { run, timeline } = whole;
  const changes = await changesOf(run, timeline, history.changes);
  const problem = run.findings.problem === undefined ? undefined : await history.problem(run.findings.problem);
  return { ...whole, changes, problem, externalUrl };
}

/** A saved file can have several runs. Those that did not succeed come first, so that a limit drops them last. */
export const failedFirst = (reports: readonly Report[]): Report[] =>
  reports.toSorted((a, b) => Number(a.run.status === 'success') - Number(b.run.status === 'success'));

/** Each step's ID after those of the steps that nest it. */
export function stepPaths({ steps }: RunTimeline): string[][] {
  const paths: string[][] = [];
  for (const { id, parent = -1 } of steps) paths.push([...(paths[parent] ?? []), id]);
  return paths;
}
