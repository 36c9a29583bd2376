/** Everything that survives a restart. It stays within `--max-disk`, and a failing or slow disk blocks nothing else. */
import type { Baseline } from '../baselines/baselines.ts';
import type { Snapshot } from '../runs/state/correlation-state.ts';
import type { Micros } from '../salt/clock.ts';
import { pause } from '../sources/retry.ts';
import { Wakeup } from '../wakeup.ts';
import { OPEN_IN_FORMAT_1, type Written } from './batch.ts';
import { Checkpoint } from './checkpoint.ts';
import { Database } from './database.ts';
import { DataFolder } from './folder.ts';
import { FORMAT_VERSION, openFailure, writeFormat } from './format.ts';
import { Gaps, type SavedGaps } from './gaps.ts';
import { BASELINE } from './records/baseline.ts';
import { History } from './history.ts';
import { Maintenance, type StoreSettings } from './maintenance.ts';
import { migrate, rewriteIfRoom } from './migrate.ts';
import type { StoreObserver } from './observer.ts';
import { Outboxes } from './outboxes.ts';
import { type IsInHistory, PastRuns } from './past-runs.ts';
import { HISTORY_READERS } from './question-queue.ts';
import { ReaderPool, Thread } from './threads.ts';
import type { Reader } from './worker/reader.ts';
import type { Loaded, Writer } from './worker/writer.ts';

/** What was read a second ago has to be on disk, also when a burst of events delays the timer. */
const WRITE_MILLIS = 400;
const RETRY_MILLIS = 2000;
const MAINTAIN_MILLIS = 1000;
/** Runs have readers of their own, so that a slow question about history never holds up the panel. */
const RUN_READERS = 2;
const IDLE_MILLIS = 60_000;
const GAPS = 'history-gaps';

/** The store, and what was there when the last exporter stopped. */
export interface OpenedStore {
  store: Store;
  work: Snapshot;
  baselines: Baseline[];
  /** How far each master has been read. */
  positions: Record<string, Micros>;
}

/** What can hold a write back. */
export interface WriteWaits {
  /** When all is written and sent: until something happens. */
  whileIdle?(): Promise<void>;
  /** Until the changes can be handed over without a long pause. */
  beforeStage?(): Promise<void>;
}

/** The data folder, opened. */
export class Store {
  readonly outboxes: Outboxes;
  readonly runs: PastRuns;
  readonly history: History;
  readonly checkpoint: Checkpoint;
  /** Identifies this exporter across restarts, and after a backup is restored. */
  readonly owner: string;
  readonly #writer: Thread<Writer>;
  readonly #readers: ReaderPool<Reader>[];
  readonly #database: Database;
  readonly #maintenance: Maintenance;
  readonly #observer: StoreObserver;
  readonly #notes: Map<string, string>;
  readonly #parked = new Wakeup();
  #hasWritten = false;

  private constructor(
    folder: DataFolder,
    writer: Thread<Writer>,
    loaded: Loaded,
    settings: StoreSettings,
    observer: StoreObserver,
  ) {
    const database = new Database(writer);
    database.backlog = loaded.backlog;
    this.#writer = writer;
    this.#readers = [new ReaderPool(folder.path, RUN_READERS), new ReaderPool(folder.path, HISTORY_READERS)];
    this.#database = database;
    this.#observer = observer;
    this.#notes = new Map(loaded.records.saved_values);
    this.outboxes = new Outboxes(database, loaded.queued, observer);
    const gaps = new Gaps(this.note<SavedGaps>(GAPS), {
      overflowed: () => observer.overflowed(database.isStalled),
      lost: (count) => observer.dropped('returns and runs', count, 'not_backfilled'),
    });
    this.history = new History(database, this.#readers[1]!, gaps);
    this.history.completeAfter = loaded.removedUntil;
    const openInFormat1 = new Set(this.note<string[]>(OPEN_IN_FORMAT_1));
    const isInHistory: IsInHistory = (run, end) => end > this.history.completeAfter && !openInFormat1.has(run);
    this.runs = new PastRuns(database, this.#readers[0]!, gaps, isInHistory);
    this.checkpoint = new Checkpoint(database, (end) => end > this.history.completeAfter);
    this.#maintenance = new Maintenance(settings, {
      folder,
      writer,
      outbox: this.outboxes,
      failed: (...failure) => observer.failed(...failure),
      deleted: ({ runs, jobs, stateRuns, removedUntil }, why) => {
        this.history.completeAfter = Math.max(this.history.completeAfter, removedUntil);
        gaps.forget(removedUntil / 1000);
        this.#changed();
        if (why !== 'expired' && runs > 0) observer.dropped('runs', runs, why);
        if (why !== 'expired' && jobs > 0) observer.dropped('jobs', jobs, why);
        if (why !== 'expired' && stateRuns > 0) observer.dropped('state runs', stateRuns, why);
      },
    });
    const owner = this.note<string>('owner');
    this.owner = owner ?? folder.format.owner;
    if (owner === undefined) this.saveNote('owner', this.owner);
  }

  /** Opens the folder, after migrating it if it is of an older format. Throws `Failure`. */
  static async open(settings: StoreSettings, observer: StoreObserver, stopping?: AbortSignal): Promise<OpenedStore> {
    const folder = await DataFolder.open(settings.path);
    await folder.protect().catch((error: Error) => observer.failed('protect', error));
    if (folder.format.format === 1) await migrate(folder.path, observer, stopping);
    else if (folder.format.format < FORMAT_VERSION) observer.migrating(folder.path, folder.format.format);
    await folder.deleteLevelDb();
    const writer = new Thread<Writer>({ role: 'writer', path: folder.path });
    // SQLite needs a little space even to open a database.
    if (await folder.isDiskFull()) await folder.releaseReserve();
    const load = async (): Promise<Loaded> => {
      // The writer upgrades an older database as it opens it. From then on an older Saltscope refuses it.
      const loaded = await writer.call('load');
      if (folder.format.format < FORMAT_VERSION) await writeFormat(folder.path, folder.format.owner);
      return loaded;
    };
    const loaded = await load().catch(async (error: Error) => {
      await writer.end();
      throw openFailure(folder.path, error);
    });
    if (loaded.needsRewrite)
      await rewriteIfRoom(folder, writer, observer).catch((error: Error) => observer.failed('rewrite', error));
    const store = new Store(folder, writer, loaded, settings, observer);
    const { baselines, source_positions: positions } = loaded.records;
    const work = store.checkpoint.load(loaded.records);
    // Without their states, the open jobs still have their verdicts and counts.
    await store.checkpoint
      .loadStates((returns) => writer.call('nodeStates', returns))
      .catch((error: Error) => observer.failed('read', error));
    return {
      store,
      work,
      baselines: baselines.map(([, text]) => BASELINE.decode(JSON.parse(text))),
      positions: Object.fromEntries(positions.map(([master, text]) => [master, JSON.parse(text) as Micros])),
    };
  }

  /** The size of the folder when it was last measured. */
  get bytes(): number {
    return this.#maintenance.bytes;
  }

  /** Whether the last write succeeded. */
  get writable(): boolean {
    return !this.#database.isFailing;
  }

  /** Whether the writer works, and has so much to do that jobs should wait for it before they close. */
  get isBusy(): boolean {
    return !this.#database.isStalled && (this.#database.isHalfFull || this.outboxes.isBusy);
  }

  /** Whether the writer works, and has room for more than the bus brings. */
  get isKeepingUp(): boolean {
    return !this.#database.isStalled && !this.isBusy;
  }

  /** Resolves once all changes so far are on disk, or `signal` aborts. */
  async written(signal: AbortSignal): Promise<void> {
    const done = new Wakeup();
    let isWritten = false;
    this.#database.whenWritten(() => ((isWritten = true), done.wake()));
    while (!isWritten && !signal.aborted) await done.sleep(IDLE_MILLIS, signal);
  }

  saveBaseline(key: string, baseline: Baseline | undefined): void {
    if (baseline) this.#database.put('baselines', key, BASELINE.encode(baseline));
    else this.#database.delete('baselines', key);
  }

  savePosition(master: string, position: Micros | undefined): void {
    if (position === undefined) this.#database.delete('source_positions', master);
    else this.#database.put('source_positions', master, position);
  }

  /** A record of another part of the exporter, as the last exporter saved it. It can be read until `run` is called. */
  note<T>(name: string): T | undefined {
    const text = this.#notes.get(name);
    return text === undefined ? undefined : (JSON.parse(text) as T);
  }

  saveNote(name: string, value: unknown): void {
    this.#database.put('saved_values', name, value);
  }

  /**
   * Writes until `signal` aborts, then once more, and closes. `stage` hands over what has changed. It goes to disk
   * together with the spans and the history that it gave rise to, so that a crash can never keep only some of them.
   */
  async run(stage: (isLast: boolean) => void, signal: AbortSignal, waits: WriteWaits = {}): Promise<void> {
    this.#notes.clear();
    const maintaining = Promise.all([this.#maintain(signal), this.#catchUp(signal)]);
    for (let startedAt = performance.now(); !signal.aborted;) {
      await pause(this.writable ? Math.max(0, startedAt + WRITE_MILLIS - performance.now()) : RETRY_MILLIS, signal);
      startedAt = performance.now();
      await this.#write(() => stage(false), signal, waits);
      if (this.writable && !this.#database.hasChanges && this.outboxes.isEmpty) await waits.whileIdle?.();
    }
    await maintaining;
    await this.#write(() => stage(true), signal);
    await Promise.all(this.#readers.map((readers) => readers.close()));
    await this.#writer.end();
  }

  async #maintain(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(MAINTAIN_MILLIS, signal)) {
      if (!this.writable || !(this.#hasWritten || this.#maintenance.isExpiryDue)) continue;
      this.#hasWritten = false;
      await this.#maintenance.run(signal);
    }
  }

  /** Empties the backlog. A stop does not wait for that: the next start goes on. */
  async #catchUp(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (this.#database.backlog.pieces === 0 || !this.writable) {
        await this.#parked.sleep(IDLE_MILLIS, signal);
        continue;
      }
      try {
        for (const { jid, error } of await this.#database.catchUp()) this.#observer.rejected(jid, error);
        this.#hasWritten = true;
        this.#changed();
      } catch (error) {
        this.#failed(error as Error);
      }
    }
  }

  #changed(): void {
    this.runs.version++;
    this.history.version++;
  }

  #failed(error: Error): void {
    this.#database.isFailing = true;
    this.#observer.failed('write', error);
  }

  async #write(stage: () => void, signal: AbortSignal, waits: WriteWaits = {}): Promise<void> {
    const report = (written: Written | undefined): void => {
      for (const { jid, error } of written?.rejected ?? []) this.#observer.rejected(jid, error);
      for (const run of written?.updated ?? []) this.runs.onUpdated?.(run);
      if (written) this.outboxes.measured(written.queuedBytes);
    };
    const wasFailing = !this.writable;
    try {
      if (wasFailing) {
        await this.#maintenance.makeRoom(signal);
        report(await this.#database.retry());
      }
      await waits.beforeStage?.();
      stage();
      const sending = this.outboxes.traces.whileSending(signal);
      this.outboxes.stage();
      const gaps = this.history.gaps.takeChanged();
      if (gaps) this.saveNote(GAPS, gaps);
      const hasChanges = this.#database.hasChanges || wasFailing;
      report(await this.#database.commit(sending));
      // Only now, or maintenance could measure the folder before the write, and then not for a minute.
      this.#hasWritten ||= hasChanges;
      if (wasFailing) {
        this.#database.isFailing = false;
        this.#observer.recovered();
      }
      if (this.#database.backlog.pieces > 0) this.#parked.wake();
    } catch (error) {
      this.#failed(error as Error);
    }
  }
}
