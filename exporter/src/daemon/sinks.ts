/** Passes what the correlation finds on to the outbox, history, the live runs and the metrics. */
import { analyseFinishedRun } from '../findings/finished-run.ts';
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
  store: Store<Span>;
  liveRuns: LiveRuns;
  metrics: Metrics;
  log: Log;
  /** The budget of a trace in bytes, or undefined if no spans are sent. */
  budget: number | undefined;
}

/** The tracker's listener. The sinks are asked for late, since the live runs in turn reads from the tracker. */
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
  /** A fault in one outlet must not keep a trace open for ever, and with it every trace behind it. */
  const guarded = <T>(act: () => T): T | undefined => {
    try {
      return act();
    } catch (error) {
      sinks().log.often('outlet', `failed on a finished job: ${(error as Error).stack}`);
      return undefined;
    }
  };
  const send = (chunk: TraceChunk, found?: Findings): number =>
    guarded(() => {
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
    sendLate: (answer) => void (sinks().budget !== undefined && enqueue(lateSpans(answer))),
    closed(trace, traced) {
      findings = undefined;
      guarded(() => sinks().metrics.closed(trace, traced));
      if (isRun(trace.tree)) guarded(() => keep(trace));
    },
    started: (job, nodes, first) => sinks().metrics.started(job, nodes, first),
    answered: (job, part) => sinks().metrics.answered(job, part),
    sighted: (fact, master) => sinks().metrics.sighted(fact, master),
    refused(limit) {
      sinks().metrics.refused(limit);
      sinks().log.often(limit, limitMessage(limit));
    },
  };
}
