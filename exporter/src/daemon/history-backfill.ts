/**
 * Fetches from Salt's job cache what the store could not hold. The live tracker has seen those jobs, and has counted and
 * traced them. So they go through a pipeline of their own, whose only output is history.
 */
import { summarise } from '../progress/summaries.ts';
import { Backoff, pause } from '../sources/retry.ts';
import { adviceFor } from '../sources/source.ts';
import type { MissingRun } from '../store/gaps.ts';
import { jobsInRun } from '../trees/state-run.ts';
import type { DaemonParts } from './parts.ts';

const RUNS_AT_ONCE = 500;
const CHECK_MILLIS = 1000;
const IDLE_MILLIS = 60_000;
const LONGEST_RETRY_MILLIS = 300_000;

/** Fills or gives up the gaps of these runs of one master. Rejects if its job cache cannot be read. */
async function fill(parts: DaemonParts, missing: MissingRun[], signal: AbortSignal): Promise<void> {
  const { history, runs } = parts.store;
  const { master } = missing[0]!;
  const connection = parts.connections.find((each) => each.master === master && each.canBackfill);
  const byRun = new Map(missing.map((each) => [each.run, each]));
  const [returned, closed] = [new Set<string>(), new Set<string>()];
  const pipeline = parts.pipeline.beside({ onRefused: () => undefined });
  pipeline.addOutputs(...parts.importOutputs, {
    stage: 'history',
    jobStarted: ({ jid, call }) => call.runsStates || call.isOrchestration || returned.add(jid),
    plainReturned: ({ job }) => returned.add(job.jid),
    stateRunEnded(stateRun) {
      returned.add(stateRun.job.jid).add(stateRun.job.run);
      history.add(stateRun);
    },
    traceClosed({ trace, findings, rows }) {
      const wanted = byRun.get(trace.root.jid);
      if (!wanted || !findings || !rows) return;
      closed.add(wanted.run);
      // The record that was made live has what the job cache lacks, such as custom events.
      if (wanted.needsRecord) runs.add({ trace, rows, summary: summarise(trace, rows) }, findings, Date.now());
      else history.link(jobsInRun(trace));
    },
  });
  const jids = missing.flatMap(({ run, jids }) => [run, ...jids]);
  await connection?.fetchJobs(jids, pipeline.tracker, signal);
  if (signal.aborted) return;
  pipeline.tracker.closer.finish("Salt's job cache has no result");
  const isFilled = ({ run, jids, needsRecord }: MissingRun): boolean =>
    jids.every((jid) => returned.has(jid)) && (!needsRecord || closed.has(run));
  for (const each of missing) history.gaps.close(each, isFilled(each) ? 'filled' : 'lost');
  const filled = missing.filter(isFilled).length;
  if (filled > 0)
    parts.config.log.info(`backfill finished for master ${master}: fetched ${filled} runs that history lacked`);
}

/** Fills history's gaps until `signal` aborts. A run's turn comes once it has closed, and the store has room. */
export async function keepFillingGaps(parts: DaemonParts, signal: AbortSignal): Promise<void> {
  const { store, pipeline, config } = parts;
  const { gaps } = store.history;
  const retries = new Map<string, { backoff: Backoff; at: number }>();
  const isDue = ({ run, master }: MissingRun): boolean =>
    !pipeline.tracker.state.graph.jobs.has(run) && performance.now() >= (retries.get(master)?.at ?? 0);
  while (!signal.aborted) {
    await (gaps.missing.length > 0 ? pause(CHECK_MILLIS, signal) : gaps.added.sleep(IDLE_MILLIS, signal));
    const due = store.isKeepingUp && !signal.aborted ? gaps.missing.filter(isDue) : [];
    if (due.length === 0) continue;
    const { master } = due[0]!;
    try {
      await fill(parts, due.filter((each) => each.master === master).slice(0, RUNS_AT_ONCE), signal);
      retries.delete(master);
    } catch (error) {
      const backoff = retries.get(master)?.backoff ?? new Backoff(CHECK_MILLIS, LONGEST_RETRY_MILLIS);
      retries.set(master, { backoff, at: performance.now() + backoff.after(0) });

      config.log.warn(
        `backfill failed for master ${master}: history still lacks ${due.length} runs, will retry: ${adviceFor(error)}`,
      );
    }
  }
}
