/** Gathers changes in memory, and hands them to the writer as one batch. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { packPackageJob } from '../history/write/packed.ts';
import type { Micros } from '../salt/clock.ts';
import type { StateList } from '../salt/facts.ts';
import type { JobResult, LateNode, PlainReturn } from '../trees/job-results.ts';
import type { LateResult } from '../trees/late-returns.ts';
import { stateCount } from '../trees/node-states.ts';
import type { JobInRun, StateRun } from '../trees/state-run.ts';
import { type Backlog, emptyBatch, isEmpty, type Queued, type RecordTable, type Written } from './batch.ts';
import type { PackedRun } from './runs/packed-run.ts';
import type { Remote } from './threads.ts';
import { Unwritten } from './unwritten.ts';
import type { Writer } from './worker/writer.ts';

/** No more history than this waits in memory. The rest is a gap. */
const MAX_WAITING_BYTES = 64 * 1024 * 1024;
/** Indexing more state runs than this would hold up the next write, so they go to the backlog. */
const MAX_INDEXED_BYTES = 4 * 1024 * 1024;
/** A write that takes longer than this counts as hanging. */
const STALLED_MILLIS = 20_000;
/** About what a state of a late return takes in memory. */
const LATE_STATE_BYTES = 500;
/** Packing this much of a run's JSON takes about 30 ms. */
const CHARS_PER_TURN = 500_000;

/** A number as a key, so that keys sort by it. */
export const sortable = (value: number): string => String(Math.floor(value)).padStart(15, '0');

/** The changes that are on their way to disk. */
export class Database {
  readonly writer: Remote<Writer>;
  /** Whether the last write failed. */
  isFailing = false;
  /** How long the last write took. */
  writeMillis = 0;
  /** What is on disk, and not in history yet. */
  backlog: Backlog = { pieces: 0, stateRuns: 0 };
  readonly #maxWaitingBytes: number;
  readonly #sentLists = new WeakSet<StateList>();
  #open = new Unwritten(this.#sentLists);
  /** The batch that is being written, or has failed. It takes no more changes, so it stays one moment's state. */
  #sealed: Unwritten | undefined;

  constructor(writer: Remote<Writer>, maxWaitingBytes = MAX_WAITING_BYTES) {
    this.writer = writer;
    this.#maxWaitingBytes = maxWaitingBytes;
  }

  /** Whether so much waits to be written that no more history is taken. */
  get isFull(): boolean {
    return this.#waitingBytes > this.#maxWaitingBytes;
  }

  get isHalfFull(): boolean {
    return this.#waitingBytes > this.#maxWaitingBytes / 2;
  }

  /** Whether writes fail or hang, so that waiting for the next one is of no use. */
  get isStalled(): boolean {
    return this.isFailing || performance.now() - (this.#sealed?.sealedAt ?? Infinity) > STALLED_MILLIS;
  }

  /** How many state runs history lacks: those in the backlog, and those of a batch that has waited so long. */
  overdueStateRuns(millis: number): number {
    const overdue = [this.#open, this.#sealed].map((unwritten) =>
      performance.now() - (unwritten?.stateRunsSince ?? Infinity) > millis ? unwritten!.stateRunCount : 0,
    );
    return overdue.reduce((sum, count) => sum + count, this.backlog.stateRuns);
  }

  get #waitingBytes(): number {
    return this.#open.bytes + (this.#sealed?.bytes ?? 0);
  }

  put(table: RecordTable, key: string, value: unknown): void {
    this.#recordsOf(table).set(key, JSON.stringify(value));
  }

  delete(table: RecordTable, key: string): void {
    this.#recordsOf(table).set(key, undefined);
  }

  /** Takes the first steps now, and any others when the event loop has had a turn. The next write waits for them. */
  addRun(jid: string, steps: Generator<number, PackedRun>): void {
    const open = this.#open;
    const own = open.packing.length;
    const pack = async (): Promise<void> => {
      for (let chars = 0, step = steps.next(); open.runs.get(jid) === own; step = steps.next()) {
        if (step.done) return void open.batch.runs.set(jid, step.value);
        open.bytes += step.value;
        if ((chars += step.value) < CHARS_PER_TURN) continue;
        chars = 0;
        await nextTurn();
      }
    };
    open.runs.set(jid, own);
    open.packing.push(pack().catch((error: Error) => void open.rejected.push({ jid, error })));
  }

  addLateReturn(run: string, late: LateResult): void {
    const { lateReturns } = this.#open.batch;
    if (!lateReturns.get(run)?.push(late)) lateReturns.set(run, [late]);
    this.#open.bytes += LATE_STATE_BYTES * (1 + stateCount(late.result));
  }

  addStateRun(stateRun: StateRun): void {
    this.#open.addStateRun(stateRun);
  }

  addPlainReturn(returned: PlainReturn): void {
    const { job, verdict } = returned;
    const packed = packPackageJob(returned);
    if (packed) this.#open.addPacked(packed, { digest: packed.list, states: packed.standIn! });
    const contents = packed ? undefined : returned.contents;
    this.#open.batch.plainReturns.push({ ...returned, contents, job: this.#open.shared(job) });
    this.#open.bytes += 200 + (verdict.reason?.length ?? 0) + (contents ? JSON.stringify(contents).length : 0);
  }

  addJob(job: JobResult): void {
    this.#open.batch.jobs.push(job);
    this.#open.bytes += job.groups.reduce((sum, { nodes }) => sum + 100 + 24 * nodes.length, 500);
  }

  addLateNode(late: LateNode): void {
    this.#open.batch.lateNodes.push(late);
    this.#open.bytes += 200 + (late.verdict.reason?.length ?? 0);
  }

  /** Gives jobs their final run. `addRun` does that for the jobs of its run. */
  linkJobs(jobs: readonly JobInRun[]): void {
    for (const job of jobs) this.#open.batch.links.push(job);
  }

  removeNodes(nodes: readonly string[], time: Micros): void {
    for (const node of nodes) this.#open.batch.removedNodes.push({ node, time });
  }

  enqueue(queued: Queued, body: Uint8Array): void {
    this.#open.batch.queued.set(queued.position, { ...queued, body });
  }

  /** Gives its body if the batch will now never be written. */
  dequeue(position: number): Uint8Array | undefined {
    const held = this.#sealed?.isHeld ? this.#sealed.batch.queued : undefined;
    const body = held?.get(position)?.body;
    if (body) held.delete(position);
    else this.#open.batch.dequeued.push(position);
    return body;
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

  /** The body of a batch in the outbox that has not reached the disk. */
  unwrittenBody(position: number): Uint8Array | undefined {
    return (this.#open.batch.queued.get(position) ?? this.#sealed?.batch.queued.get(position))?.body;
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
    const { callbacks, packing, rejected } = this.#sealed;
    if (packing.length > 0) await Promise.all(packing).then(() => nextTurn());
    const startedAt = performance.now();
    const written = await this.#write(this.#sealed);
    this.writeMillis = performance.now() - startedAt;
    this.#sealed = undefined;
    for (const callback of callbacks) callback();
    return { ...written, rejected: [...rejected, ...written.rejected] };
  }

  /** Whether there are changes for `commit`. */
  get hasChanges(): boolean {
    return !isEmpty(this.#open.batch) || this.#open.packing.length > 0 || this.#open.stateRunCount > 0;
  }

  /**
   * Writes all changes so far, or none. If it fails, `retry` has to succeed before it is called again. What leaves the
   * outbox before `hold` resolves is left out.
   */
  async commit(hold?: Promise<void>): Promise<Written | undefined> {
    const sealed = this.#open;
    [this.#sealed, this.#open] = [sealed, new Unwritten(this.#sentLists)];
    sealed.sealedAt = performance.now();
    sealed.packStateRuns();
    const isLarge = sealed.stateRunBytes > MAX_INDEXED_BYTES && this.#maxWaitingBytes < Infinity;
    sealed.batch.isParked = isLarge || this.backlog.pieces > 0;
    if (sealed.batch.isParked) for (const [digest, { states }] of sealed.lists) sealed.batch.lists.set(digest, states);
    sealed.isHeld = hold !== undefined;
    // Gathering a large batch and posting it each take a while, so events are read in between.
    await (hold ?? nextTurn());
    sealed.isHeld = false;
    return this.retry();
  }

  /** Moves a piece of the backlog into history. */
  async catchUp(): Promise<Written['rejected']> {
    const { backlog, rejected } = await this.writer.call('catchUp');
    this.backlog = backlog;
    return rejected;
  }

  async #write({ batch, lists }: Unwritten): Promise<Written> {
    while (!isEmpty(batch)) {
      const answer = await this.writer.call('commit', batch, Date.now());
      if (!('missing' in answer)) {
        this.backlog = answer.backlog;
        return answer;
      }
      for (const digest of answer.missing) batch.lists.set(digest, lists.get(digest)!.states);
    }
    return { rejected: [], updated: [], queuedBytes: new Map(), backlog: this.backlog };
  }

  #recordsOf(table: RecordTable): Map<string, string | undefined> {
    const { records } = this.#open.batch;
    return records.get(table) ?? records.set(table, new Map()).get(table)!;
  }
}
