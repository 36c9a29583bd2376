/** The daemon's outputs: the queues of spans and log records, and history with each node's last run. */
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { NodeRow } from '../contract/runs.ts';
import type { Held } from '../logs/held.ts';
import type { LogRecord } from '../logs/record.ts';
import type { LogRecorder } from '../logs/recorder.ts';
import { encodeRecords } from '../otlp/protobuf/logs.ts';
import { encodeSpans } from '../otlp/protobuf/spans.ts';
import type { ClosedTrace, Output, SpanOutput } from '../pipeline/outputs.ts';
import type { LiveRuns, RunView } from '../progress/live-runs.ts';
import type { CorrelationState } from '../runs/state/correlation-state.ts';
import type { Outboxes } from '../store/outboxes.ts';
import { heldBatch, heldIn } from '../store/records/logs.ts';
import type { Store } from '../store/store.ts';
import { SharedTraces } from '../traces/shared-traces.ts';
import { takeTurn } from '../turns.ts';
import type { Log } from './log.ts';
import type { ProblemWatch } from '../store/problem-watch.ts';

const SHARED_TRACES_NOTE = 'shared-traces';
const WAIT_FOR_WRITE_MILLIS = 20;

/** Queues spans for the collector. */
export const spanOutput = (store: Store, budgetBytes: number): SpanOutput => ({
  budgetBytes,
  sharedTraces: new SharedTraces(store.note(SHARED_TRACES_NOTE), (sizes) => store.saveNote(SHARED_TRACES_NOTE, sizes)),
  write(spans, onError) {
    for (const batch of encodeSpans(spans, onError)) store.outboxes.traces.add(batch, Date.now());
  },
});

/** Queues log records for the log store, and goes on with what the last exporter held for them. */
export async function logOutput(
  { logs, held }: Outboxes,
  state: CorrelationState,
  sendsSpans: boolean,
  problems: Pick<ProblemWatch, 'listeners'>,
  onError: (error: unknown) => void,
): Promise<LogRecorder> {
  const { LogRecorder } = await import('../logs/recorder.ts');
  const write = (records: LogRecord[]): void => {
    for (const batch of encodeRecords(records, onError)) logs.add(batch, Date.now());
  };
  const { problemRecord } = await import('../logs/problem-records.ts');
  problems.listeners.push(({ kind, imported, problem }) => imported || write([problemRecord(kind, problem)]));
  const store = {
    add: (item: Held) => held.add({ ...heldBatch(item), priority: 0 }, Date.now()),
    remove: (id: number) => held.remove([id]),
  };
  let isWriting = false;
  const writePostponed = async (): Promise<void> => {
    isWriting = true;
    try {
      do await (logs.isFilling ? sleep(WAIT_FOR_WRITE_MILLIS) : nextTurn());
      while (logs.isFilling || !takeTurn((isTimeUp) => recorder.writePostponed(isTimeUp)));
    } finally {
      isWriting = false;
    }
  };
  const onPostponed = (): void => void (isWriting || writePostponed().catch(onError));
  const recorder = new LogRecorder({ state, write, onError, sendsSpans, store, onPostponed });
  for (const { id, batches } of await held.peek(Infinity, new Set())) recorder.restore(heldIn(batches[0]!), id);
  return recorder;
}

/** Saves each state run, and each finished run as `close` gives it. */
export const historyOutput = (
  { runs, history }: Store,
  close: (closed: ClosedTrace, rows: NodeRow[]) => { view: RunView; closedAt: number },
): Output => ({
  stage: 'history',
  stateRunEnded: (stateRun) => history.add(stateRun),
  returnedLate: (late) => late.closed && runs.addLateReturn(late.root.jid, late),
  traceClosed(closed) {
    if (!closed.findings || !closed.rows) return;
    const { view, closedAt } = close(closed, closed.rows);
    runs.add(view, closed.findings, closedAt);
  },
});

/** The same for the live pipeline, where a run also becomes its nodes' last. */
export function liveHistoryOutput(store: Store, liveRuns: LiveRuns, log: Log): Output {
  liveRuns.keepNotes(store);
  store.runs.onUpdated = (run) => liveRuns.remember(run, run.closedAt);
  return historyOutput(store, ({ trace, arrival }, rows) => {
    const closedAt = Date.now();
    const view = liveRuns.close(trace, arrival, rows, closedAt);
    const { name, jid, status, kind } = view.summary;
    log[kind === 'orchestration' ? 'info' : 'debug'](`${name} ended: ${status}, jid ${jid}, trace ${trace.traceId}`);
    return { view, closedAt };
  });
}
