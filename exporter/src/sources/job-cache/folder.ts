import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { jidTime, type Micros, SECOND } from '../../salt/clock.ts';
import { unpack } from '../../salt/event.ts';
import { BadEvent, isMap, mapOf, namesOf, type SaltMap } from '../../salt/values.ts';
import { SourceError } from '../source.ts';
import { isPublish, type StoredJob, type StoredReturn } from '../stored/job.ts';
import { breather, type ListedJob } from '../stored/timeline.ts';

const LOAD = '.load.p';
const RETURN = 'return.p';
const BUCKET = /^[0-9a-f]{2}$/;
/** A syndic's minions are in `.minions.<syndic>.p`. */
const MINION_LIST = /^\.minions(?:\..+)?\.p$/;
const SAMPLED_JOBS = 50;
const PUBLISH_DELAY: Micros = 2 * SECOND;

const isGone = (error: unknown): boolean => /^ENO(?:ENT|TDIR)$/.test((error as NodeJS.ErrnoException).code ?? '');

/** Salt removes old jobs at any moment, so a file that is gone is no fault. */
function unlessGone<T>(path: string, read: (path: string) => T): T | undefined {
  try {
    return read(path);
  } catch (error) {
    if (isGone(error)) return undefined;
    throw new SourceError(
      `cannot read the job cache: ${(error as Error).message}`,
      'Run Saltscope as the user that salt-master runs as, or read a copy of the folder.',
    );
  }
}

const namesIn = (dir: string): string[] => unlessGone(dir, (path) => readdirSync(path)) ?? [];

/** When a file or folder was last written. */
export function writtenAt(path: string): Micros | undefined {
  const stats = unlessGone(path, (each) => statSync(each));
  return stats && Math.round(stats.mtimeMs * 1000);
}

/** The master's job cache, `local_cache`: a folder for each job, named by the hash of its jid. */
export class CacheFolder {
  readonly #root: string;
  readonly #maxBytes: number;
  readonly #bad: (error: BadEvent) => void;
  /** Whether the files' times are when Salt wrote them. */
  trustsTimes = true;

  /** Opens `<cachedir>/jobs`, or the `cachedir` above it. Throws `SourceError` if there is no such folder. */
  constructor(path: string, maxBytes: number, bad: (error: BadEvent) => void) {
    if (!unlessGone(path, (each) => readdirSync(each))) {
      throw new SourceError(
        `there is no folder ${path}`,
        "Give the master's job cache, by default /var/cache/salt/master/jobs.",
      );
    }
    this.#root = existsSync(join(path, 'jobs')) ? join(path, 'jobs') : path;
    this.#maxBytes = maxBytes;
    this.#bad = bad;
  }

  /** The folder of every job. */
  async folders(): Promise<string[]> {
    if (existsSync(join(this.#root, LOAD))) return [this.#root];
    const pause = breather();
    const found: string[] = [];
    for (const bucket of namesIn(this.#root)
      .filter((name) => BUCKET.test(name))
      .sort()) {
      for (const name of namesIn(join(this.#root, bucket)).sort()) found.push(join(this.#root, bucket, name));
      await pause();
    }
    return found;
  }

  /** Every job, unread. */
  async list(): Promise<ListedJob[]> {
    const pause = breather();
    const jobs: ListedJob[] = [];
    for (const dir of await this.folders()) {
      const job = this.listing(dir);
      if (job) jobs.push(job);
      await pause();
    }
    return jobs;
  }

  /** The job in one folder, unread. */
  listing(dir: string): ListedJob | undefined {
    const named = unlessGone(join(dir, 'jid'), (path) => readFileSync(path, 'utf8').trim());
    // Salt empties and rewrites that file at each return, and does not write it for a jid that the caller chose.
    const jid = named || this.#load(dir).jid;
    if (typeof jid !== 'string') return undefined;
    return { jid, touched: this.trustsTimes ? writtenAt(dir) : undefined, read: () => this.#read(dir, jid) };
  }

  /** Stops trusting the files' times if this is a copy: in the original, a load is as old as its jid. */
  async checkTimes(): Promise<void> {
    let votes = 0;
    for (const dir of (await this.folders()).slice(0, SAMPLED_JOBS)) {
      const load = this.#load(dir, () => undefined);
      const [made, written] = [jidTime(String(load.jid)), writtenAt(join(dir, LOAD))];
      if (!isPublish(load) || made === undefined || written === undefined) continue;
      // An archive keeps only whole seconds, which is worse than what the states say.
      votes += Math.abs(written - made) < PUBLISH_DELAY && written % SECOND !== 0 ? 1 : -1;
    }
    this.trustsTimes = votes > 0;
  }

  #load(dir: string, bad = this.#bad): SaltMap {
    const load = { ...mapOf(this.#unpack(join(dir, LOAD), bad)) };
    delete load.return;
    return load;
  }

  #read(dir: string, jid: string): StoredJob | undefined {
    const load = this.#load(dir);
    // Salt asking whether a job still runs. Live it is a heartbeat; afterwards it says nothing.
    if (load.fun === 'saltutil.find_job') return undefined;
    const names = namesIn(dir).sort();
    const lists = names.filter((name) => MINION_LIST.test(name));
    const minions = [...new Set(lists.flatMap((name) => namesOf(this.#unpack(join(dir, name), this.#bad))))];
    return { jid, load, minions, returns: names.flatMap((name) => this.#return(dir, name) ?? []) };
  }

  #return(dir: string, node: string): StoredReturn | undefined {
    const path = join(dir, node, RETURN);
    const at = writtenAt(path);
    if (at === undefined) return undefined;
    let isBad = false;
    const read = (): SaltMap | undefined => {
      const value = isBad ? undefined : this.#unpack(path, (error) => ((isBad = true), this.#bad(error)));
      if (value === undefined) return undefined;
      return isMap(value) && 'return' in value ? value : { return: value };
    };
    return { node, read, writtenAt: this.trustsTimes ? at : undefined };
  }

  #unpack(path: string, bad: (error: BadEvent) => void): unknown {
    const size = unlessGone(path, (each) => statSync(each))?.size ?? 0;
    if (size > this.#maxBytes) {
      bad(new BadEvent('too_large', `${path} is over the limit of ${this.#maxBytes} bytes (--max-event-size)`));
      return undefined;
    }
    const bytes = unlessGone(path, (each) => readFileSync(each));
    try {
      return bytes && unpack(bytes);
    } catch (error) {
      bad(new BadEvent('bad_data', `${path} is not msgpack: ${(error as Error).message}`));
      return undefined;
    }
  }
}
