/** Passes what the correlation finds on to the outbox, history, the live runs and the metrics. */
import { analyseFinishedRun } from '../findings/finished-run.ts';
import type { ErrorStage } from '../metrics/health.ts';
import type { Metrics } from '../metrics/metrics.ts';
import { type LiveRuns, viewOf } from '../progress/live-runs.ts';
import type { Findings } from '../progress/views.ts';
import type { Listener, TraceChunk } from '../runs/listener.ts';
import { limitMessage } from '../settings/parts.ts';
import type { Store } from '../store/store.ts';
import { priorityOf } from '../traces/budget.ts';
import { lateSpans, chunkSpans } from '../traces/chunks.ts';
import { SPANS_PER_REQUEST } from '../traces/delivery.ts';
import { inBatches, type Span } from '../traces/span.ts';
import { isRun, type Trace } from '../trees/tree.ts';
import type { Log } from './log.ts';

/** Where the correlation's results go. */
export interface Sinks {
  store: Store;
  liveRuns: LiveRuns;
  metrics: Metrics;
  log: Log;
  /** The budget of a trace in bytes, or undefined if no spans are sent. */
  budget: number | undefined;
}

const CONSEQUENCES: Record<ErrorStage, string> = {
  close: 'while closing a job',
  spans: 'while building spans, so a trace is incomplete',
  history: 'while saving a run, so it is missing from history',
  metrics: 'while updating metrics',
};

/** Counts and logs an exception that is a bug in Saltscope. */
export function reportInternalError({ metrics, log }: Sinks, stage: ErrorStage, error: unknown, jid?: string): void {
  metrics.internalError(stage);
  const detail = error instanceof Error ? error.stack : String(error);
  log.often(`internal ${stage}`, `internal error ${CONSEQUENCES[stage]}${jid ? ` (jid ${jid})` : ''}: ${detail}`);
}

/** The tracker's listener. `sinks` is a function because the live runs, one of the sinks, need the tracker first. */
export function listenerOf(sinks: () => Sinks): Listener {
  let findings: Findings | undefined;
  const enqueue = (spans: Span[]): void => {
    for (const batch of inBatches(spans, SPANS_PER_REQUEST))
      sinks().store.outbox.add(batch, priorityOf(batch), Date.now());
  };
  const keep = (trace: Trace): void => {
    const { store, liveRuns, log } = sinks();
    findings = analyseFinishedRun(trace, liveRuns.baselines);
    const view = viewOf(trace);
    const { name, jid, status, kind } = view.summary;
    liveRuns.remember(view, Date.now());
    store.history.add(view, findings, Date.now());
    log[kind === 'orchestration' ? 'info' : 'debug'](`${name} ended: ${status}, jid ${jid}, trace ${trace.traceId}`);
  };
  /** An exception in one sink must not keep a trace open, or block the traces behind it. */
  const guarded = <T>(stage: ErrorStage, jid: string | undefined, act: () => T): T | undefined => {
    try {
      return act();
    } catch (error) {
      reportInternalError(sinks(), stage, error, jid);
      return undefined;
    }
  };
  const send = (chunk: TraceChunk, found?: Findings): number =>
    guarded('spans', chunk.root.jid, () => {
      const { budget } = sinks();
      if (budget === undefined) return 0;
      const { spans, bytes } = chunkSpans(chunk, budget, found);
      enqueue(spans);
      return bytes;
    }) ?? 0;
  return {
    send(chunk) {
      if (!chunk.last) return send(chunk);
      // Closing a large trace and making its spans each take long, and nothing counts the bytes of the last chunk.
      sinks().store.outbox.fillSoon(send.bind(undefined, chunk, findings));
      return 0;
    },
    sendLate: (late) => {
      if (sinks().budget !== undefined) guarded('spans', late.jid, () => enqueue(lateSpans(late)));
    },
    closed(trace, traced) {
      findings = undefined;
      guarded('metrics', trace.root.jid, () => sinks().metrics.closed(trace, traced));
      if (isRun(trace.tree)) guarded('history', trace.root.jid, () => keep(trace));
    },
    started: (job, nodes, first) => guarded('metrics', job.jid, () => sinks().metrics.started(job, nodes, first)),
    answered: (job, part) => guarded('metrics', job.jid, () => sinks().metrics.answered(job, part)),
    sighted: (fact, master) => guarded('metrics', undefined, () => sinks().metrics.sighted(fact, master)),
    failed: (jid, error) => reportInternalError(sinks(), 'close', error, jid),
    refused(limit) {
      sinks().metrics.refused(limit);
      sinks().log.often(limit, limitMessage(limit));
    },
  };
}
