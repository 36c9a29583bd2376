/**
 * A fleet's rows are megabytes, of which a poll changes a few. A client that asks for it by RFC 3229 gets only the rows
 * that differ from the response that it has.
 */
import type { Context } from 'hono';
import { LRUCache } from 'lru-cache';
import { mapInSteps } from '../lockstep.ts';
import { stepsInTurns } from '../turns.ts';
import { Body, etagOf, sendBytes } from './bodies.ts';
import type { ChangedRows } from '../contract/types.ts';

const CHANGED_ROWS: ChangedRows = 'changed-rows';
const MAX_CACHED_BYTES = 32 * 1024 * 1024;
const TTL_MILLIS = 30_000;
const IM_USED = 226;

/** The rows of recent responses, by their ETag. */
const recentRows = new LRUCache<string, string[]>({ maxSize: MAX_CACHED_BYTES, ttl: TTL_MILLIS, ttlAutopurge: true });

/** Compares what JSON can hold. Node's own `isDeepStrictEqual` takes longer than writing the JSON would. */
function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null || a === b) return a === b;
  if (Array.isArray(a))
    return a.length === (b as unknown[]).length && a.every((each, index) => isSame(each, (b as unknown[])[index]));
  for (const key in a) if (!isSame(a[key as keyof object], b[key as keyof object])) return false;
  for (const key in b) if (!(key in a)) return false;
  return true;
}

/** The rows that differ from those before, as the members of a JSON object by index. */
function changedRows(rows: string[], before: string[]): string[] {
  const changed: string[] = [];
  rows.forEach((row, index) => row !== before[index] && changed.push(`"${index}":${row}`));
  return changed;
}

// Made here and not in the constructor, where it would hold on to every earlier response.
const listWriter = (head: string, rows: string[]) => (): string => `${head}[${rows.join()}]}`;

/** A response body with a row for each node in `nodes`. Its other fields are always sent whole. */
export class NodesBody extends Body {
  /** The JSON up to the value of `nodes`. */
  readonly #head: string;
  readonly #nodes: object[];
  readonly #rows: string[];
  readonly #etag: string | undefined;

  /** Rows that are unchanged since `previous`, the last response to the same query, are not serialised or hashed again. */
  static async of({ nodes, ...others }: { nodes: object[] }, previous?: Body): Promise<NodesBody> {
    const head = JSON.stringify({ ...others, nodes: 0 }).slice(0, -'0}'.length);
    const before = previous instanceof NodesBody && previous.#nodes.length === nodes.length ? previous : undefined;
    const jsonOf = (index: number): string =>
      before && isSame(nodes[index], before.#nodes[index]) ? before.#rows[index]! : JSON.stringify(nodes[index]);
    return new NodesBody(head, nodes, await stepsInTurns(mapInSteps(nodes.keys(), jsonOf)), before);
  }

  private constructor(head: string, nodes: object[], rows: string[], before: NodesBody | undefined) {
    super(listWriter(head, rows));
    this.#head = head;
    this.#nodes = nodes;
    this.#rows = rows;
    const changed = before && changedRows(rows, before.#rows);
    const hasChanged = changed && (changed.length > 0 || head !== before.#head);
    this.#etag = hasChanged ? etagOf(before.etag + head + changed.join()) : before?.etag;
  }

  override get size(): number {
    return this.#rows.reduce((sum, row) => sum + row.length, this.#head.length);
  }

  override get etag(): string {
    return this.#etag ?? super.etag;
  }

  override async sendIfChanged(context: Context): Promise<Response> {
    if (context.req.header('A-IM') !== CHANGED_ROWS) return super.sendIfChanged(context);
    const known = context.req.header('If-None-Match')?.replace(/^W\//, '') ?? '';
    const before = known === this.etag ? undefined : recentRows.get(known);
    recentRows.set(this.etag, this.#rows, { size: this.size });
    if (before?.length !== this.#rows.length) return super.sendIfChanged(context);
    const changed = changedRows(this.#rows, before);
    if (changed.length > before.length / 2) return super.sendIfChanged(context);
    context.header('ETag', `W/${this.etag}`);
    context.header('IM', CHANGED_ROWS);
    context.header('Cache-Control', 'no-store');
    context.header('Content-Type', 'application/json');
    return sendBytes(context, Buffer.from(`${this.#head}{${changed.join()}}}`), IM_USED);
  }
}
