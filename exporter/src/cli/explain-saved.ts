/** Finds the runs that `explain` or `report` is asked about in a saved run or a job cache. */
import { filterOf } from '../api/filters.ts';
import { hasId, isTraceId, LAST, lastRun, newestFirst } from '../api/run-ids.ts';
import { Baselines } from '../baselines/baselines.ts';
import { Failure } from '../failure.ts';
import { findingsOf } from '../findings/findings.ts';
import type { RunDetail } from '../contract/findings.ts';
import type { ClosedTrace } from '../pipeline/outputs.ts';
import { currentOrLast, type NodeInRun, ownRows, viewOf } from '../progress/live-runs.ts';
import { stepViews } from '../progress/summaries.ts';
import { jidTime, SECOND } from '../salt/clock.ts';
import type { Settings } from '../settings/table.ts';
import type { RunChoice } from './chosen-runs.ts';
import { isFolder, nameOfPath } from './paths.ts';
import { withFlagsText } from './run-filters.ts';
import { readSavedRuns, type SavedRunsOutput } from './saved-runs.ts';

/** How far the start of a job may lie from the time in its jid. */
const JID_SLACK = 60 * SECOND;

/** Its `trace` gets each run that may be among the chosen. A run can come more than once. */
type SavedRunsCopy = Pick<SavedRunsOutput, 'trace' | 'opened' | 'drained'>;

/** The runs before a chosen one are its history. A job cache may hold a day's jobs, so less of that is read. */
export const readsOnlyChosen = (path: string, ids: readonly string[]): boolean =>
  isFolder(path) && ids.length > 0 && !ids.some((id) => id === LAST || isTraceId(id));

/** What to read, so that the runs with these ids are among it. */
function selection(path: string, ids: string[], settings: Settings): Settings {
  if (ids.every((id) => id === LAST)) return { ...settings, jid: [] };
  const all: Settings = { ...settings, jid: [], traceJobs: 'all' };
  if (!readsOnlyChosen(path, ids)) return all;
  const times = ids.map((id) => jidTime(id) ?? NaN);
  if (times.some(Number.isNaN)) return { ...settings, jid: ids };
  // A job does not name the run that it is in, but that run was under way when the job began.
  return { ...all, since: Math.min(...times) - JID_SLACK, until: Math.max(...times) + JID_SLACK };
}

function noneFound(path: string, { ids, filters }: RunChoice): Failure {
  const name = nameOfPath(path);
  const named = ids.filter((id) => id !== LAST);
  if (named.length > 0)
    return new Failure(`${name} has no ${named.every(isTraceId) ? 'trace' : 'job'} ${named.join(' or ')}`);
  if (Object.keys(filters).length > 0) return new Failure(`${name} has no run${withFlagsText(filters)}`);
  return new Failure(
    `${name} has no orchestration, state run or failed job`,
    'Add --trace-jobs all to explain every job.',
  );
}

/** The runs at `path` that were asked for: at least one. Throws `Failure`. */
export async function explainSaved(
  path: string,
  choice: RunChoice,
  settings: Settings,
  copy: SavedRunsCopy,
): Promise<RunDetail[]> {
  const { ids, history } = choice;
  const baselines = new Baselines();
  const everything = { ...settings, jid: [], since: undefined, until: undefined };
  for (const earlier of history) await readSavedRuns(earlier, everything, { ...copy, baselines, trace: undefined });
  const filter = filterOf(choice.filters);
  const wantsLast = ids.includes(LAST);
  // By jid, since a run comes again if a node returned late.
  const candidates = new Map<string, { run: RunDetail; isChosen: boolean; rows: NodeInRun[] }>();
  const take = (closed: ClosedTrace): void => {
    const { trace, findings } = closed;
    const isChosen = ids.length === 0 || ids.some((id) => hasId(trace, id));
    if (!isChosen && !wantsLast) return;
    const view = viewOf(trace);
    if (!filter.matchesView(view)) return void candidates.delete(view.summary.jid);
    const run = { ...view.summary, steps: stepViews(trace.tree), findings: findings ?? findingsOf(trace, baselines) };
    const rows = wantsLast && filter.hasNodes ? ownRows(view).filter(({ row }) => filter.matchesNode(row.node)) : [];
    candidates.set(run.jid, { run, isChosen, rows });
    copy.trace?.({ ...closed, findings: run.findings });
  };
  await readSavedRuns(path, selection(path, ids, settings), { ...copy, baselines, trace: take, updated: take });
  const all = [...candidates.values()];
  const [newest] = all.map(({ run }) => run).sort(newestFirst);
  const last = wantsLast ? lastRun(filter, newest, currentOrLast(all.flatMap(({ rows }) => rows))) : undefined;
  const runs = all.flatMap(({ run, isChosen }) => (isChosen || run.jid === last?.jid ? run : []));
  if (runs.length === 0) throw noneFound(path, choice);
  return runs;
}
