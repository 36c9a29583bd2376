/** Response bodies, with an ETag and gzip. */
import { createHash } from 'node:crypto';
import { createGzip, gzipSync } from 'node:zlib';
import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { type Bytes, joined, Pieces, piecesOf } from '../pieces.ts';
import { CHUNK_BYTES, type ServerEnv } from './clients.ts';

const MIN_GZIP_BYTES = 64 * 1024;
const MAX_SYNC_GZIP_BYTES = 2 * 1024 * 1024;
const GZIP_STRETCH_BYTES = 4 * 1024 * 1024;

/** Each chunk from zlib's thread queues behind Salt's events, which takes longer than compressing a small body. */
async function compress(bytes: Bytes): Promise<Bytes> {
  if (bytes.length < MAX_SYNC_GZIP_BYTES) return gzipSync(joined(bytes), { level: 1 });
  const gzip = createGzip({ level: 1, chunkSize: GZIP_STRETCH_BYTES / 4 });
  const [pieces, stretch] = [piecesOf(bytes), Buffer.allocUnsafe(GZIP_STRETCH_BYTES)];
  const write = async (): Promise<void> => {
    for (let at = 0; at < pieces.length; at += stretch.length)
      await new Promise((resolve) => gzip.write(pieces.copyTo(stretch, at), resolve));
    gzip.end();
  };
  const [chunks] = await Promise.all([gzip.toArray(), write()]);
  return new Pieces(chunks as Buffer[]);
}

/** Whether the client takes gzip. */
export const acceptsGzip = (context: Context): boolean =>
  /\bgzip\b(?!;\s*q=0(?:\.0*)?(?:,|$))/.test(context.req.header('Accept-Encoding') ?? '');

/** An ETag for these bytes. */
export const etagOf = (content: string | Buffer): string =>
  `"${createHash('sha1').update(content).digest('base64url')}"`;

/** Responds with these bytes. Large ones count towards what slow clients may hold. */
export function sendBytes(context: Context, bytes: Bytes, status: ContentfulStatusCode = 200): Response {
  const { env } = context as Context<ServerEnv>;
  if (!env || bytes.length <= CHUNK_BYTES) return context.body(joined(bytes), status);
  context.header('Content-Length', String(bytes.length));
  return context.body(env.clients.stream(env.outgoing, bytes), status);
}

/** A response body. Its bytes, ETag and gzip are each computed at most once, and only if a client needs them. */
export class Body {
  readonly #contentType: string;
  /** The function is dropped once it has run, or a cached body would keep its source data in memory. */
  #content: (() => string) | Bytes;
  #etag: string | undefined;
  #compressed: Promise<Bytes> | undefined;

  constructor(content: (() => string) | Bytes, contentType = 'application/json') {
    this.#content = content;
    this.#contentType = contentType;
  }

  get bytes(): Bytes {
    if (typeof this.#content === 'function') this.#content = Buffer.from(this.#content());
    return this.#content;
  }

  /** About how many bytes it has. */
  get size(): number {
    return this.bytes.length;
  }

  get etag(): string {
    return (this.#etag ??= etagOf(joined(this.bytes)));
  }

  /** Responds with 304 to a client that has this body already. */
  async sendIfChanged(context: Context): Promise<Response> {
    const { etag } = this;
    context.header('ETag', `W/${etag}`);
    context.header('Cache-Control', 'no-cache');
    return context.req.header('If-None-Match')?.includes(etag) ? context.body(null, 304) : this.send(context);
  }

  async send(context: Context): Promise<Response> {
    context.header('Content-Type', this.#contentType);
    context.header('Vary', 'Accept-Encoding');
    if (!acceptsGzip(context) || this.bytes.length < MIN_GZIP_BYTES) return sendBytes(context, this.bytes);
    context.header('Content-Encoding', 'gzip');
    return sendBytes(context, await (this.#compressed ??= compress(this.bytes)));
  }
}

/** A JSON body. */
export const jsonBody = <T extends object>(value: T): Body => new Body(() => JSON.stringify(value));
