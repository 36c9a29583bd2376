/** Runs history's statements. */
import type { Database, Statement } from 'libsql';

/** libsql aborts the process if it is given a boolean. */
export type Value = string | number | Uint8Array | null;

/** By name, or for statements that run for every state run by position, which is quicker. */
export type Parameters = Record<string, Value | undefined> | readonly Value[];

/** libsql cuts text at a NUL. */
export const storable = (text: string): string => (text.includes('\0') ? text.replaceAll('\0', '\uFFFD') : text);

const bindable = (value: Value | undefined): Value => (typeof value === 'string' ? storable(value) : (value ?? null));

function bind(parameters: Parameters): Parameters {
  if (Array.isArray(parameters)) return parameters.map(bindable);
  const bound: Record<string, Value> = {};
  const named = parameters as typeof bound;
  for (const name in named) bound[name] = bindable(named[name]);
  return bound;
}

const MAX_ROWS_AT_ONCE = 24;

/** Inserts of several rows into a table. A call into libsql costs as much as a row, and so do six values. */
export class Insert {
  readonly own: number;
  /** The statement for each number of rows. */
  readonly statements: string[];

  /** `into` is the statement up to its table. The `shared` columns have the same values in all rows. */
  constructor(into: string, shared: readonly string[], own: readonly string[]) {
    this.own = own.length;
    const row = (index: number): string => {
      const ownStart = shared.length + index * own.length;
      return `(${[...shared.keys(), ...own.map((_, at) => ownStart + at)].map((at) => `?${at + 1}`).join()})`;
    };
    const rows = Array.from({ length: MAX_ROWS_AT_ONCE }, (_, index) => row(index));
    const start = `${into} (${[...shared, ...own].join()}) VALUES `;
    this.statements = ['', ...rows.map((_, last) => start + rows.slice(0, last + 1).join())];
  }
}

/** A connection, with its prepared statements. */
export class Sql {
  readonly #database: Database;
  readonly #statements = new Map<string, Statement<[Parameters]>>();

  constructor(database: Database) {
    this.#database = database;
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

  #execute<Method extends 'run' | 'get' | 'all'>(
    sql: string,
    bound: Parameters,
    method: Method,
  ): ReturnType<Statement<[Parameters]>[Method]> {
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
