import type { Context } from 'hono';
import { LRUCache } from 'lru-cache';
import { entryOf } from '../contract/lists.ts';
import type { Body } from './bodies.ts';

const MAX_BYTES = 32 * 1024 * 1024;
const TTL_MILLIS = 60_000;

/** Keeps each URL's response body until the data changes, so that many clients polling one URL cost as much as one. */
export class ResponseCache {
  readonly #dataVersion: () => Promise<string>;
  readonly #entries = new LRUCache<string, { version: string; body: Body }>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ body }, key) => body.size + key.length,
    ttl: TTL_MILLIS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  /** The bodies that are being built, by their URL and version. */
  readonly #building = new Map<string, Promise<Body>>();

  constructor(dataVersion: () => Promise<string>) {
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
    const version = `${await this.#dataVersion()} ${JSON.stringify(query)}`;
    const url = pathname + search;
    let entry = this.#entries.get(url);
    if (entry?.version !== version) {
      const [key, previous] = [`${url} ${version}`, entry?.body];
      const building = entryOf(this.#building, key, () => build(previous).finally(() => this.#building.delete(key)));
      this.#entries.set(url, (entry = { version, body: await building }));
    }
    return entry.body.sendIfChanged(context);
  }
}
