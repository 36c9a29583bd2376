/** Everything that survives a restart. It stays within `--max-disk`, and a failing or slow disk blocks nothing else. */
import type { Baseline } from '../baselines/baselines.ts';
import type { Snapshot } from '../runs/state/correlation-state.ts';
import { pause } from '../sources/retry.ts';
import { Checkpoint } from './checkpoint.ts';
import { Database } from './database.ts';
import { DataFolder } from './folder.ts';
import { BASELINE } from './format-1/baseline.ts';
import { History } from './history.ts';
import { Outbox } from './outbox.ts';

/** What was read a second ago has to be on disk, also when a burst of events delays the timer. */
const WRITE_MILLIS = 400;
const RETRY_MILLIS = 2000;
const MEASURE_MILLIS = 1000;
const EXPIRE_MILLIS = 60_000;
/** Above the first share of the cap, data is dropped down to the second, so that this is seldom needed. */
const HIGH_WATER = 0.85;
const LOW_WATER = 0.7;
const SHED_SHARE = 0.25;
const KEYS = { baseline: 'baseline/', note: 'note/' };

/** The store's settings. */
export interface StoreSettings {
  path: string;
  maxBytes: number;
  retentionMillis: number;
}

/** What the store was doing when the disk failed. */
export type StoreOperation = 'write' | 'read' | 'expire' | 'reserve' | 'shrink';

/** What the store reports. */
export interface StoreObserver {
  dropped(what: 'spans' | 'runs', count: number): void;
  /** A batch of unsent spans is damaged, and has left the queue. */
  damaged(count: number, key: string, error: Error): void;
  /** An operation failed. No data is lost, and it is tried again. */
  failed(operation: StoreOperation, error: Error): void;
  recovered(): void;
}

/** The data folder, opened. */
export class Store {
  readonly outbox: Outbox;
  readonly history: History;
  readonly checkpoint: Checkpoint;
  /** Whether the last write succeeded. */
  writable = true;
  /** The size of the folder when it was last measured. */
  bytes = 0;
  readonly #folder: DataFolder;
  readonly #database: Database;
  readonly #settings: StoreSettings;
  readonly #observer: StoreObserver;
  #hasShedForDisk = false;

  private constructor(folder: DataFolder, database: Database, settings: StoreSettings, observer: StoreObserver) {
    this.#folder = folder;
    this.#database = database;
    this.#settings = settings;
    this.#observer = observer;
    this.outbox = new Outbox(database, {
      dropped: (count) => observer.dropped('spans', count),
      damaged: (...batch) => observer.damaged(...batch),
      readFailed: (error) => this.#report('read', error),
    });
    this.history = new History(database, (count) => observer.dropped('runs', count));
    this.checkpoint = new Checkpoint(database);
  }

  /** Opens the folder, and returns what was open when the last exporter stopped. Throws `Failure`. */
  static async open(
    settings: StoreSettings,
    observer: StoreObserver,
  ): Promise<{ store: Store; work: Snapshot; baselines: Baseline[] }> {
    const folder = await DataFolder.open(settings.path);
    const database = await Database.open(folder);
    const store = new Store(folder, database, settings, observer);
    await store.outbox.load();
    const baselines = (await database.values(KEYS.baseline)).map(BASELINE.decode);
    return { store, work: await store.checkpoint.load(), baselines };
  }

  /** Identifies this exporter across restarts. */
  get owner(): string {
    return this.#folder.owner;
  }

  saveBaseline(key: string, baseline: Baseline | undefined): void {
    if (baseline) this.#database.put(KEYS.baseline + key, BASELINE.encode(baseline));
    else this.#database.delete(KEYS.baseline + key);
  }

  /** A small record of another part of the exporter. */
  note<T>(name: string): Promise<T | undefined> {
    return this.#database.get<T>(KEYS.note + name);
  }

  saveNote(name: string, value: unknown): void {
    this.#database.put(KEYS.note + name, value);
  }

  /**
   * Writes until `signal` aborts, then once more, and closes. `stage` hands over what has changed. It goes to disk
   * together with the spans that it gave rise to, so that a crash can never keep the one and lose the other.
   */
  async run(stage: (isLast: boolean) => void, signal: AbortSignal): Promise<void> {
    const maintain = async (): Promise<void> => {
      for (let expiredAt = 0; !signal.aborted; await pause(MEASURE_MILLIS, signal)) {
        const isExpiryDue = Date.now() - expiredAt >= Math.min(EXPIRE_MILLIS, this.#settings.retentionMillis);
        if (isExpiryDue) expiredAt = Date.now();
        if (this.writable) await this.#maintain(isExpiryDue, signal);
      }
    };
    const maintaining = maintain();
    while (!signal.aborted) {
      await pause(this.writable ? WRITE_MILLIS : RETRY_MILLIS, signal);
      await this.#write(() => stage(false));
    }
    await maintaining;
    await this.#write(() => stage(true));
    await this.#database.close();
  }

  async #write(stage: () => void): Promise<void> {
    try {
      if (!this.writable) await this.#recover();
      stage();
      this.outbox.stage();
      await this.#database.commit();
      if (!this.writable) this.#observer.recovered();
      this.writable = true;
    } catch (error) {
      this.writable = false;
      this.#report('write', error as Error);
    }
  }

  #report(operation: StoreOperation, error: Error): void {
    this.#observer.failed(operation, error.cause instanceof Error ? error.cause : error);
  }

  /** Whoever filled the disk, making room costs a share of our own data only once, until the disk has room again. */
  async #recover(): Promise<void> {
    await this.#folder.releaseReserve();
    await this.#database.reopen();
    if (!this.#hasShedForDisk && (await this.#folder.isDiskFull())) {
      this.#hasShedForDisk = true;
      if (await this.#shedHistory()) await this.#database.compact();
    }
    await this.#database.commit();
  }

  async #shedHistory(): Promise<boolean> {
    return (await this.history.shed('job', SHED_SHARE)) || this.history.shed('orchestration', SHED_SHARE);
  }

  /** A step that fails is reported, and does not stop the others. */
  async #maintain(isExpiryDue: boolean, signal: AbortSignal): Promise<void> {
    if (isExpiryDue) await this.#expire().catch((error: Error) => this.#report('expire', error));
    const hasReserve = await this.#folder.keepReserve().catch((error: Error) => this.#report('reserve', error));
    if (hasReserve === true) this.#hasShedForDisk = false;
    await this.#shrink(signal).catch((error: Error) => this.#report('shrink', error));
  }

  async #expire(): Promise<void> {
    const before = Date.now() - this.#settings.retentionMillis;
    await this.history.expire(before);
    await this.outbox.deleteDamaged(before);
  }

  async #shrink(signal: AbortSignal): Promise<void> {
    const { maxBytes } = this.#settings;
    this.bytes = await this.#folder.size();
    if (this.bytes <= maxBytes * HIGH_WATER) return;
    await this.outbox.deleteDamaged();
    // Compacting away what was delivered or has expired may be enough. After that, history matters less than spans
    // that nobody has seen yet. Open runs are never dropped.
    do {
      await this.#database.compact();
      this.bytes = await this.#folder.size();
    } while (
      this.bytes > maxBytes * LOW_WATER &&
      !signal.aborted &&
      ((await this.#shedHistory()) || (await this.outbox.shed(SHED_SHARE)))
    );
  }
}
