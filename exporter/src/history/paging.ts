/** Pages. A cursor holds the sort key of the last row, so rows that are added later do not shift the next page. */
import { DEFAULT_LIMIT, MAX_LIMIT, type Paging, QueryError } from '../contract/queries.ts';

/** What rows are sorted by. */
export type SortKey = (string | number)[];

function decode(cursor: string): unknown[] {
  try {
    return [JSON.parse(Buffer.from(cursor, 'base64url').toString()) as unknown].flat();
  } catch {
    return [];
  }
}

/** Compares sort keys of the same shape, for an ascending order. */
export function compareKeys(a: SortKey, b: SortKey): number {
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return a[at]! < b[at]! ? -1 : 1;
  return 0;
}

/** One page of a question. */
export class Page<Key extends SortKey> {
  readonly limit: number;
  /** The key of the last row of the page before. */
  readonly after: Key | undefined;
  readonly #question: string;

  /** `question` names the order that its cursors belong to, as a message would. `example` has the types of a key. */
  constructor(question: string, example: Key, { limit = DEFAULT_LIMIT, cursor }: Paging) {
    if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
      throw new QueryError('invalid', `"limit" is ${limit}, and has to be a whole number from 1 to ${MAX_LIMIT}`);
    }
    this.limit = limit;
    this.#question = question;
    if (cursor === undefined) return;

    const [from, ...key] = decode(cursor);
    const fits = key.length === example.length && key.every((value, at) => typeof value === typeof example[at]);
    if (from !== question || !fits) {
      const isOther = typeof from === 'string' && from !== question && /^[\w .:-]{1,200}$/.test(from);
      const cause = isOther ? `belongs to ${from}` : 'is not valid';
      throw new QueryError('invalid', `"cursor" ${cause}: use the "next" of an answer to ${question}, or leave it out`);
    }
    this.after = key as Key;
  }

  /** Takes the page from the sorted rows after the cursor. One row more than the limit shows that there is a next page. */
  take<Row>(rows: readonly Row[], keyOf: (row: Row) => Key): { rows: Row[]; next: string | null } {
    const page = rows.slice(0, this.limit);
    if (rows.length <= this.limit) return { rows: page, next: null };
    const next = Buffer.from(JSON.stringify([this.#question, ...keyOf(page.at(-1)!)])).toString('base64url');
    return { rows: page, next };
  }

  /** Takes the page from all rows, in any order. */
  sortAndTake<Row>(all: readonly { key: Key; row: Row }[]): { rows: Row[]; next: string | null } {
    const { after } = this;
    const sorted = all.filter(({ key }) => !after || compareKeys(key, after) > 0);
    sorted.sort((a, b) => compareKeys(a.key, b.key));
    const { rows, next } = this.take(sorted, ({ key }) => key);
    return { rows: rows.map(({ row }) => row), next };
  }
}
