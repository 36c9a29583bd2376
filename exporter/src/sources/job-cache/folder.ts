import { closeSync, existsSync, fstatSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { jidTime, type Micros, SECOND } from '../../salt/clock.ts';
import { decodeWhole } from '../../salt/event.ts';
import { BadEvent, mapOf, namesOf, type SaltMap, tooLarge } from '../../salt/values.ts';
import { breather } from '../../turns.ts';
import { SourceError } from '../source.ts';
import { cachedReturn } from '../stored/cached-return.ts';
import { isPublish, type StoredJob, type StoredReturn } from '../stored/job.ts';
import type { ListedJob } from '../stored/timeline.ts';

const JID = 'jid';
const LOAD = '.load.p';
const RETURN = 'return.p';
const BUCKET = /^[0-9a-f]{2}$/;
/** A syndic's minions are in `.minions.<syndic>.p`. */
const MINION_LIST = /^\.minions(?:\..+)?\.p$/;
const CLOCK_TICK: Micros = 2 * SECOND;
const SAMPLED_JOBS = 50;
const PUBLISH_DELAY: Micros = 2 * SECOND;

const isMissing = (error: unknown): boolean => /^ENO(?:ENT|TDIR)$/.test((error as NodeJS.ErrnoException).code ?? '');

/** Salt removes old jobs at any moment, so a file that is gone is not an error. */
function ifExists<T>(path: string, read: (path: string) => T): T | undefined {
  try {
    return read(path);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new SourceError(
      `cannot read the job cache: ${(error as Error).message}`,
      'Run Saltscope as the user that salt-master runs as, or read a copy of the folder.',
    );
  }
}

const scratch = Buffer.allocUnsafeSlow(64 * 1024);

/** A file's bytes, or null if it has more than so many. Most are so small that asking for the size would double the cost. */
function readUpTo(path: string, maxBytes: number): Buffer | null {
  const file = openSync(path, 'r');
  try {
    const length = readSync(file, scratch, 0, scratch.length, 0);
    const isWhole = length < scratch.length;
    if ((isWhole ? length : fstatSync(file).size) > maxBytes) return null;
    return isWhole ? Buffer.from(scratch.subarray(0, length)) : readFileSync(file);
  } finally {
    closeSync(file);
  }
}

/** For a path that `join` has made. Normalizing it again takes about as long as opening the file. */
const within = (dir: string, name: string): string => `${dir}/${name}`;

const namesIn = (dir: string): string[] => ifExists(dir, (path) => readdirSync(path)) ?? [];

/** When a file or folder was last written. */
export function writtenAt(path: string): Micros | undefined {
  const stats = ifExists(path, (each) => statSync(each));
  return stats && Math.round(stats.mtimeMs * 1000);
}

/** A job, and the folder that holds it. */
export type CachedJob = ListedJob & { dir: string };

/** The master's job cache, `local_cache`: a folder for each job, named by the hash of its jid. */
export class CacheFolder {
  readonly #path: string;
  readonly #buckets = new Map<string, { at: Micros; dirs: string[] }>();
  readonly #maxBytes: number;
  readonly #bad: (error: BadEvent) => void;
  /** Whether the files' times are when Salt wrote them. */
  trustsTimes = true;

  /** `path` is `<cachedir>/jobs`, the `cachedir` above it, or the folder of one job. */
  constructor(path: string, maxBytes: number, bad: (error: BadEvent) => void) {
    this.#path = path;
    this.#maxBytes = maxBytes;
    this.#bad = bad;
  }

  /** The folder of every job. Throws `SourceError` if the cache is missing or cannot be read. */
  async folders(): Promise<string[]> {
    if (existsSync(join(this.#path, LOAD))) return [join(this.#path, '.')];
    const root = existsSync(join(this.#path, 'jobs')) ? join(this.#path, 'jobs') : this.#path;
    const names = ifExists(root, (path) => readdirSync(path));
    if (!names) {
      throw new SourceError(
        `there is no folder ${root}`,
        "Give the master's job cache, by default /var/cache/salt/master/jobs.",
      );
    }
    // The systemd unit bind-mounts this folder, and a bind mount keeps showing a deleted folder as empty.
    if (names.length === 0 && ifExists(root, (path) => statSync(path))?.nlink === 0) {
      throw new SourceError(`${root} was deleted after Saltscope started`, 'Restart Saltscope to read the new folder.');
    }
    const yieldIfDue = breather();
    const found: string[][] = [];
    for (const name of names.filter((each) => BUCKET.test(each)).sort()) {
      found.push(this.#bucket(join(root, name)));
      await yieldIfDue();
    }
    return found.flat();
  }

  /** Every job, without reading its returns. */
  async list(progress?: (done: number, total: number) => void): Promise<CachedJob[]> {
    const yieldIfDue = breather();
    const jobs: CachedJob[] = [];
    const dirs = await this.folders();
    for (const [index, dir] of dirs.entries()) {
      progress?.(index, dirs.length);
      const job = this.listing(dir);
      if (job) jobs.push(job);
      await yieldIfDue();
    }
    return jobs;
  }

  /** The job in one folder, without reading its returns. */
  listing(dir: string): CachedJob | undefined {
    const named = ifExists(within(dir, JID), (path) => readFileSync(path, 'utf8').trim());
    // Salt empties and rewrites that file at each return, and does not write it for a jid that the caller chose.
    const jid = named || this.#load(dir).jid;
    if (typeof jid !== 'string') return undefined;
    return { jid, dir, touched: this.trustsTimes ? writtenAt(dir) : undefined, read: () => this.#read(dir, jid) };
  }

  /** Stops trusting the files' times if this is a copy: in the original, a load is as old as its jid. */
  async checkTimes(fallback: boolean): Promise<void> {
    let votes = 0;
    for (const dir of (await this.folders()).slice(0, SAMPLED_JOBS)) {
      const load = this.#load(dir, () => undefined);
      const [made, written] = [jidTime(String(load.jid)), writtenAt(join(dir, LOAD))];
      if (!isPublish(load) || made === undefined || written === undefined) continue;
      // An archive keeps only whole seconds, which is less precise than the states' own times.
      votes += Math.abs(written - made) < PUBLISH_DELAY && written % SECOND !== 0 ? 1 : -1;
    }
    this.trustsTimes = votes === 0 ? fallback : votes > 0;
  }

  #bucket(path: string): string[] {
    const at = writtenAt(path) ?? 0;
    const known = this.#buckets.get(path);
    if (known?.at === at) return known.dirs;
    const dirs = namesIn(path)
      .sort()
      .map((name) => within(path, name));
    // Two writes can share one tick of the file system's clock, so a fresh listing is not kept.
    if (Date.now() * 1000 - at > CLOCK_TICK) this.#buckets.set(path, { at, dirs });
    return dirs;
  }

  #load(dir: string, bad = this.#bad): SaltMap {
    const load = { ...mapOf(this.#unpack(within(dir, LOAD), bad)) };
    delete load.return;
    return load;
  }

  #read(dir: string, jid: string): StoredJob | undefined {
    const load = this.#load(dir);
    // Salt's check that a job still runs. It is only useful live, as a heartbeat.
    if (load.fun === 'saltutil.find_job') return undefined;
    const names = namesIn(dir).sort();
    const lists = names.filter((name) => MINION_LIST.test(name));
    const minions = [...new Set(lists.flatMap((name) => namesOf(this.#unpack(within(dir, name), this.#bad))))];
    // Looking for a return below a file would throw, which costs more than reading one.
    const nodes = names.filter((name) => name !== JID && name !== LOAD && !lists.includes(name));
    return { jid, load, minions, returns: nodes.flatMap((name) => this.#return(dir, name) ?? []) };
  }

  #return(dir: string, node: string): StoredReturn | undefined {
    const path = within(within(dir, node), RETURN);
    const at = writtenAt(path);
    if (at === undefined) return undefined;
    let isBad = false;
    const read = (): SaltMap | undefined => {
      const value = isBad ? undefined : this.#unpack(path, (error) => ((isBad = true), this.#bad(error)));
      return value === undefined ? undefined : cachedReturn(value);
    };
    return { node, read, writtenAt: this.trustsTimes ? at : undefined };
  }

  #unpack(path: string, bad: (error: BadEvent) => void): unknown {
    const bytes = ifExists(path, (each) => readUpTo(each, this.#maxBytes));
    if (bytes === null) return void bad(tooLarge(path, this.#maxBytes));
    try {
      return bytes && decodeWhole(bytes);
    } catch (error) {
      if (!(error instanceof BadEvent)) throw error;
      const { kind, message } = error;
      bad(new BadEvent(kind, `${path} ${kind === 'bad_data' ? 'is not msgpack' : 'is over a limit'}: ${message}`));
      return undefined;
    }
  }
}
