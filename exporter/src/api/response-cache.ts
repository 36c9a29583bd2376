import type { Context } from 'hono';
import { LRUCache } from 'lru-cache';
import type { Body } from './bodies.ts';

const MAX_BYTES = 32 * 1024 * 1024;
const TTL_MILLIS = 60_000;

/** Keeps each URL's response body until the data changes, so that many clients polling one URL cost as much as one. */
export class ResponseCache {
  readonly #dataVersion: () => string;
  readonly #entries = new LRUCache<string, { version: string; body: Body }>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ body }, key) => body.size + key.length,
    ttl: TTL_MILLIS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  constructor(dataVersion: () => string) {
    this.#dataVersion = dataVersion;
  }

  /**
   * `build` is called if the cached body is missing or outdated, and is given the outdated one.
   * `query` is the validated query, which for one URL changes over time if it has a time such as `12h`.
   */
  async respond(
    context: Context,
    query: object,
    build: (previous: Body | undefined) => Promise<Body>,
  ): Promise<Response> {
    const { pathname, search } = new URL(context.req.url);
    const version = `${this.#dataVersion()} ${JSON.stringify(query)}`;
    let entry = this.#entries.get(pathname + search);
    if (entry?.version !== version) {
      entry = { version, body: await build(entry?.body) };
      this.#entries.set(pathname + search, entry);
    }
    return entry.body.sendIfChanged(context);
  }
}
