/** Turns an answer into a response that is cheap to ask for again. */
import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Context } from 'hono';

const COMPRESSED_FROM_BYTES = 64 * 1024;
const compress = promisify(gzip);

/** A response's bytes, with what is worked out from them at most once. */
export class Body {
  readonly bytes: Buffer<ArrayBuffer>;
  readonly #contentType: string;
  #etag: string | undefined;
  #compressed: Promise<Buffer<ArrayBuffer>> | undefined;

  constructor(text: string, contentType = 'application/json') {
    this.bytes = Buffer.from(text);
    this.#contentType = contentType;
  }

  get etag(): string {
    return (this.#etag ??= `"${createHash('sha1').update(this.bytes).digest('base64url')}"`);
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
    return context.body(await (this.#compressed ??= compress(this.bytes, { level: 1 })));
  }
}
