/** Saves the open jobs, so that a restart continues where the last exporter stopped. */
import { canSkipPersisting } from '../runs/completion/tracing-policy.ts';
import type { CorrelationState, Snapshot } from '../runs/state/correlation-state.ts';
import type { Job } from '../runs/state/records.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { RecordTable } from './batch.ts';
import type { Codec } from './records/codec.ts';
import { type Database, sortable } from './database.ts';
import {
  CHANGED_NODES,
  CLOSED_JOB,
  JOB,
  ORCHESTRATION_JID,
  UNLINKED_EVENTS,
  UPCOMING_JOB,
} from './records/checkpoint.ts';

const MAX_NODE_RECORDS_PER_JOB = 256;
const UNLINKED_EVENTS_KEY = 'unlinked-events';

/** What is on disk of a job's nodes: the keys of its records, and how many parts they hold between them. */
interface NodesOnDisk {
  keys: string[];
  parts: number;
}

/** Writes what has changed. A job of ten thousand nodes costs only the nodes that moved. */
export class Checkpoint {
  readonly #database: Pick<Database, 'put' | 'delete'>;
  readonly #onDisk = new Map<string, NodesOnDisk>();
  /** The open jobs that were left out because they will leave nothing behind. */
  readonly #skipped = new Set<string>();
  #nextNodesKey = 0;

  constructor(database: Pick<Database, 'put' | 'delete'>) {
    this.#database = database;
  }

  /** Gives the open jobs in these records, each table's in the order of their keys. */
  load(records: Record<RecordTable, [key: string, text: string][]>): Snapshot {
    const read = <T>(table: RecordTable, codec: Codec<T>): [string, T][] =>
      records[table].map(([key, text]) => [key, codec.decode(JSON.parse(text))]);
    const values = <T>(table: RecordTable, codec: Codec<T>): T[] => read(table, codec).map(([, value]) => value);
    const unlinked = records.saved_values.find(([key]) => key === UNLINKED_EVENTS_KEY)?.[1];
    const parts = new Map<string, Map<string, NodePart>>();
    const jobs = values('open_jobs', JOB).map((job): Job => {
      parts.set(job.jid, new Map());
      this.#onDisk.set(job.jid, { keys: [], parts: 0 });
      return { ...job, nodes: { ...job.nodes, parts: parts.get(job.jid)! } };
    });
    for (const [number, changed] of read('open_nodes', CHANGED_NODES)) {
      const onDisk = this.#onDisk.get(changed.jid)!;
      onDisk.keys.push(number);
      onDisk.parts += changed.parts.length;
      for (const part of changed.parts) parts.get(changed.jid)!.set(part.node, part);
      this.#nextNodesKey = Number(number) + 1;
    }
    return {
      jobs,
      orchestrationJids: values('orchestration_jids', ORCHESTRATION_JID),
      closedJobs: values('closed_jobs', CLOSED_JOB),
      upcomingJobs: read('upcoming_jobs', UPCOMING_JOB),
      unlinkedEvents: UNLINKED_EVENTS.decode(JSON.parse(unlinked ?? '[]')),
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
      this.#write('orchestration_jids', id, ORCHESTRATION_JID, graph.orchestrationJid(id));
    }
    for (const jid of changed.closedJobs) this.#write('closed_jobs', jid, CLOSED_JOB, state.exports.closed.peek(jid));
    for (const jid of changed.upcomingJobs)
      this.#write('upcoming_jobs', jid, UPCOMING_JOB, state.upcomingJobs.get(jid));
    if (changed.unlinkedEvents)
      this.#write('saved_values', UNLINKED_EVENTS_KEY, UNLINKED_EVENTS, state.events.unlinked);
  }

  #write<T>(table: RecordTable, key: string, codec: Codec<T>, value: T | undefined): void {
    if (value === undefined) this.#database.delete(table, key);
    else this.#database.put(table, key, codec.encode(value));
  }

  #removeJob(jid: string): void {
    this.#skipped.delete(jid);
    const onDisk = this.#onDisk.get(jid);
    if (!onDisk) return;
    this.#database.delete('open_jobs', jid);
    for (const key of onDisk.keys) this.#database.delete('open_nodes', key);
    this.#onDisk.delete(jid);
  }

  #saveJob(job: Job, changed: ReadonlySet<NodePart> | undefined): void {
    const { jid, nodes } = job;
    this.#skipped.delete(jid);
    this.#write('open_jobs', jid, JOB, job);
    const onDisk = this.#onDisk.get(jid) ?? { keys: [], parts: 0 };
    this.#onDisk.set(jid, onDisk);
    if (nodes.parts.size === 0 || (!changed && onDisk.keys.length > 0)) return;
    // Once most of what is on disk is outdated, one record of all the nodes replaces it.
    const isWasteful = onDisk.parts > 3 * nodes.parts.size || onDisk.keys.length >= MAX_NODE_RECORDS_PER_JOB;
    if (isWasteful || changed?.size === nodes.parts.size) {
      for (const key of onDisk.keys.splice(0)) this.#database.delete('open_nodes', key);
      onDisk.parts = 0;
    }
    const parts = [...(changed && onDisk.keys.length > 0 ? changed : nodes.parts.values())];
    const key = sortable(this.#nextNodesKey++);
    this.#write('open_nodes', key, CHANGED_NODES, { jid, parts });
    onDisk.keys.push(key);
    onDisk.parts += parts.length;
  }
}
