import type { Micros } from '../../salt/clock.ts';
import { HttpServer } from '../http.ts';
import { Backoff, pause, scoped } from '../retry.ts';
import { type Source, SourceError, type SourceSettings, type SourceSink } from '../source.ts';
import { sendPlanned, inOrder, listed, planSelection } from '../stored/timeline.ts';
import { type EtcdApi, type EtcdTarget, etcdV2, etcdV3, RequestRejected } from './api.ts';
import { checkValue, type EtcdKey, jobsInKeys, parseKey, SHARED_JID } from './keys.ts';
import { WriteReader } from './writes.ts';

const DEFAULT_PORT = '2379';
const DEFAULT_ROOT = '/salt/return';
const FLUSH_INTERVAL_MILLIS = 100;
const APIS = new Map([
  ['2', etcdV2],
  ['3', etcdV3],
]);

const now = (): Micros => Date.now() * 1000;

/** The keys of the jobs that were written to after an index. Under `req`, each minion's keys are a job. */
function writtenAfter(keys: EtcdKey[], index: number): EtcdKey[] {
  const jobOfKey = ({ key }: EtcdKey): string | undefined => {
    const parsed = parseKey(key);
    if (!parsed || parsed.kind === 'latest') return undefined;
    return parsed.kind === 'field' && parsed.jid === SHARED_JID ? `${SHARED_JID}/${parsed.node}` : parsed.jid;
  };
  const changed = new Set(keys.filter((key) => key.index > index).map(jobOfKey)).add(undefined);
  return keys.filter((key) => changed.has(jobOfKey(key)));
}

/** Reads one API's store, and remembers how far it got from one connection to the next. */
class StoreReader {
  readonly writes: WriteReader;
  readonly api: EtcdApi;
  /** Whether Salt's returner has been seen to write to this store. */
  hasSaltKeys = false;
  readonly #since: Micros | undefined;
  #index = 0;

  constructor(api: EtcdApi, sink: SourceSink, since: Micros | undefined) {
    this.writes = new WriteReader(sink);
    this.api = api;
    this.#since = since;
  }

  /** Sends what is there and has not been sent. False if the server lacks this API. */
  async catchUp(signal: AbortSignal): Promise<boolean> {
    const snapshot = await this.api.snapshot(signal);
    if (!snapshot) return false;
    // A lower index means a new or restored cluster.
    const after = snapshot.index < this.#index ? 0 : this.#index;
    this.hasSaltKeys ||= snapshot.keys.some(({ key }) => parseKey(key));
    const { jobs, partial } = jobsInKeys(writtenAfter(snapshot.keys, after));
    const plans = await planSelection(listed(jobs), { since: after > 0 ? undefined : this.#since }, { signal });
    await sendPlanned(inOrder(plans), this.writes, { signal });
    signal.throwIfAborted();
    for (const key of snapshot.keys) {
      const error = key.index > after && checkValue(key);
      if (error) this.writes.badEvent(error);
    }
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
      await this.api.watch(this.#index, written, signal);
      await this.catchUp(signal);
    }
  }
}

/** Catches up on each API, and returns the readers to follow. Throws if Salt's keys may be in one that cannot be read. */
async function connect(readers: StoreReader[], serverName: string, signal: AbortSignal): Promise<StoreReader[]> {
  const readable: StoreReader[] = [];
  const rejections: RequestRejected[] = [];
  const problems: string[] = [];
  for (const reader of readers) {
    try {
      if (await reader.catchUp(signal)) readable.push(reader);
      else problems.push(`${serverName} does not offer API v${reader.api.version}`);
    } catch (error) {
      if (!(error instanceof RequestRejected) || reader.hasSaltKeys) throw error;
      rejections.push(error);
      problems.push(error.message);
    }
  }
  const fixes = [...new Set(rejections.map(({ fix }) => fix))].join(' ');
  const [first] = readable;
  if (!first) {
    const fix = fixes || "Check that --source is etcd's client port. API v2 needs etcd's --enable-v2.";
    throw new SourceError(problems.join(', and '), fix);
  }
  // An empty store is no evidence that Salt writes there, and following it could miss every job without a word.
  if (rejections.length > 0 && !first.hasSaltKeys) {
    const { version } = first.api;
    throw new SourceError(
      `${problems.join(', and ')}, and API v${version} has no keys from Salt yet`,
      `If Salt writes to API v${version}, add api=${version} to the query of --source, or run any job. ${fixes}`,
    );
  }
  return readable;
}

function targetOf(url: URL, settings: SourceSettings): EtcdTarget {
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
  const target = targetOf(url, settings);
  const chosen = url.searchParams.get('api')?.replace(/^v/, '');
  const apis = [...APIS].filter(([version]) => (chosen ?? version) === version).map(([, api]) => api(target));
  if (apis.length === 0)
    throw new SourceError(`etcd has no API ${chosen}`, 'Use ?api=2 or ?api=3, or neither for both.');

  async function attempt(readers: StoreReader[], sink: SourceSink, signal: AbortSignal): Promise<never> {
    const readable = await connect(readers, target.server.name, signal);
    sink.connected();
    return Promise.race(readable.map((reader) => reader.follow(signal)));
  }

  return {
    address: `${url.protocol}//${url.hostname}:${url.port || DEFAULT_PORT}${target.root}`,
    stored: true,
    async run(sink, signal) {
      const readers = apis.map((api) => new StoreReader(api, sink, settings.since));
      const flushTimer = setInterval(() => readers.forEach(({ writes }) => writes.flush(now())), FLUSH_INTERVAL_MILLIS);
      const outages = new Backoff(250, 5000);
      while (!signal.aborted) {
        const began = Date.now();
        const failure = await scoped(signal, (each) => attempt(readers, sink, each)).catch((error: unknown) =>
          target.server.explain(error),
        );
        if (!signal.aborted) sink.disconnected(failure);
        await pause(outages.after(Date.now() - began), signal);
      }
      clearInterval(flushTimer);
    },
  };
}
