/** Saves the open jobs, so that a restart continues where the last exporter stopped. */
import { atOnce, type Steps } from '../lockstep.ts';
import { canSkipPersisting } from '../runs/completion/tracing-policy.ts';
import type { CorrelationState, Snapshot } from '../runs/state/correlation-state.ts';
import type { Job } from '../runs/state/records.ts';
import type { Micros } from '../salt/clock.ts';
import type { State } from '../salt/facts.ts';
import type { NodePart, NodeResult } from '../trees/node-part.ts';
import { fewStates, stateCount, withTopStates } from '../trees/node-states.ts';
import type { RecordTable } from './batch.ts';
import type { Codec } from './records/codec.ts';
import { type Database, sortable } from './database.ts';
import {
  CHANGED_NODES,
  CLOSED_JOB,
  JOB,
  type OpenPart,
  ORCHESTRATION_JID,
  UNLINKED_EVENTS,
  UPCOMING_JOB,
} from './records/checkpoint.ts';
import { ColumnsLoader, saveColumns, type SavedColumns, type StateInHistory } from './records/open-columns.ts';

const MAX_NODE_RECORDS_PER_JOB = 256;
const RETURNS_READ_AT_ONCE = 200;
const UNLINKED_EVENTS_KEY = 'unlinked-events';

/** What is on disk of a job's nodes. */
interface NodesOnDisk {
  keys: string[];
  /** How many parts and states its records hold between them, with those that are outdated. */
  size: number;
  /** How many states of each running node's list they hold. */
  listed: WeakMap<readonly State[], number>;
}

/** Reads the states of these returns from history. */
export type ReadReturns = (
  returns: { jid: string; node: string }[],
) => Promise<(readonly StateInHistory[] | undefined)[]>;

const noNodesOnDisk = (): NodesOnDisk => ({ keys: [], size: 0, listed: new WeakMap() });
const sizeOf = (part: NodePart): number => 1 + stateCount(part);

/** Writes what has changed. A job of ten thousand nodes costs only the nodes that moved, and no state that history has. */
export class Checkpoint {
  readonly #database: Pick<Database, 'put' | 'delete'>;
  readonly #onDisk = new Map<string, NodesOnDisk>();
  /** The open jobs that were left out because they will leave nothing behind. */
  readonly #skipped = new Set<string>();
  readonly #isInHistory: (returnedAt: Micros) => boolean;
  /** The parts that `load` gave, and whose states are yet to be read from history. */
  #unread = new Map<NodePart, { jid: string; saved: SavedColumns }>();
  #nextNodesKey = 0;

  constructor(database: Pick<Database, 'put' | 'delete'>, isInHistory: (returnedAt: Micros) => boolean = () => false) {
    this.#database = database;
    this.#isInHistory = isInHistory;
  }

  /** Gives the open jobs in these records, each table's in the order of their keys. `loadStates` completes them. */
  load(records: Record<RecordTable, [key: string, text: string][]>): Snapshot {
    const read = <T>(table: RecordTable, codec: Codec<T>): [string, T][] =>
      records[table].map(([key, text]) => [key, codec.decode(JSON.parse(text))]);
    const values = <T>(table: RecordTable, codec: Codec<T>): T[] => read(table, codec).map(([, value]) => value);
    const unlinked = records.saved_values.find(([key]) => key === UNLINKED_EVENTS_KEY)?.[1];
    const parts = new Map<string, Map<string, NodePart>>();
    const jobs = values('open_jobs', JOB).map((job): Job => {
      parts.set(job.jid, new Map());
      this.#onDisk.set(job.jid, noNodesOnDisk());
      return { ...job, nodes: { ...job.nodes, parts: parts.get(job.jid)! } };
    });
    for (const [number, changed] of read('open_nodes', CHANGED_NODES)) {
      const onDisk = this.#onDisk.get(changed.jid)!;
      onDisk.keys.push(number);
      for (const { part, statesBefore, saved } of changed.parts) {
        onDisk.size += sizeOf(part) + (saved ? (part.counts?.total ?? 0) : 0);
        const earlier = parts.get(changed.jid)!.get(part.node);
        const whole = statesBefore ? { ...part, states: earlier!.states!.concat(part.states!) } : part;
        parts.get(changed.jid)!.set(part.node, whole);
        this.#unread.delete(earlier!);
        if (saved) this.#unread.set(whole, { jid: changed.jid, saved });
      }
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

  /** Gives the loaded parts their states. A return that history has had to drop keeps only its verdict and counts. */
  async loadStates(read: ReadReturns): Promise<void> {
    const unread = [...this.#unread];
    const loader = new ColumnsLoader();
    this.#unread = new Map();
    for (let from = 0; from < unread.length; from += RETURNS_READ_AT_ONCE) {
      const some = unread.slice(from, from + RETURNS_READ_AT_ONCE);
      const found = await read(some.map(([{ node }, { jid }]) => ({ jid, node })));
      some.forEach(([part, { saved }], index) =>
        Object.assign(part.late ?? part, { columns: loader.load(saved, found[index]) }),
      );
    }
  }

  /** Hands the database all that has changed since the last time. */
  stage(state: CorrelationState): void {
    atOnce(this.stageInSteps(state));
  }

  /** What changes between these steps is left for the next time, so `stage` has to follow before a write. */
  *stageInSteps(state: CorrelationState): Steps {
    const { graph } = state;
    const changed = state.takeChanges();
    for (const jid of changed.removedJobs) this.#removeJob(jid);
    // A run that has missed dispatches may claim any job, so none is left out while there is one.
    const savesAll = state.jobs.missingDispatches().length > 0;
    const jids = new Set([...changed.jobs, ...changed.nodes.keys(), ...(savesAll ? this.#skipped : [])]);
    for (const jid of jids) {
      yield;
      const job = graph.job(jid);
      if (!job) continue;
      if (savesAll || !canSkipPersisting(job, state.settings.traceJobs)) {
        this.#saveJob(job, changed.nodes.get(job.jid));
      } else {
        this.#removeJob(job.jid);
        this.#skipped.add(job.jid);
      }
    }
    for (const id of changed.orchestrationJids) {
      yield;
      this.#write('orchestration_jids', id, ORCHESTRATION_JID, graph.orchestrationJid(id));
    }
    for (const jid of changed.closedJobs) {
      yield;
      this.#write('closed_jobs', jid, CLOSED_JOB, state.exports.closed.peek(jid));
    }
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
    let onDisk = this.#onDisk.get(jid) ?? noNodesOnDisk();
    this.#onDisk.set(jid, onDisk);
    if (nodes.parts.size === 0 || (!changed && onDisk.keys.length > 0)) return;
    let size = 0;
    for (const part of nodes.parts.values()) size += sizeOf(part);
    // Once most of what is on disk is outdated, one record of all the nodes replaces it.
    if (onDisk.size > 3 * size || onDisk.keys.length >= MAX_NODE_RECORDS_PER_JOB) {
      for (const key of onDisk.keys) this.#database.delete('open_nodes', key);
      this.#onDisk.set(jid, (onDisk = noNodesOnDisk()));
    }
    const parts = [...(changed && onDisk.keys.length > 0 ? changed : nodes.parts.values())];
    const key = sortable(this.#nextNodesKey++);
    this.#write('open_nodes', key, CHANGED_NODES, {
      jid,
      parts: parts.map((part) => this.#openPart(job, part, onDisk)),
    });
    onDisk.keys.push(key);
  }

  /** What is to be written of a part, which it adds to `onDisk`. */
  #openPart({ nodes }: Job, part: NodePart, onDisk: NodesOnDisk): OpenPart {
    const { columns, end } = part.late ?? part;
    const saved = columns && this.#isInHistory(end!) ? saveColumns(columns) : undefined;
    // When history is full, the disk has no time for all states. These are the ones that get spans.
    const listed = <Result extends Partial<NodeResult>>(result: Result): Result =>
      result.columns && !(saved && result.columns === columns)
        ? withTopStates(result, fewStates(nodes.parts.size))
        : result;
    const { states, late } = part;
    const statesBefore = states && onDisk.listed.get(states);
    if (states) onDisk.listed.set(states, states.length);
    onDisk.size += sizeOf(part) - (statesBefore ?? 0);
    const own = statesBefore ? { ...part, states: states.slice(statesBefore) } : listed(part);
    return { part: late ? { ...own, late: listed(late) } : own, statesBefore, saved };
  }
}
