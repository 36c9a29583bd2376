/** Turns an answer into a response that is cheap to ask for again. */
import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip, gzipSync } from 'node:zlib';
import type { Context } from 'hono';

const COMPRESSED_FROM_BYTES = 64 * 1024;
const COMPRESSED_AT_ONCE_BYTES = 2 * 1024 * 1024;

/** Each chunk from zlib's thread waits its turn behind the bus, which takes longer than compressing a small body. */
const compress = (bytes: Buffer): Promise<Buffer<ArrayBuffer>> =>
  bytes.length < COMPRESSED_AT_ONCE_BYTES
    ? Promise.resolve(gzipSync(bytes, { level: 1 }))
    : promisify(gzip)(bytes, { level: 1, chunkSize: bytes.length >> 2 });

/** An ETag for these bytes. */
export const etagOf = (content: string | Buffer): string =>
  `"${createHash('sha1').update(content).digest('base64url')}"`;

/** A response's text, with what is worked out from it at most once, and only if a client needs it. */
export class Body {
  readonly #contentType: string;
  /** The writer goes once it has run, or a cached body would hold all that it was written from. */
  #content: (() => string) | Buffer<ArrayBuffer>;
  #etag: string | undefined;
  #compressed: Promise<Buffer<ArrayBuffer>> | undefined;

  constructor(write: () => string, contentType = 'application/json') {
    this.#content = write;
    this.#contentType = contentType;
  }

  get bytes(): Buffer<ArrayBuffer> {
    if (typeof this.#content === 'function') this.#content = Buffer.from(this.#content());
    return this.#content;
  }

  /** About how many bytes it has. */
  get size(): number {
    return this.bytes.length;
  }

  get etag(): string {
    return (this.#etag ??= etagOf(this.bytes));
  }

  /** Answers 304 to a client that has this body already. */
  async revalidated(context: Context): Promise<Response> {
    const { etag } = this;
    context.header('ETag', `W/${etag}`);
    context.header('Cache-Control', 'no-cache');
    return context.req.header('If-None-Match')?.includes(etag) ? context.body(null, 304) : this.sent(context);
  }

  async sent(context: Context): Promise<Response> {
    context.header('Content-Type', this.#contentType);
    context.header('Vary', 'Accept-Encoding');
    const takesGzip = /\bgzip\b(?!;\s*q=0(?:\.0*)?(?:,|$))/.test(context.req.header('Accept-Encoding') ?? '');
    if (!takesGzip || this.bytes.length < COMPRESSED_FROM_BYTES) return context.body(this.bytes);
    context.header('Content-Encoding', 'gzip');
    return context.body(await (this.#compressed ??= compress(this.bytes)));
  }
}
