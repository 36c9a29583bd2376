/** Gathers changes in memory, and hands them to the writer as one batch. */
import type { LateResult } from '../trees/late-returns.ts';
import type { StateRun } from '../trees/state-run.ts';
import { type Batch, emptyBatch, isEmpty, type Queued, type RecordTable, type Written } from './batch.ts';
import type { Remote } from './threads.ts';
import type { Writer } from './worker/writer.ts';

/** While writes fail, no more history than this waits in memory. */
const MAX_WAITING_BYTES = 64 * 1024 * 1024;
/** About what a state run, and each of its changes and failures, takes in memory. */
const STATE_BYTES = 500;

/** A number as a key, so that keys sort by it. */
export const sortable = (value: number): string => String(Math.floor(value)).padStart(15, '0');

/** Whether a read failed because the record itself is damaged, so that no retry can succeed. */
export const isDamaged = (error: unknown): boolean =>
  error instanceof SyntaxError ||
  /^(?:Z_DATA_ERROR|Z_BUF_ERROR|Z_NEED_DICT|SQLITE_CORRUPT)/.test(String((error as { code?: unknown }).code));

/** A batch that is not on disk yet. */
class Unwritten {
  readonly batch: Batch = emptyBatch();
  /** About how much history it holds. */
  bytes = 0;
  readonly callbacks: (() => void)[] = [];
  written?: Promise<void>;
}

/** The changes that are on their way to disk. */
export class Database {
  readonly writer: Remote<Writer>;
  readonly #maxWaitingBytes: number;
  #open = new Unwritten();
  /** The batch that is being written, or has failed. It takes no more changes, so it stays one moment's state. */
  #sealed: Unwritten | undefined;

  constructor(writer: Remote<Writer>, maxWaitingBytes = MAX_WAITING_BYTES) {
    this.writer = writer;
    this.#maxWaitingBytes = maxWaitingBytes;
  }

  /** Whether so much waits to be written that no more history is taken. */
  get isFull(): boolean {
    return this.#open.bytes + (this.#sealed?.bytes ?? 0) > this.#maxWaitingBytes;
  }

  put(table: RecordTable, key: string, value: unknown): void {
    this.#recordsOf(table).set(key, JSON.stringify(value));
  }

  delete(table: RecordTable, key: string): void {
    this.#recordsOf(table).set(key, undefined);
  }

  addRun(jid: string, stored: unknown): void {
    const text = JSON.stringify(stored);
    this.#open.batch.runs.set(jid, text);
    this.#open.bytes += text.length;
  }

  addLateReturn(run: string, late: LateResult): void {
    const { lateReturns } = this.#open.batch;
    if (!lateReturns.get(run)?.push(late)) lateReturns.set(run, [late]);
    this.#open.bytes += STATE_BYTES * (1 + (late.result.states?.length ?? 0));
  }

  addStateRun(stateRun: StateRun): void {
    const { durations, notable } = stateRun.results;
    this.#open.batch.stateRuns.push(stateRun);
    this.#open.bytes += durations.byteLength + STATE_BYTES * (1 + notable.length);
  }

  enqueue(queued: Queued, value: unknown): void {
    this.#open.batch.queued.set(queued.position, { ...queued, text: JSON.stringify(value) });
  }

  dequeue(position: number): void {
    this.#open.batch.dequeued.push(position);
  }

  /** Moves a batch from the outbox to the damaged records. */
  setAside(position: number): void {
    this.#open.batch.damaged.push(position);
  }

  /** Takes batches out of the outbox at once, ahead of the changes that wait, for which a full disk may have no space. */
  async erase(positions: number[]): Promise<void> {
    for (const position of positions) this.dequeue(position);
    await this.writer.call('commit', { ...emptyBatch(), dequeued: positions }, Date.now());
  }

  /** The JSON of a batch in the outbox, whether or not it has reached the disk. */
  async queued(position: number): Promise<string | undefined> {
    const unwritten = this.#open.batch.queued.get(position) ?? this.#sealed?.batch.queued.get(position);
    return unwritten?.text ?? this.writer.call('queued', position);
  }

  /** Calls back once all changes so far are on disk. */
  whenWritten(callback: () => void): void {
    this.#open.callbacks.push(callback);
  }

  /** Resolves once the runs and state runs so far are on disk. */
  historyWritten(): Promise<void> {
    const last = [this.#open, this.#sealed].find((unwritten) => unwritten?.bytes);
    return last ? (last.written ??= new Promise((resolve) => last.callbacks.push(resolve))) : Promise.resolve();
  }

  /** Writes the batch that failed, if one did. */
  async retry(): Promise<Written | undefined> {
    if (!this.#sealed) return undefined;
    const { batch, callbacks } = this.#sealed;
    const written = isEmpty(batch) ? undefined : await this.writer.call('commit', batch, Date.now());
    this.#sealed = undefined;
    for (const callback of callbacks) callback();
    return written;
  }

  /** Whether there are changes for `commit`. */
  get hasChanges(): boolean {
    return !isEmpty(this.#open.batch);
  }

  /** Writes all changes so far, or none. If it fails, `retry` has to succeed before it is called again. */
  commit(): Promise<Written | undefined> {
    [this.#sealed, this.#open] = [this.#open, new Unwritten()];
    return this.retry();
  }

  #recordsOf(table: RecordTable): Map<string, string | undefined> {
    const { records } = this.#open.batch;
    return records.get(table) ?? records.set(table, new Map()).get(table)!;
  }
}
