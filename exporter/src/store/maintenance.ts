/** Keeps the data folder within `--retention` and `--max-disk`. It works in small steps, between which batches are written. */
import { type DataFolder, RESERVE_BYTES } from './folder.ts';
import type { Outboxes } from './outboxes.ts';
import type { Remote } from './threads.ts';
import type { Deleted, Writer } from './worker/writer.ts';

const MIB = 1024 * 1024;
const EXPIRE_MILLIS = 60_000;
/** Data is dropped once the folder is this close to its cap, until it is twice as far, so that this is seldom needed. */
const HEADROOM = { share: 0.15, maxBytes: 48 * MIB };
/** Less free space than this is left in the file, for the next writes. */
const SPARE_BYTES = MIB;
/** A write-ahead log of up to this size is usual, and is reused. */
const LOG_BYTES = 4 * MIB;
const SHED_SHARE = 0.25;

/** The store's settings. */
export interface StoreSettings {
  path: string;
  maxBytes: number;
  retentionMillis: number;
}

/** What maintenance works on, and reports to. */
export interface Maintained {
  folder: DataFolder;
  writer: Remote<Writer>;
  outbox: Pick<Outboxes, 'shed'>;
  /** History was deleted, either for its age or for lack of space. */
  deleted(deleted: Deleted, why: 'expired' | 'space'): void;
  failed(operation: 'expire' | 'reserve' | 'shrink', error: Error): void;
}

/** Deletes what is too old or does not fit, and gives the space back. */
export class Maintenance {
  /** The size of the folder when it was last measured. */
  bytes = 0;
  readonly #settings: StoreSettings;
  readonly #parts: Maintained;
  #expiredAt = -Infinity;
  #hasShedForDisk = false;

  constructor(settings: StoreSettings, parts: Maintained) {
    this.#settings = settings;
    this.#parts = parts;
  }

  get isExpiryDue(): boolean {
    return performance.now() - this.#expiredAt >= Math.min(EXPIRE_MILLIS, this.#settings.retentionMillis);
  }

  /** A step that fails is reported, and does not stop the others. */
  async run(signal: AbortSignal): Promise<void> {
    const parts = this.#parts;
    const { isExpiryDue } = this;
    if (isExpiryDue) await this.#expire(signal).catch((error: Error) => parts.failed('expire', error));
    // After a full disk, the reserve needs the room that the write-ahead log has taken.
    const isTidying = isExpiryDue || this.#hasShedForDisk;
    await this.#shrink(isTidying, signal).catch((error: Error) => parts.failed('shrink', error));
    const hasReserve = await parts.folder.keepReserve().catch((error: Error) => parts.failed('reserve', error));
    if (hasReserve === true) this.#hasShedForDisk = false;
    this.bytes = await parts.folder.size().catch((error: Error) => (parts.failed('shrink', error), this.bytes));
  }

  /** After a failed write. Whoever filled the disk, that costs a share of history only once, until it has room again. */
  async makeRoom(signal: AbortSignal): Promise<void> {
    const { folder, writer } = this.#parts;
    const isFull = await folder.isDiskFull();
    await folder.releaseReserve();
    // The write that failed has left the log as large as the disk allowed. Emptying it can itself need room.
    await writer.call('emptyLog').catch((error: Error) => this.#parts.failed('shrink', error));
    if (this.#hasShedForDisk || !isFull) return;
    this.#hasShedForDisk = true;
    const wanted = (await this.#used()) * (1 - SHED_SHARE);
    while (!signal.aborted && (await this.#used()) > wanted && (await this.#shedHistory()));
    await this.#giveBack(signal);
  }

  async #used(): Promise<number> {
    return (await this.#parts.writer.call('space')).used;
  }

  async #expire(signal: AbortSignal): Promise<void> {
    const { writer } = this.#parts;
    this.#expiredAt = performance.now();
    const before = Date.now() - this.#settings.retentionMillis;
    await writer.call('deleteDamaged', before);
    while (!signal.aborted) {
      const deleted = await writer.call('expire', before);
      if (deleted.runs + deleted.stateRuns === 0) break;
      this.#parts.deleted(deleted, 'expired');
    }
    while (!signal.aborted && (await writer.call('addUpDays', Date.now())));
  }

  async #shedHistory(): Promise<boolean> {
    const deleted = await this.#parts.writer.call('shed');
    if (deleted.runs + deleted.stateRuns === 0) return false;
    this.#parts.deleted(deleted, 'space');
    return true;
  }

  /** Returns whether the files could be cut to the size of their data. */
  async #giveBack(signal: AbortSignal): Promise<boolean> {
    const { writer } = this.#parts;
    while (!signal.aborted && (await writer.call('vacuum')));
    return writer.call('emptyLog');
  }

  /** Free pages are mostly those of checkpoints, which the next job needs again. So they go back only if `isTidying`. */
  async #shrink(isTidying: boolean, signal: AbortSignal): Promise<void> {
    const { folder, writer, outbox } = this.#parts;
    const { maxBytes } = this.#settings;
    const headroom = Math.min(maxBytes * HEADROOM.share, HEADROOM.maxBytes);
    // What is dropped depends on the data alone. A reader can keep the files large, and dropping would not help that.
    const { used, free } = await writer.call('space');
    const isOver = used + RESERVE_BYTES > maxBytes - headroom;
    if (isOver) {
      await writer.call('deleteDamaged', Number.MAX_SAFE_INTEGER);
      // History matters less than spans that nobody has seen yet. Open runs are never dropped.
      while (
        !signal.aborted &&
        (await this.#used()) + RESERVE_BYTES > maxBytes - 2 * headroom &&
        ((await this.#shedHistory()) || (await outbox.shed(SHED_SHARE)))
      );
    }
    const size = await folder.size();
    const isLoose = free > SPARE_BYTES || size > used + RESERVE_BYTES + LOG_BYTES;
    if (!isOver && !(isLoose && (isTidying || size > maxBytes - headroom))) return;
    if (!(await this.#giveBack(signal)) && (await folder.size()) > maxBytes) {
      throw new Error(
        'a long query or an open transaction, as in sqlite3, keeps the write-ahead log from being emptied',
      );
    }
  }
}
