/** Saves the open jobs, so that a restart continues where the last exporter stopped. */
import { canSkipPersisting } from '../runs/completion/tracing-policy.ts';
import type { CorrelationState, Snapshot } from '../runs/state/correlation-state.ts';
import type { Job } from '../runs/state/records.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { Codec } from './codec.ts';
import { type Database, sortable } from './database.ts';
import {
  CHANGED_NODES,
  CHECKPOINT_KEYS as KEYS,
  CLOSED_JOB,
  JOB,
  ORCHESTRATION_JID,
  UNLINKED_EVENTS,
  UPCOMING_JOB,
} from './format-1/checkpoint.ts';

const MAX_NODE_RECORDS_PER_JOB = 256;

/** What is on disk of a job's nodes: the keys of its records, and how many parts they hold between them. */
interface NodesOnDisk {
  keys: string[];
  parts: number;
}

/** Writes what has changed. A job of ten thousand nodes costs only the nodes that moved. */
export class Checkpoint {
  readonly #database: Pick<Database, 'put' | 'delete' | 'get' | 'entries'>;
  readonly #onDisk = new Map<string, NodesOnDisk>();
  /** The open jobs that were left out because they will leave nothing behind. */
  readonly #skipped = new Set<string>();
  #nextNodesKey = 0;

  constructor(database: Pick<Database, 'put' | 'delete' | 'get' | 'entries'>) {
    this.#database = database;
  }

  async load(): Promise<Snapshot> {
    const values = async <T>(prefix: string, codec: Codec<T>): Promise<T[]> =>
      (await this.#read(prefix, codec)).map(([, value]) => value);
    const parts = new Map<string, Map<string, NodePart>>();
    const jobs = (await values(KEYS.job, JOB)).map((job): Job => {
      parts.set(job.jid, new Map());
      this.#onDisk.set(job.jid, { keys: [], parts: 0 });
      return { ...job, nodes: { ...job.nodes, parts: parts.get(job.jid)! } };
    });
    for (const [number, changed] of await this.#read(KEYS.nodes, CHANGED_NODES)) {
      const onDisk = this.#onDisk.get(changed.jid)!;
      onDisk.keys.push(KEYS.nodes + number);
      onDisk.parts += changed.parts.length;
      for (const part of changed.parts) parts.get(changed.jid)!.set(part.node, part);
      this.#nextNodesKey = Number(number) + 1;
    }
    return {
      jobs,
      orchestrationJids: await values(KEYS.orchestrationJid, ORCHESTRATION_JID),
      closedJobs: await values(KEYS.closedJob, CLOSED_JOB),
      upcomingJobs: await this.#read(KEYS.upcomingJob, UPCOMING_JOB),
      unlinkedEvents: UNLINKED_EVENTS.decode((await this.#database.get(KEYS.unlinkedEvents)) ?? []),
    };
  }

  /** Hands the database all that has changed since the last time. */
  stage(state: CorrelationState): void {
    const { graph } = state;
    const changed = state.takeChanges();
    for (const jid of changed.removedJobs) this.#removeJob(jid);
    // A run that has missed dispatches may claim any job, so none is left out while there is one.
    const savesAll = state.jobs.missingDispatches().length > 0;
    const jids = new Set([...changed.jobs, ...changed.nodes.keys(), ...(savesAll ? this.#skipped : [])]);
    for (const job of graph.jobsOf([...jids])) {
      if (savesAll || !canSkipPersisting(job, state.settings.traceJobs)) {
        this.#saveJob(job, changed.nodes.get(job.jid));
      } else {
        this.#removeJob(job.jid);
        this.#skipped.add(job.jid);
      }
    }
    for (const id of changed.orchestrationJids) {
      this.#write(KEYS.orchestrationJid + id, ORCHESTRATION_JID, graph.orchestrationJid(id));
    }
    for (const jid of changed.closedJobs) this.#write(KEYS.closedJob + jid, CLOSED_JOB, state.exports.closed.peek(jid));
    for (const jid of changed.upcomingJobs)
      this.#write(KEYS.upcomingJob + jid, UPCOMING_JOB, state.upcomingJobs.get(jid));
    if (changed.unlinkedEvents) this.#write(KEYS.unlinkedEvents, UNLINKED_EVENTS, state.events.unlinked);
  }

  /** The records under a prefix, each with the rest of its key. */
  async #read<T>(prefix: string, codec: Codec<T>): Promise<[string, T][]> {
    const found: [string, T][] = [];
    for await (const [key, stored] of this.#database.entries(prefix)) {
      found.push([key.slice(prefix.length), codec.decode(stored)]);
    }
    return found;
  }

  #write<T>(key: string, codec: Codec<T>, value: T | undefined): void {
    if (value === undefined) this.#database.delete(key);
    else this.#database.put(key, codec.encode(value));
  }

  #removeJob(jid: string): void {
    this.#skipped.delete(jid);
    const onDisk = this.#onDisk.get(jid);
    if (!onDisk) return;
    for (const key of [KEYS.job + jid, ...onDisk.keys]) this.#database.delete(key);
    this.#onDisk.delete(jid);
  }

  #saveJob(job: Job, changed: ReadonlySet<NodePart> | undefined): void {
    const { jid, nodes } = job;
    this.#skipped.delete(jid);
    this.#write(KEYS.job + jid, JOB, job);
    const onDisk = this.#onDisk.get(jid) ?? { keys: [], parts: 0 };
    this.#onDisk.set(jid, onDisk);
    if (nodes.parts.size === 0 || (!changed && onDisk.keys.length > 0)) return;
    // Once most of what is on disk is outdated, one record of all the nodes replaces it.
    const isWasteful = onDisk.parts > 3 * nodes.parts.size || onDisk.keys.length >= MAX_NODE_RECORDS_PER_JOB;
    if (isWasteful || changed?.size === nodes.parts.size) {
      for (const key of onDisk.keys.splice(0)) this.#database.delete(key);
      onDisk.parts = 0;
    }
    const parts = [...(changed && onDisk.keys.length > 0 ? changed : nodes.parts.values())];
    const key = KEYS.nodes + sortable(this.#nextNodesKey++);
    this.#write(key, CHANGED_NODES, { jid, parts });
    onDisk.keys.push(key);
    onDisk.parts += parts.length;
  }
}
