/** A connection to SQLite, for history and the store. What libsql does differently from other drivers is handled here. */
import { pathToFileURL } from 'node:url';
import Libsql, { type Statement } from 'libsql';

/** Somebody's `sqlite3` may hold a lock for a moment. */
const BUSY_MILLIS = 1000;

/** Whether an error is the fault of the disk or the file, and not of what was being written. */
export const isStorageError = (error: unknown): boolean =>
  /^SQLITE_(?:FULL|IOERR|BUSY|LOCKED|NOMEM|READONLY|CANTOPEN|CORRUPT|NOTADB|PROTOCOL|PERM)/.test(
    String((error as { code?: unknown }).code),
  );

/** Whether a read failed because the record itself is damaged, so that no retry can succeed. */
export const isDamaged = (error: unknown): boolean =>
  error instanceof SyntaxError ||
  /^(?:Z_DATA_ERROR|Z_BUF_ERROR|Z_NEED_DICT|SQLITE_CORRUPT)/.test(String((error as { code?: unknown }).code));

/** The bytes of a blob in a row. */
export const bytesOf = (blob: ArrayBuffer | Uint8Array): Buffer =>
  blob instanceof Uint8Array ? Buffer.from(blob.buffer, blob.byteOffset, blob.length) : Buffer.from(blob);

/** libsql aborts the process if it is given a boolean. */
export type Value = string | number | Uint8Array | null;

/** By name, or for statements that run for every state run by position, which is quicker. */
export type Parameters = Record<string, Value | undefined> | readonly Value[];

/** libsql cuts text at a NUL. */
export const storable = (text: string): string => (text.includes('\0') ? text.replaceAll('\0', '\uFFFD') : text);

/** A jid or a trace id in half the room: hex digits as bytes, and anything else as it is. */
export const packId = (id: string): Value => (/^(?:[\da-f]{2})+$/.test(id) ? Buffer.from(id, 'hex') : id);

const bindable = (value: Value | undefined): Value => (typeof value === 'string' ? storable(value) : (value ?? null));

function bind(parameters: Parameters): Parameters {
  if (Array.isArray(parameters)) return parameters.map(bindable);
  const bound: Record<string, Value> = {};
  const named = parameters as typeof bound;
  for (const name in named) bound[name] = bindable(named[name]);
  return bound;
}

const MAX_ROWS_AT_ONCE = 24;
/** The length of all keys together. */
const MAX_REMEMBERED_CHARS = 2_000_000;

/**
 * Inserts of several rows into a table. A call into libsql costs as much as a row, and so do six values. Write `OR FAIL`:
 * a statement that may be undone alone copies each page that it changes, and after a failure the caller undoes more anyway.
 */
export class Insert {
  readonly own: number;
  /** The statement for each number of rows. */
  readonly statements: string[];

  /** `into` is the statement up to its table. The `shared` columns have the same values in all rows. */
  constructor(into: string, shared: readonly string[], own: readonly string[], onConflict = '') {
    this.own = own.length;
    const row = (index: number): string => {
      const ownStart = shared.length + index * own.length;
      return `(${[...shared.keys(), ...own.map((_, at) => ownStart + at)].map((at) => `?${at + 1}`).join()})`;
    };
    const rows = Array.from({ length: MAX_ROWS_AT_ONCE }, (_, index) => row(index));
    const start = `${into} (${[...shared, ...own].join()}) VALUES `;
    this.statements = ['', ...rows.map((_, last) => `${start}${rows.slice(0, last + 1).join()} ${onConflict}`)];
  }
}

/** An open database. libsql closes the file only once its statements are collected, or their thread ends. */
export class Sql {
  readonly driver: Libsql.Database;
  readonly #statements = new Map<string, Statement<[Parameters]>>();

  readonly #remembered = new Map<string, unknown>();
  #rememberedChars = 0;
  /** How many transactions and savepoints are open. */
  #depth = 0;
  /** The rows that `add` has not inserted yet. */
  #added: { insert: Insert; rows: Value[] } | undefined;

  private constructor(name: string) {
    this.driver = new Libsql(name);
    this.driver.exec(`PRAGMA busy_timeout = ${BUSY_MILLIS}`);
  }

  /** `rwc` creates the file if it is missing. */
  static open(file: string, mode: 'ro' | 'rwc'): Sql {
    return new Sql(`${pathToFileURL(file).href}?mode=${mode}`);
  }

  static inMemory(): Sql {
    return new Sql(':memory:');
  }

  exec(sql: string): void {
    if (sql.startsWith('ROLLBACK')) this.#undone();
    this.#insertAdded();
    this.driver.exec(sql);
  }

  /** Returns the rowid of the row that was inserted last. */
  run(sql: string, parameters: Parameters = {}): number {
    return Number(this.#execute(sql, bind(parameters), 'run').lastInsertRowid);
  }

  /** The first row. A blob in it is a `Buffer`. */
  get<Row>(sql: string, parameters: Parameters = {}): Row | undefined {
    return this.#execute(sql, bind(parameters), 'get') as Row | undefined;
  }

  /** Every row. A blob in them is an `ArrayBuffer`. */
  all<Row>(sql: string, parameters: Parameters = {}): Row[] {
    return this.#execute(sql, bind(parameters), 'all') as Row[];
  }

  /** An expression for each row, in no order. Through JSON, a row costs a tenth of what it does in `all`. */
  collect<Item>(expression: string, from: string, parameters: Parameters = {}): Item[] {
    const { json } = this.get<{ json: string }>(
      `SELECT json_group_array(${expression}) AS json FROM ${from}`,
      parameters,
    )!;
    return JSON.parse(json) as Item[];
  }

  /** `rows` has the values of the rows' own columns, row after row. Its text has to be `storable`. */
  insert({ own, statements }: Insert, shared: readonly Value[], rows: readonly Value[]): void {
    for (let start = 0; start < rows.length; start += own * MAX_ROWS_AT_ONCE) {
      const some = rows.slice(start, start + own * MAX_ROWS_AT_ONCE);
      this.#execute(statements[some.length / own]!, shared.concat(some), 'run');
    }
  }

  /** Inserts a row. In a transaction it waits for the next other statement, and rows in a row thus share one call. */
  add(insert: Insert, row: readonly Value[]): void {
    if (this.#added?.insert !== insert) this.#insertAdded();
    const { rows } = (this.#added ??= { insert, rows: [] });
    for (let at = 0; at < row.length; at++) rows.push(bindable(row[at]));
    if (this.#depth === 0 || rows.length === MAX_ROWS_AT_ONCE * insert.own) this.#insertAdded();
  }

  /** The first column of the first row. */
  value<T>(sql: string, parameters?: Parameters): T | undefined {
    const row = this.get<Record<string, T | null>>(sql, parameters);
    for (const name in row) return row[name] ?? undefined;
    return undefined;
  }

  /** The first column of each row. */
  column<T>(sql: string, parameters?: Parameters): T[] {
    return this.all<Record<string, T>>(sql, parameters).map((row) => Object.values(row)[0]!);
  }

  /**
   * For the writer: what `find` gave the last time, such as the id of a row that many others refer to. It is forgotten at
   * a rollback, and whoever deletes such a row has to call `forget`.
   */
  remember<T>(key: string, find: () => T): T {
    let found = this.#remembered.get(key) as T | undefined;
    if (found !== undefined) return found;
    found = find();
    if ((this.#rememberedChars += key.length) > MAX_REMEMBERED_CHARS) this.forget();
    this.#remembered.set(key, found);
    return found;
  }

  /** As `remember`, for a row that is kept until a time. Its key is not joined to the others, which would copy it. */
  rememberIn<T>(group: string, until: number, key: string, find: () => T): T {
    const byTime = this.remember(group, () => new Map<number, Map<string, T>>());
    const known = byTime.get(until) ?? byTime.set(until, new Map()).get(until)!;
    let found = known.get(key);
    if (found !== undefined) return found;
    known.set(key, (found = find()));
    if ((this.#rememberedChars += key.length) > MAX_REMEMBERED_CHARS) this.forget();
    return found;
  }

  forget(): void {
    this.#remembered.clear();
    this.#rememberedChars = 0;
  }

  /** Writes all of `work`, or nothing. */
  write<T>(work: () => T): T {
    return this.#between('BEGIN IMMEDIATE', work, 'COMMIT', 'ROLLBACK');
  }

  /** Lets `work` see the database as it is at one moment. */
  read<T>(work: () => T): T {
    return this.#between('BEGIN', work, 'COMMIT', 'ROLLBACK');
  }

  /** Inside `write`: if `work` throws, only its own changes are undone. */
  savepoint<T>(work: () => T): T {
    return this.#between('SAVEPOINT part', work, 'RELEASE part', 'ROLLBACK TO part; RELEASE part');
  }

  /** Inside `write`: whether this error ends the whole transaction, so that it has to be tried again. */
  isDiskFault(error: unknown): boolean {
    return isStorageError(error) || !this.driver.inTransaction;
  }

  /** Runs `work`, which then gives up at once where it would wait for another connection. */
  withoutWaiting<T>(work: () => T): T {
    this.exec('PRAGMA busy_timeout = 0');
    try {
      return work();
    } finally {
      this.exec(`PRAGMA busy_timeout = ${BUSY_MILLIS}`);
    }
  }

  #between<T>(begin: string, work: () => T, commit: string, rollback: string): T {
    this.exec(begin);
    this.#depth++;
    try {
      const result = work();
      this.exec(commit);
      return result;
    } catch (error) {
      // On a full disk, SQLite has rolled back by itself.
      if (this.driver.inTransaction) this.exec(rollback);
      else this.#undone();
      throw error;
    } finally {
      this.#depth--;
    }
  }

  #undone(): void {
    this.#added = undefined;
    this.forget();
  }

  #insertAdded(): void {
    const added = this.#added;
    this.#added = undefined;
    if (added) this.insert(added.insert, [], added.rows);
  }

  #execute<Method extends 'run' | 'get' | 'all'>(
    sql: string,
    bound: Parameters,
    method: Method,
  ): ReturnType<Statement<[Parameters]>[Method]> {
    if (this.#added) this.#insertAdded();
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.driver.prepare<[Parameters]>(sql)));
    try {
      return statement[method](bound) as ReturnType<Statement<[Parameters]>[Method]>;
    } catch (error) {
      // A statement that failed repeats its error until it is prepared again.
      this.#statements.delete(sql);
      this.forget();
      throw error;
    }
  }
}
