/** LevelDB, with JSON values. Changes gather in memory and go to disk in one atomic batch, off the main thread. */
import { mkdir } from 'node:fs/promises';
import { ClassicLevel } from 'classic-level';
import { Failure } from '../failure.ts';
import { type DataFolder, unusable } from './folder.ts';

/** Sorts after every character that follows a prefix in a key. */
const LAST = '\u{10ffff}';
const READ_AHEAD = 200;

/** A number as a part of a key, so that keys sort by it. */
export const sortable = (value: number): string => String(Math.floor(value)).padStart(15, '0');

const codeOf = (error: unknown): unknown => (error as { code?: unknown }).code;

/** Whether a read failed because the record itself is damaged, so that no retry can succeed. */
export const isDamaged = (error: unknown): boolean =>
  error instanceof SyntaxError || codeOf(error) === 'LEVEL_CORRUPTION';

/** Whether a read failed only because the database is being reopened. */
export const isClosed = (error: unknown): boolean => codeOf(error) === 'LEVEL_DATABASE_NOT_OPEN';

/** The embedded database. */
export class Database {
  readonly #level: ClassicLevel<string, string>;
  /** A key with no text is to be deleted. */
  #pending = new Map<string, string | undefined>();
  #writing = new Map<string, string | undefined>();
  #pendingBytes = 0;

  private constructor(level: ClassicLevel<string, string>) {
    this.#level = level;
  }

  /** Opens the database and takes its lock. Throws `Failure`. */
  static async open(folder: DataFolder): Promise<Database> {
    const { databasePath, path } = folder;
    await mkdir(databasePath, { recursive: true, mode: 0o700 }).catch((error) => Promise.reject(unusable(path, error)));
    const level = new ClassicLevel<string, string>(databasePath, { cacheSize: 2 * 1024 * 1024, maxOpenFiles: 100 });
    const attempt = (): Promise<(Error & { code?: string }) | undefined> =>
      level.open().then(
        () => undefined,
        (error: Error) => (error.cause as Error | undefined) ?? error,
      );
    let openError = await attempt();
    if (openError && /no space left/i.test(openError.message)) openError = await folder.releaseReserve().then(attempt);
    if (openError?.code === 'LEVEL_LOCKED') {
      throw new Failure(`another exporter is using ${path}`, 'Stop it, or give this one its own --data-dir.');
    }
    if (openError && /^Corruption/.test(openError.message)) {
      throw new Failure(
        `the database in ${path} is damaged: ${openError.message}`,
        'Move the folder away to start anew.',
      );
    }
    if (openError) throw unusable(path, openError);
    return new Database(level);
  }

  /** About how much waits in memory to be written. */
  get pendingBytes(): number {
    return this.#pendingBytes;
  }

  put(key: string, value: unknown): void {
    this.#set(key, JSON.stringify(value));
  }

  delete(key: string): void {
    this.#set(key, undefined);
  }

  /** The value of a key, whether or not it has reached the disk. */
  async get<T>(key: string): Promise<T | undefined> {
    const text = await this.text(key);
    return text === undefined ? undefined : (JSON.parse(text) as T);
  }

  /** As `get`, but unparsed. */
  async text(key: string): Promise<string | undefined> {
    const unwritten = [this.#pending, this.#writing].find((changes) => changes.has(key));
    return unwritten ? unwritten.get(key) : this.#level.get(key);
  }

  /** The keys and values on disk under a prefix, in order. */
  async *entries<T>(prefix: string, reverse = false): AsyncGenerator<[string, T]> {
    const iterator = this.#level.iterator({ gte: prefix, lt: prefix + LAST, reverse });
    try {
      for (let read; (read = await iterator.nextv(READ_AHEAD)).length > 0;) {
        for (const [key, text] of read) yield [key, JSON.parse(text) as T];
      }
    } finally {
      await iterator.close();
    }
  }

  /** All the values on disk under a prefix. */
  async values<T>(prefix: string): Promise<T[]> {
    const values: T[] = [];
    for await (const [, value] of this.entries<T>(prefix)) values.push(value);
    return values;
  }

  /** The keys on disk under a prefix, in order. With `below`, only those whose remainder sorts before it. */
  keys(prefix: string, below = LAST): Promise<string[]> {
    return this.#level.keys({ gte: prefix, lt: prefix + below }).all();
  }

  /** Writes all changes so far, or none. If it fails they are kept for the next time. One may run at a time. */
  async commit(): Promise<void> {
    if (this.#pending.size === 0) return;
    const changes = (this.#writing = this.#pending);
    this.#pending = new Map();
    this.#pendingBytes = 0;
    try {
      // A chained batch would keep its native copy of all this until V8, which cannot see its size, next collects.
      await this.#level.batch(
        Array.from(changes, ([key, value]) =>
          value === undefined ? { type: 'del', key } : { type: 'put', key, value },
        ),
      );
    } catch (error) {
      for (const [key, text] of changes) if (!this.#pending.has(key)) this.#set(key, text);
      throw error;
    } finally {
      this.#writing = new Map();
    }
  }

  /** Deletes keys at once, ahead of the pending changes, for which a full disk may have no space. */
  async erase(keys: readonly string[]): Promise<void> {
    for (const key of keys) if (this.#pending.has(key) || this.#writing.has(key)) this.delete(key);
    await this.#level.batch(keys.map((key) => ({ type: 'del', key })));
  }

  /** Frees the disk space of deleted records. */
  compact(): Promise<void> {
    return this.#level.compactRange('', LAST);
  }

  /** After one failed write LevelDB refuses every other, until it is opened again. */
  async reopen(): Promise<void> {
    await this.#level.close();
    await this.#level.open();
  }

  close(): Promise<void> {
    return this.#level.close();
  }

  #set(key: string, text: string | undefined): void {
    this.#pendingBytes += (text?.length ?? 0) - (this.#pending.get(key)?.length ?? 0);
    this.#pending.set(key, text);
  }
}
