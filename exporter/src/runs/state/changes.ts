import type { NodePart } from '../../trees/node-part.ts';
import type { Job, OrchestrationJid } from './records.ts';

/** A record as its owner sees it. */
export type Writable<T> = { -readonly [K in keyof T]: Unlocked<T[K]> };
type Unlocked<T> =
  T extends ReadonlyMap<infer K, infer V>
    ? Map<K, V>
    : T extends ReadonlySet<infer M>
      ? Set<M>
      : T extends readonly (infer E)[]
        ? E[]
        : T;

/** The keys of the records that changed since the last checkpoint. A key with no record was deleted. */
export class ChangedKeys {
  /** A job of the same jid may have been opened since. */
  readonly removedJobs = new Set<string>();
  readonly jobs = new Set<string>();
  readonly nodes = new Map<string, Set<NodePart>>();
  readonly orchestrationJids = new Set<string>();
  readonly closedJobs = new Set<string>();
  readonly upcomingJobs = new Set<string>();
  unlinkedEvents = false;
}

/**
 * The only way to a writable record. Asking for one marks it for the checkpoint, so that no change can be left out.
 * ESLint keeps this class inside this folder.
 */
export class Changes {
  /** Rises with every change to an open job. */
  version = 0;
  /** The `version` of the last change to each open job, and to each orchestration jid. */
  readonly versions = { jobs: new Map<string, number>(), orchestrationJids: new Map<string, number>() };
  /** Absent where there is no checkpoint, as in a replay. */
  #keys: ChangedKeys | undefined;

  /** Gives what has changed so far, and from now on collects changes. */
  take(): ChangedKeys {
    const keys = this.#keys ?? new ChangedKeys();
    this.#keys = new ChangedKeys();
    return keys;
  }

  /** How many open and closed jobs `take` would give. */
  get jobCount(): number {
    return this.#keys ? this.#keys.jobs.size + this.#keys.closedJobs.size : 0;
  }

  /** `record` is the job or lies within it. */
  editJob<T>(job: Job, record: T): Writable<T> {
    this.versions.jobs.set(job.jid, ++this.version);
    this.#keys?.jobs.add(job.jid);
    return record as Writable<T>;
  }

  editNode(job: Job, part: NodePart): Writable<NodePart> {
    this.versions.jobs.set(job.jid, ++this.version);
    const nodes = this.#keys?.nodes;
    if (nodes && !nodes.get(job.jid)?.add(part)) nodes.set(job.jid, new Set([part]));
    return part as Writable<NodePart>;
  }

  /** `record` is the orchestration jid's own, or lies within it. */
  editOrchestrationJid<T>(id: OrchestrationJid['id'], record: T): Writable<T> {
    this.versions.orchestrationJids.set(id, ++this.version);
    this.#keys?.orchestrationJids.add(id);
    return record as Writable<T>;
  }

  jobRemoved({ jid }: Job): void {
    this.version++;
    this.versions.jobs.delete(jid);
    this.#keys?.removedJobs.add(jid);
    this.#keys?.jobs.delete(jid);
    this.#keys?.nodes.delete(jid);
  }

  /** For records that are replaced whole, and never edited. */
  replaced(table: 'closedJobs' | 'upcomingJobs', jid: string): void {
    this.#keys?.[table].add(jid);
  }

  unlinkedEventsChanged(): void {
    if (this.#keys) this.#keys.unlinkedEvents = true;
  }
}
