/** What goes to disk in one transaction. It is plain data, which is posted to the writer's thread. */
import type { PackedStateRun } from '../history/write/packed.ts';
import type { RunView } from '../progress/live-runs.ts';
import type { Micros } from '../salt/clock.ts';
import type { StateKey } from '../salt/facts.ts';
import type { JobResult, LateNode, PlainReturn } from '../trees/job-results.ts';
import type { LateResult } from '../trees/late-returns.ts';
import type { JobInRun } from '../trees/state-run.ts';
import type { PackedRun } from './runs/packed-run.ts';

/** The tables of JSON records that are read whole at a start, and then written one record at a time. */
export const RECORD_TABLES = [
  'open_jobs',
  'open_nodes',
  'orchestration_jids',
  'closed_jobs',
  'upcoming_jobs',
  'baselines',
  'source_positions',
  'saved_values',
] as const;
export type RecordTable = (typeof RECORD_TABLES)[number];

/** The saved value that lists the jobs that were open in format 1. History has not seen their earlier returns. */
export const OPEN_IN_FORMAT_1 = 'open-in-format-1';

/** What is needed to list a batch in the outbox. */
export interface Queued {
  position: number;
  /** The OTLP signal that it holds, `notifications`, or `held` for what log records are yet to be made from. */
  signal: 'traces' | 'logs' | 'held' | 'notifications';
  count: number;
  /** When room runs out, the lowest goes first. */
  priority: number;
  since: number;
}

/** About what a batch takes in the outbox's table, besides its own bytes. */
export const QUEUED_ROW_BYTES = 40;

/** What `history/` is to write, in this order. */
export interface HistoryChanges {
  stateRuns: PackedStateRun[];
  /** Their lists of states by digest, but for those that the writer is thought to have. */
  lists: Map<string, readonly StateKey[]>;
  plainReturns: PlainReturn[];
  /** The jobs that have ended. One can end twice, and the later account then counts. */
  jobs: JobResult[];
  lateNodes: LateNode[];
  /** The jobs whose run is now certain. */
  links: JobInRun[];
  /** The nodes whose keys were deleted. */
  removedNodes: { node: string; time: Micros }[];
}

/** About what a state run takes in memory. */
export function bytesOfStateRun({ record, names = '', results, changes, packages }: PackedStateRun): number {
  return 500 + record.length + names.length + bytesOfValues(results) + bytesOfValues(changes) + bytesOfValues(packages);
}

function bytesOfValues(values: readonly unknown[]): number {
  let bytes = 8 * values.length;
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    if (typeof value === 'string') bytes += 16 + value.length;
  }
  return bytes;
}

/** The changes since the last write. */
export interface WriteBatch extends HistoryChanges {
  /** Its changes to history go to the backlog. */
  isParked?: boolean;
  /** JSON by key. A key with none is to be deleted. */
  records: Map<RecordTable, Map<string, string | undefined>>;
  /** New batches for the outbox, by position. */
  queued: Map<number, Queued & { body: Uint8Array }>;
  /** The positions that leave the outbox. */
  dequeued: number[];
  /** The positions that leave it because they cannot be read. */
  damaged: number[];
  /** Finished runs, by jid. */
  runs: Map<string, PackedRun>;
  /** Returns to finished runs, by the run's jid. */
  lateReturns: Map<string, LateResult[]>;
}

export const emptyBatch = (): WriteBatch => ({
  records: new Map(),
  queued: new Map(),
  dequeued: [],
  damaged: [],
  stateRuns: [],
  lists: new Map(),
  plainReturns: [],
  jobs: [],
  lateNodes: [],
  links: [],
  removedNodes: [],
  runs: new Map(),
  lateReturns: new Map(),
});

export const isEmpty = (batch: WriteBatch): boolean =>
  [batch.records, batch.queued, batch.runs, batch.lateReturns].every(({ size }) => size === 0) &&
  [batch.plainReturns, batch.jobs, batch.lateNodes].every(({ length }) => length === 0) &&
  [batch.dequeued, batch.damaged, batch.stateRuns, batch.links, batch.removedNodes].every(({ length }) => length === 0);

/** How much waits on disk to be indexed. */
export interface Backlog {
  pieces: number;
  stateRuns: number;
}

/** What writing a batch has led to. */
export interface Written {
  /** The runs and state runs that a bug kept from being written. The rest of the batch was. */
  rejected: { jid: string; error: Error }[];
  /** The runs that late returns have changed. */
  updated: RunRows[];
  /** What each new batch of the outbox takes on disk, by position. */
  queuedBytes: Map<number, number>;
  backlog: Backlog;
}

/** Nothing was written, because the batch lacks the lists with these digests. */
export interface ListsMissing {
  missing: string[];
}

/** A finished run with its nodes' rows, or some of them. */
export interface RunRows extends Pick<RunView, 'summary' | 'rows' | 'order'> {
  /** In milliseconds, on the exporter's clock. */
  closedAt: number;
}
