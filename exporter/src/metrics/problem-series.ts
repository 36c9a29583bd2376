/** The gauges of open problems. */
import { shortened } from '../printable.ts';
import type { BriefProblem } from '../history/problems/rows.ts';
import type { Scrape } from './exposition.ts';

/** Only those on the most nodes have series. `salt_problems_open` counts all. */
export const MAX_PROBLEM_SERIES = 100;
const MAX_REASON_CHARS = 200;

export function collectProblems(scrape: Scrape, open: Iterable<BriefProblem>, masters: Iterable<string>): void {
  const all = [...open].sort(
    (a, b) => b.openNodeCount - a.openNodeCount || a.since - b.since || (a.id < b.id ? -1 : 1),
  );
  for (const master of new Set([...masters, ...all.map((problem) => problem.master)]))
    scrape.add('salt_problems_open', { master }, all.filter((problem) => problem.master === master).length);
  for (const problem of all.slice(0, MAX_PROBLEM_SERIES)) {
    const { master, id, cause, sls, state, function: name, reason } = problem;
    const about = {
      cause,
      sls: sls ?? '',
      state: state ?? '',
      function: name,
      reason: shortened(reason, MAX_REASON_CHARS),
    };
    scrape.add('salt_problem_nodes', { master, problem: id, ...about }, problem.openNodeCount);
    scrape.add('salt_problem_since_timestamp_seconds', { master, problem: id }, problem.since / 1000);
  }
}
