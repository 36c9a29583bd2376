/** A batch that is not on disk yet, with about how much memory it takes. */
import { type PackedStateRun, packStateRun } from '../history/write/packed.ts';
import type { StateList } from '../salt/facts.ts';
import { bytesOfStates } from '../trees/node-states.ts';
import type { JobInRun, StateRun } from '../trees/state-run.ts';
import { bytesOfStateRun, emptyBatch, type WriteBatch, type Written } from './batch.ts';

/** About what a state of a list takes in memory. */
const LISTED_STATE_BYTES = 200;
/** State runs are packed some dozens in a row, for the reason that `lockstep.ts` gives. */
const MAX_UNPACKED_BYTES = 400_000;

export class Unwritten {
  readonly batch: WriteBatch = emptyBatch();
  /** About how much history it holds. */
  bytes = 0;
  stateRunBytes = 0;
  stateRunCount = 0;
  /** When it got its first state run. */
  stateRunsSince: number | undefined;
  sealedAt = 0;
  /** It is sealed, and the writer has not been given it yet. */
  isHeld = false;
  /** The lists of its state runs, by digest. */
  readonly lists = new Map<string, StateList>();
  /** By jid, the position in `packing` that counts: a run can close twice. */
  readonly runs = new Map<string, number>();
  readonly packing: Promise<void>[] = [];
  readonly rejected: Written['rejected'] = [];
  readonly callbacks: (() => void)[] = [];
  written?: Promise<void>;
  readonly #jobs = new Map<string, JobInRun>();
  readonly #sentLists: WeakSet<StateList>;
  readonly #unpacked: StateRun[] = [];
  #unpackedBytes = 0;

  /** `sentLists` are those that earlier batches had. */
  constructor(sentLists: WeakSet<StateList>) {
    this.#sentLists = sentLists;
  }

  /** One object for each job, since an object is posted once, however many returns refer to it. */
  shared(job: JobInRun): JobInRun {
    if (this.#jobs.get(job.jid)?.run !== job.run) this.#jobs.set(job.jid, job);
    return this.#jobs.get(job.jid)!;
  }

  addStateRun(stateRun: StateRun): void {
    const bytes = bytesOfStates({ columns: stateRun.results });
    this.#count();
    this.#unpacked.push(stateRun);
    this.bytes += bytes;
    if ((this.#unpackedBytes += bytes) > MAX_UNPACKED_BYTES) this.packStateRuns();
  }

  addPacked(packed: PackedStateRun, list: StateList): void {
    this.#count();
    this.packStateRuns();
    this.#add(packed, list);
  }

  /** Puts the state runs that wait into `batch`. */
  packStateRuns(): void {
    this.bytes -= this.#unpackedBytes;
    this.#unpackedBytes = 0;
    for (const stateRun of this.#unpacked.splice(0)) {
      try {
        this.#add(packStateRun(stateRun), stateRun.results.list);
      } catch (error) {
        this.rejected.push({ jid: stateRun.job.jid, error: error as Error });
      }
    }
  }

  #count(): void {
    this.stateRunCount++;
    this.stateRunsSince ??= performance.now();
  }

  #add(packed: PackedStateRun, list: StateList): void {
    const { batch } = this;
    packed.job = this.shared(packed.job);
    batch.stateRuns.push(packed);
    this.lists.set(packed.list, list);
    let bytes = bytesOfStateRun(packed);
    if (!this.#sentLists.has(list) && !batch.lists.has(packed.list)) {
      batch.lists.set(packed.list, list.states);
      bytes += LISTED_STATE_BYTES * list.states.length;
    }
    this.#sentLists.add(list);
    this.bytes += bytes;
    this.stateRunBytes += bytes;
  }
}
