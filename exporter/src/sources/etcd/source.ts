import type { Micros } from '../../salt/clock.ts';
import { HttpServer } from '../http.ts';
import { Backoff, pause, scoped } from '../retry.ts';
import { type Source, SourceError, type SourceSettings, type SourceSink } from '../source.ts';
import { deliver, inOrder, listed, planSelection } from '../stored/timeline.ts';
import { type EtcdApi, type EtcdPlace, etcdV2, etcdV3 } from './api.ts';
import { type EtcdKey, jobsInKeys, meaningOf, SHARED_JID } from './keys.ts';
import { WriteReader } from './writes.ts';

const DEFAULT_PORT = '2379';
const DEFAULT_ROOT = '/salt/return';
const SETTLE_CHECK_MILLIS = 100;
const APIS = new Map([
  ['2', etcdV2],
  ['3', etcdV3],
]);

const now = (): Micros => Date.now() * 1000;

/** The keys of the jobs that were written to after an index. Under `req`, each minion's keys are a job. */
function writtenAfter(keys: EtcdKey[], index: number): EtcdKey[] {
  const jobOfKey = ({ key }: EtcdKey): string | undefined => {
    const meaning = meaningOf(key);
    if (!meaning || meaning.kind === 'latest') return undefined;
    return meaning.kind === 'field' && meaning.jid === SHARED_JID ? `${SHARED_JID}/${meaning.node}` : meaning.jid;
  };
  const changed = new Set(keys.filter((key) => key.index > index).map(jobOfKey)).add(undefined);
  return keys.filter((key) => changed.has(jobOfKey(key)));
}

/** Reads one API's store, and remembers how far it got from one connection to the next. */
class StoreReader {
  readonly writes: WriteReader;
  readonly #api: EtcdApi;
  readonly #since: Micros | undefined;
  #index = 0;

  constructor(api: EtcdApi, sink: SourceSink, since: Micros | undefined) {
    this.writes = new WriteReader(sink);
    this.#api = api;
    this.#since = since;
  }

  /** Sends what is there and has not been sent. False if the server lacks this API. */
  async catchUp(signal: AbortSignal): Promise<boolean> {
    const snapshot = await this.#api.snapshot(signal);
    if (!snapshot) return false;
    // An index that has gone back is that of a new or restored cluster.
    const after = snapshot.index < this.#index ? 0 : this.#index;
    const { jobs, partial } = jobsInKeys(writtenAfter(snapshot.keys, after));
    const plans = await planSelection(listed(jobs), { since: after > 0 ? undefined : this.#since }, { signal });
    await deliver(inOrder(plans), this.writes, { signal });
    signal.throwIfAborted();
    this.writes.expect(partial, now());
    this.#index = snapshot.index;
    return true;
  }

  async follow(signal: AbortSignal): Promise<never> {
    const written = (key: EtcdKey): void => {
      this.#index = key.index;
      this.writes.written(key, now());
    };
    for (;;) {
      await this.#api.watch(this.#index, written, signal);
      await this.catchUp(signal);
    }
  }
}

function placeOf(url: URL, settings: SourceSettings): EtcdPlace {
  const base = `${url.protocol === 'etcds:' ? 'https' : 'http'}://${url.hostname}:${url.port || DEFAULT_PORT}`;
  const [cert, key] = ['cert', 'key'].map((name) => url.searchParams.get(name) ?? undefined);
  const [name = '', password = '', path = ''] = [url.username, url.password, url.pathname].map(decodeURIComponent);
  return {
    server: new HttpServer('etcd', base, { ca: settings.caFile, cert, key }),
    root: path.replace(/\/+$/, '') || DEFAULT_ROOT,
    login: name ? { name, password } : undefined,
  };
}

/** The keys of Salt's etcd returner, `etcd://host:port/root`. It reads both APIs unless `?api=` names one. */
export function etcdSource(url: URL, settings: SourceSettings): Source {
  const place = placeOf(url, settings);
  const chosen = url.searchParams.get('api')?.replace(/^v/, '');
  const apis = [...APIS].filter(([version]) => (chosen ?? version) === version).map(([, api]) => api(place));
  if (apis.length === 0)
    throw new SourceError(`etcd has no API ${chosen}`, 'Use ?api=2 or ?api=3, or neither for both.');

  async function attempt(readers: StoreReader[], sink: SourceSink, signal: AbortSignal): Promise<never> {
    const offered: StoreReader[] = [];
    for (const reader of readers) if (await reader.catchUp(signal)) offered.push(reader);
    if (offered.length === 0) {
      const fix = "Check that --source is etcd's client port. API v2 needs etcd's --enable-v2.";
      throw new SourceError(`${place.server.name} does not offer API ${chosen ?? '2 or 3'}`, fix);
    }
    sink.connected();
    return Promise.race(offered.map((reader) => reader.follow(signal)));
  }

  return {
    address: `${url.protocol}//${url.hostname}:${url.port || DEFAULT_PORT}${place.root}`,
    stored: true,
    async run(sink, signal) {
      const readers = apis.map((api) => new StoreReader(api, sink, settings.since));
      const settling = setInterval(() => readers.forEach(({ writes }) => writes.settle(now())), SETTLE_CHECK_MILLIS);
      const outages = new Backoff(250, 5000);
      while (!signal.aborted) {
        const began = Date.now();
        const failure = await scoped(signal, (each) => attempt(readers, sink, each)).catch((error: unknown) =>
          place.server.explain(error),
        );
        if (!signal.aborted) sink.disconnected(failure);
        await pause(outages.after(Date.now() - began), signal);
      }
      clearInterval(settling);
    },
  };
}
