/** Keeps the open jobs, so that a restart carries on where the last exporter stopped. */
import type { Closed, Job, Scope } from '../runs/model.ts';
import type { OpenWork, SavedWork } from '../runs/open-work.ts';
import { leavesNothing } from '../runs/release.ts';
import type { Fired } from '../salt/facts.ts';
import type { NodePart } from '../trees/node-part.ts';
import { type Database, sortable } from './database.ts';

const KEYS = { job: 'job/', nodes: 'nodes/', scope: 'scope/', closed: 'closed/', loose: 'loose' };
const MAX_CHUNKS_PER_JOB = 256;

/** The nodes of one job that changed together. A later chunk overrides an earlier one. */
interface Chunk {
  jid: string;
  parts: NodePart[];
}

/** What is on disk of a job. */
interface Written {
  chunks: string[];
  parts: number;
}

/** Writes what has changed. A job of ten thousand nodes costs only the nodes that moved. */
export class Checkpoint {
  readonly #database: Database;
  readonly #written = new Map<string, Written>();
  #nextChunk = 0;
  #loose: Fired[] = [];

  constructor(database: Database) {
    this.#database = database;
  }

  async load(): Promise<SavedWork> {
    const database = this.#database;
    const jobs = new Map<string, Job>();
    for (const header of await database.values<Omit<Job, 'nodes'>>(KEYS.job)) {
      jobs.set(header.jid, { ...header, nodes: new Map() });
      this.#written.set(header.jid, { chunks: [], parts: 0 });
    }
    for await (const [key, { jid, parts }] of database.entries<Chunk>(KEYS.nodes)) {
      const written = this.#written.get(jid)!;
      written.chunks.push(key);
      written.parts += parts.length;
      for (const part of parts) jobs.get(jid)!.nodes.set(part.node, part);
      this.#nextChunk = Number(key.slice(KEYS.nodes.length)) + 1;
    }
    this.#loose = (await database.get<Fired[]>(KEYS.loose)) ?? [];
    const [scopes, closed] = await Promise.all([
      database.values<Scope>(KEYS.scope),
      database.values<Closed>(KEYS.closed),
    ]);
    return { jobs: [...jobs.values()], scopes, closed, loose: [...this.#loose] };
  }

  /** Hands the database all that has changed since the last time. */
  stage(work: OpenWork): void {
    const changes = work.takeChanges();
    for (const jid of changes.removed) this.#remove(jid);
    for (const job of work.jobsOf([...new Set([...changes.jobs, ...changes.nodes.keys()])])) {
      if (leavesNothing(work, job)) this.#remove(job.jid);
      else this.#save(job, changes.nodes.get(job.jid));
    }
    for (const jid of changes.scopes) this.#mirror(KEYS.scope + jid, work.scopes.get(jid));
    for (const jid of changes.closed) this.#mirror(KEYS.closed + jid, work.closed.peek(jid));
    if (work.loose.length !== this.#loose.length || work.loose.at(-1) !== this.#loose.at(-1)) {
      this.#database.put(KEYS.loose, (this.#loose = [...work.loose]));
    }
  }

  #mirror(key: string, record: object | undefined): void {
    if (record) this.#database.put(key, record);
    else this.#database.delete(key);
  }

  #remove(jid: string): void {
    const written = this.#written.get(jid);
    if (!written) return;
    for (const key of [KEYS.job + jid, ...written.chunks]) this.#database.delete(key);
    this.#written.delete(jid);
  }

  #save(job: Job, changed: ReadonlySet<NodePart> | undefined): void {
    const { nodes, ...header } = job;
    let written = this.#written.get(job.jid);
    if (!written) {
      this.#written.set(job.jid, (written = { chunks: [], parts: 0 }));
      if (nodes.size > 0) changed ??= new Set();
    }
    this.#database.put(KEYS.job + job.jid, header);
    if (!changed) return;
    // Once most of what is on disk is outdated, one chunk of all the nodes takes its place.
    const isWasteful = written.parts > 3 * nodes.size || written.chunks.length >= MAX_CHUNKS_PER_JOB;
    if (isWasteful || changed.size === nodes.size) {
      for (const key of written.chunks.splice(0)) this.#database.delete(key);
      written.parts = 0;
    }
    const parts = [...(written.chunks.length === 0 ? nodes.values() : changed)];
    const key = KEYS.nodes + sortable(this.#nextChunk++);
    this.#database.put(key, { jid: job.jid, parts } satisfies Chunk);
    written.chunks.push(key);
    written.parts += parts.length;
  }
}
