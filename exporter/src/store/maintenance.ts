/** Keeps the data folder within `--retention` and `--max-disk`. It works in small steps, between which batches are written. */
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type DataFolder, RESERVE_BYTES } from './folder.ts';
import { FILES } from './format.ts';
import type { DropCause, StoreOperation } from './observer.ts';
import type { Outboxes } from './outboxes.ts';
import type { Remote } from './threads.ts';
import type { Deleted, Upkeep } from './worker/upkeep.ts';

const MIB = 1024 * 1024;
const EXPIRE_MILLIS = 60_000;
/** Data is dropped once the folder is this close to its cap, until it is twice as far, so that this is seldom needed. */
const HEADROOM = { share: 0.15, maxBytes: 48 * MIB };
/** Less free space than this is left in the file, for the next writes. */
const SPARE_BYTES = MIB;
/** A write-ahead log of up to this size is usual, and is reused. */
const LOG_BYTES = 4 * MIB;
const SHED_SHARE = 0.25;
/** Unsent spans and log records take at most this share of `--max-disk`, and wait for at most this long. */
const UNSENT = { share: 0.25, maxMillis: 72 * 3_600_000 };
/** What aged while the exporter was stopped gets this long to be sent. */
const FIRST_SENDING_MILLIS = 600_000;
/** SQLite's pages are at least a third full, so rows take at most this many times their size. */
const PAGE_WASTE = 3;

/** The store's settings. */
export interface StoreSettings {
  path: string;
  maxBytes: number;
  retentionMillis: number;
}

/** What maintenance works on, and reports to. */
export interface Maintained {
  folder: DataFolder;
  writer: Remote<Upkeep>;
  outbox: Pick<Outboxes, 'bytes' | 'shedTo' | 'expire'>;
  /** History was deleted, either for its age or for lack of space. */
  deleted(deleted: Deleted, why: 'expired' | DropCause): void;
  failed(operation: StoreOperation, error: Error): void;
}

/** Deletes what is too old or does not fit, and gives the space back. */
export class Maintenance {
  /** The size of the folder when it was last measured. */
  bytes = 0;
  readonly #settings: StoreSettings;
  readonly #parts: Maintained;
  readonly #startedAt = performance.now();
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

  /**
   * After a failed write. A full disk costs what is unsent first. Whoever filled it, it then costs a share of history only
   * once, until it has room again.
   */
  async makeRoom(signal: AbortSignal): Promise<void> {
    const { folder, writer, outbox } = this.#parts;
    await folder.releaseReserve();
    // The write that failed has left the log as large as the disk allowed. Emptying it can itself need room.
    const isHeld = await writer.call('isLogHeld').catch((error: Error) => this.#parts.failed('shrink', error));
    // What the reserve gave is no room to spare.
    if (await folder.hasRoomFor(RESERVE_BYTES)) return;
    // Deleting would only add to the log.
    if (isHeld) return this.#parts.failed('free', await this.#heldLog());
    if (outbox.bytes > SPARE_BYTES) {
      await outbox.shedTo(outbox.bytes / 2, 'disk_full');
    } else if (!this.#hasShedForDisk) {
      this.#hasShedForDisk = true;
      const wanted = (await this.#used()) * (1 - SHED_SHARE);
      while (!signal.aborted && (await this.#used()) > wanted && (await this.#shedHistory('disk_full')));
    } else {
      return;
    }
    await this.#giveBack(signal);
  }

  async #heldLog(): Promise<Error> {
    const { folder } = this.#parts;
    const file = join(folder.path, `${FILES.database}-wal`);
    return new Error(
      `${file} holds ${Math.round((await stat(file)).size / 1e6)} MB, and cannot be emptied while a program such as sqlite3 ` +
        `has a query or a transaction open. End it: "fuser -v ${file}" lists the programs`,
    );
  }

  async #used(): Promise<number> {
    return (await this.#parts.writer.call('space')).used;
  }

  async #expire(signal: AbortSignal): Promise<void> {
    const { writer, outbox } = this.#parts;
    this.#expiredAt = performance.now();
    if (this.#expiredAt - this.#startedAt > FIRST_SENDING_MILLIS) await outbox.expire(Date.now() - UNSENT.maxMillis);
    const before = Date.now() - this.#settings.retentionMillis;
    await writer.call('deleteDamaged', before);
    while (!signal.aborted) {
      const deleted = await writer.call('expire', before);
      if (deleted.runs + deleted.jobs + deleted.stateRuns === 0) break;
      this.#parts.deleted(deleted, 'expired');
    }
    await writer.call('ageProblems', Date.now(), before);
    while (!signal.aborted && (await writer.call('addUpDays', Date.now())));
  }

  async #shedHistory(why: DropCause): Promise<boolean> {
    const deleted = await this.#parts.writer.call('shed');
    if (deleted.runs + deleted.jobs + deleted.stateRuns === 0) return false;
    this.#parts.deleted(deleted, why);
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
    const { folder, writer } = this.#parts;
    const { maxBytes } = this.#settings;
    const headroom = Math.min(maxBytes * HEADROOM.share, HEADROOM.maxBytes);
    // What is dropped depends on the data alone. A reader can keep the files large, and dropping would not help that.
    const isOver = await this.#shed(maxBytes - headroom - RESERVE_BYTES, headroom, signal);
    const { used, free } = await writer.call('space');
    const size = await folder.size();
    const isLoose = free > SPARE_BYTES || size > used + RESERVE_BYTES + LOG_BYTES;
    if (!isOver && !(isLoose && (isTidying || size > maxBytes - headroom))) return;
    if (!(await this.#giveBack(signal)) && (await folder.size()) > maxBytes) throw await this.#heldLog();
  }

  /**
   * Returns whether the data was over `limit`. What is unsent only gets the room that history leaves, and a little of the
   * headroom, so history loses the same with or without it. Open runs are never dropped.
   */
  async #shed(limit: number, headroom: number, signal: AbortSignal): Promise<boolean> {
    const { writer, outbox } = this.#parts;
    const share = this.#settings.maxBytes * UNSENT.share;
    if (outbox.bytes > share) await outbox.shedTo(0.9 * share, 'share');
    if ((await this.#used()) <= limit) return false;
    await writer.call('deleteDamaged', Number.MAX_SAFE_INTEGER);
    const [used, leastUnsent] = [await this.#used(), headroom / 2 / PAGE_WASTE];
    if (used > limit) await outbox.shedTo(Math.max(leastUnsent, 0.9 * outbox.bytes - (used - limit)), 'max_disk');
    const rest = async (): Promise<number> => (await this.#used()) - PAGE_WASTE * outbox.bytes;
    if ((await rest()) <= limit) return true;
    while (!signal.aborted && (await rest()) > limit - headroom && (await this.#shedHistory('max_disk')));
    return true;
  }
}
