/** The daemon's outputs: the queue of spans, history with each node's last run, and the metrics. */
import type { Metrics } from '../metrics/metrics.ts';
import type { Output, SpanOutput } from '../pipeline/outputs.ts';
import { type LiveRuns, viewOf } from '../progress/live-runs.ts';
import type { Outbox } from '../store/outbox.ts';
import type { Store } from '../store/store.ts';
import { priorityOf } from '../traces/budget.ts';
import { SPANS_PER_REQUEST } from '../traces/delivery.ts';
import { inBatches } from '../traces/span.ts';
import type { Log } from './log.ts';

/** Queues spans for the collector. */
export const spanOutput = (outbox: Outbox, budgetBytes: number): SpanOutput => ({
  budgetBytes,
  write(spans) {
    for (const batch of inBatches(spans, SPANS_PER_REQUEST)) outbox.add(batch, priorityOf(batch), Date.now());
  },
  defer: (build) => outbox.fillSoon(build),
});

/** Saves each state run and each finished run, and makes a run its nodes' last. */
export function historyOutput(
  { runs, history }: Pick<Store, 'runs' | 'history'>,
  liveRuns: LiveRuns,
  log: Log,
): Output {
  runs.onUpdated = (run) => liveRuns.remember(run, run.closedAt);
  return {
    stage: 'history',
    stateRunEnded: (stateRun) => history.add(stateRun),
    returnedLate: (late) => late.closed && runs.addLateReturn(late.root.jid, late),
    traceClosed({ trace, findings }) {
      if (!findings) return;
      const [view, now] = [viewOf(trace), Date.now()];
      const { name, jid, status, kind } = view.summary;
      liveRuns.remember(view, now);
      runs.add(view, findings, now);
      log[kind === 'orchestration' ? 'info' : 'debug'](`${name} ended: ${status}, jid ${jid}, trace ${trace.traceId}`);
    },
  };
}

/** Counts jobs, returns and runs. */
export const metricsOutput = (metrics: Metrics): Output => ({
  stage: 'metrics',
  jobStarted: (job, nodes, first) => metrics.started(job, nodes, first),
  nodeReturned: (job, part) => metrics.answered(job, part),
  returnedLate: (late) => metrics.returnedLate(late),
  stateRunEnded: (stateRun) => metrics.stateRunEnded(stateRun),
  minionsSeen: (fact, master) => metrics.sighted(fact, master),
  traceClosed: ({ trace, traced }) => metrics.closed(trace, traced),
});
