/** The ids by which a person can name a run. */
import { byText } from '../contract/lists.ts';
import type { NodeInRun } from '../progress/live-runs.ts';
import type { RunSummary } from '../contract/runs.ts';
import { allWork, type Trace } from '../trees/tree.ts';
import type { Filter } from './filters.ts';

/** In place of an id: the newest run that matches the filters. */
export const LAST = 'last';

/** In place of `compare`'s first id: the last good run before the second. */
export const LAST_SUCCESS = 'last-success';

export const isTraceId = (id: string): boolean => /^[\da-f]{32}$/i.test(id);

/** Whether this is the run's trace id, or the jid of the run or of any orchestration or job in it. */
export const hasId = ({ traceId, tree }: Trace, id: string): boolean =>
  traceId === id.toLowerCase() || [...allWork(tree)].some(({ jid }) => jid === id);

/** Sorts the run that started last first. */
export const newestFirst = (a: RunSummary, b: RunSummary): number => b.startTime - a.startTime || byText(b.jid, a.jid);

/**
 * The run that `last` means. `newest` is the newest run that matches, and `latest` has each node's latest run.
 * For a node it is the run that `/nodes` shows, so that a later highstate does not hide a failed deployment.
 */
export function lastRun(filter: Filter, newest: RunSummary | undefined, latest: NodeInRun[]): RunSummary | undefined {
  if (!filter.hasNodes || filter.given.result?.length) return newest;
  const runs = latest.flatMap(({ row, run }) => (filter.matchesNode(row.node) ? run : []));
  return runs.sort(newestFirst)[0] ?? newest;
}
