/** Passes what the correlation finds on to the outbox, history, the board and the metrics. */
import type { Metrics } from '../../metrics/metrics.ts';
import { type Board, viewOf } from '../../runs/board.ts';
import type { Listener, Piece } from '../../runs/listener.ts';
import { review } from '../../runs/review.ts';
import { isRun, type Trace } from '../../runs/tree.ts';
import type { Findings } from '../../runs/views.ts';
import type { Store } from '../../store/store.ts';
import { worthOf } from '../../traces/budget.ts';
import { SPANS_PER_REQUEST } from '../../traces/delivery.ts';
import { lateSpans, pieceSpans } from '../../traces/pieces.ts';
import { inChunks, type Span } from '../../traces/span.ts';
import { limitMessage } from '../settings/parts.ts';
import type { Log } from './log.ts';

/** Where the correlation's results go. */
export interface Outlets {
  store: Store<Span>;
  board: Board;
  metrics: Metrics;
  log: Log;
  /** The budget of a trace in bytes, or undefined if no spans are sent. */
  budget: number | undefined;
}

/** The tracker's listener. The outlets are asked for late, since the board in turn reads from the tracker. */
export function listenerOf(outlets: () => Outlets): Listener {
  let findings: Findings | undefined;
  const enqueue = (spans: Span[]): void => {
    for (const chunk of inChunks(spans, SPANS_PER_REQUEST))
      outlets().store.outbox.add(chunk, worthOf(chunk), Date.now());
  };
  const keep = (trace: Trace): void => {
    const { store, board, log } = outlets();
    findings = review(trace, board.baselines);
    const view = viewOf(trace);
    const { name, jid, status, kind } = view.summary;
    board.remember(view, Date.now());
    store.history.add(view, findings, Date.now());
    log[kind === 'orchestration' ? 'info' : 'debug'](`${name} ended: ${status}, jid ${jid}, trace ${trace.traceId}`);
  };
  /** A fault in one outlet must not keep a trace open for ever, and with it every trace behind it. */
  const guarded = <T>(act: () => T): T | undefined => {
    try {
      return act();
    } catch (error) {
      outlets().log.often('outlet', `failed on a finished job: ${(error as Error).stack}`);
      return undefined;
    }
  };
  const send = (piece: Piece, found?: Findings): number =>
    guarded(() => {
      const { budget } = outlets();
      if (budget === undefined) return 0;
      const { spans, bytes } = pieceSpans(piece, budget, found);
      enqueue(spans);
      return bytes;
    }) ?? 0;
  return {
    send(piece) {
      if (!piece.last) return send(piece);
      // Closing a large trace and making its spans each take long, and nothing counts the bytes of the last piece.
      outlets().store.outbox.fillSoon(send.bind(undefined, piece, findings));
      return 0;
    },
    sendLate: (answer) => void (outlets().budget !== undefined && enqueue(lateSpans(answer))),
    closed(trace, traced) {
      findings = undefined;
      guarded(() => outlets().metrics.closed(trace, traced));
      if (isRun(trace.tree)) guarded(() => keep(trace));
    },
    started: (job, nodes, first) => outlets().metrics.started(job, nodes, first),
    answered: (job, part) => outlets().metrics.answered(job, part),
    sighted: (fact, master) => outlets().metrics.sighted(fact, master),
    refused(limit) {
      outlets().metrics.refused(limit);
      outlets().log.often(limit, limitMessage(limit));
    },
  };
}
