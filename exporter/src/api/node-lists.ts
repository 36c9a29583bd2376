/**
 * A fleet's rows are megabytes, of which a poll changes a few. A client that asks for it by RFC 3229 gets only the rows
 * that differ from the answer that it has.
 */
import type { Context } from 'hono';
import { LRUCache } from 'lru-cache';
import { Body } from './bodies.ts';
import type { ChangedRows, NodeRow } from './types.ts';

const CHANGED_ROWS: ChangedRows = 'changed-rows';
const KEPT_BYTES = 32 * 1024 * 1024;
const KEPT_MILLIS = 30_000;
const IM_USED = 226;

/** The rows of recent answers, by their ETag. */
const earlier = new LRUCache<string, string[]>({ maxSize: KEPT_BYTES, ttl: KEPT_MILLIS, ttlAutopurge: true });

/** An answer of `/api/v1/nodes`. */
export class NodeList extends Body {
  readonly #rows: string[];

  constructor(nodes: NodeRow[]) {
    const rows = nodes.map((row) => JSON.stringify(row));
    super(`{"nodes":[${rows.join()}]}`);
    this.#rows = rows;
  }

  override async revalidated(context: Context): Promise<Response> {
    if (context.req.header('A-IM') !== CHANGED_ROWS) return super.revalidated(context);
    const known = context.req.header('If-None-Match')?.replace(/^W\//, '') ?? '';
    const before = known === this.etag ? undefined : earlier.get(known);
    earlier.set(this.etag, this.#rows, { size: this.bytes.length });
    if (before?.length !== this.#rows.length) return super.revalidated(context);
    const changed = this.#rows.flatMap((row, index) => (row === before[index] ? [] : `"${index}":${row}`));
    if (changed.length > before.length / 2) return super.revalidated(context);
    const headers = { ETag: `W/${this.etag}`, IM: CHANGED_ROWS, 'Cache-Control': 'no-store' };
    return context.body(`{"nodes":{${changed.join()}}}`, IM_USED, { ...headers, 'Content-Type': 'application/json' });
  }
}
