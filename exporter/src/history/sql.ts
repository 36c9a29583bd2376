/** Runs history's statements, with named parameters. */
import type { Database, Statement } from 'libsql';

/** libsql aborts the process if it is given a boolean. */
export type Parameters = Record<string, string | number | Uint8Array | null | undefined>;

/** libsql cuts text at a NUL. */
const storable = (text: string): string => text.replaceAll('\0', '\uFFFD');

/** A connection, with its prepared statements. */
export class Sql {
  readonly #database: Database;
  readonly #statements = new Map<string, Statement<[Parameters]>>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** Returns the rowid of the row that was inserted last. */
  run(sql: string, parameters: Parameters = {}): number {
    return Number(this.#execute(sql, parameters, 'run').lastInsertRowid);
  }

  /** The first row. A blob in it is a `Buffer`. */
  get<Row>(sql: string, parameters: Parameters = {}): Row | undefined {
    return this.#execute(sql, parameters, 'get') as Row | undefined;
  }

  /** Every row. A blob in them is an `ArrayBuffer`. */
  all<Row>(sql: string, parameters: Parameters = {}): Row[] {
    return this.#execute(sql, parameters, 'all') as Row[];
  }

  /** An expression for each row, in no order. Through JSON, a row costs a tenth of what it does in `all`. */
  collect<Value>(expression: string, from: string, parameters: Parameters = {}): Value[] {
    const { json } = this.get<{ json: string }>(
      `SELECT json_group_array(${expression}) AS json FROM ${from}`,
      parameters,
    )!;
    return JSON.parse(json) as Value[];
  }

  /** Inserts rows, or replaces them. Through JSON, a row costs a third of what it does in `run`. */
  replaceAll(table: string, rows: readonly (readonly (string | number | null | undefined)[])[]): void {
    if (rows.length === 0) return;
    const columns = rows[0]!.map((_value, at) => `value ->> ${at}`).join();
    // SQLite would decode half of a surrogate pair to bytes that libsql cannot read back.
    const clean = (text: string): string => storable(Buffer.from(text).toString());
    const json = JSON.stringify(
      rows.map((row) => row.map((value) => (typeof value === 'string' ? clean(value) : value))),
    );
    this.run(`REPLACE INTO ${table} SELECT ${columns} FROM json_each(:json)`, { json });
  }

  #execute<Method extends 'run' | 'get' | 'all'>(
    sql: string,
    parameters: Parameters,
    method: Method,
  ): ReturnType<Statement<[Parameters]>[Method]> {
    const bound: Parameters = {};
    for (const name in parameters) {
      const value = parameters[name];
      bound[name] = typeof value === 'string' ? storable(value) : (value ?? null);
    }
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.#database.prepare<[Parameters]>(sql)));
    try {
      return statement[method](bound) as ReturnType<Statement<[Parameters]>[Method]>;
    } catch (error) {
      // A statement that failed repeats its error until it is prepared again.
      this.#statements.delete(sql);
      throw error;
    }
  }
}
