/** Adds one batch of state runs. Each return counts once, however often it is met and under whichever jid. */
import { inLockstep, type Steps } from '../../lockstep.ts';
import type { Micros } from '../../salt/clock.ts';
import type { JobInRun } from '../../trees/state-run.ts';
import { BlockWriter, dayOf, dropTotals, editRecords } from '../tables/blocks.ts';
import { type GivenLists, type ListReader, listsOfWriter, ListWriter } from '../tables/catalog.ts';
import { floorsFor } from '../tables/floors.ts';
import { isFirst, keepJob, saveJob } from '../tables/jobs.ts';
import { ChangedNodes } from '../tables/nodes.ts';
import type { PackedStateRun } from './packed.ts';
import { packRecord, recordWithIds } from '../tables/records.ts';
import type { Sql } from '../sql.ts';
import {
  deleteStateRuns,
  findByFingerprint,
  findStateRun,
  hasCopies,
  insertStateRun,
  lastStateRunId,
  type SavedStateRun,
} from '../tables/state-runs.ts';
import { StateFailures } from '../problems/state-failures.ts';

/** Of two accounts of one return, the one with all states is kept, and else the original. */
const quality = ({ partial, copy }: PackedStateRun | SavedStateRun): number => (partial ? 0 : 2) + (copy ? 0 : 1);

/** It remembers what it has read, so it is for one transaction, in which it is called once. */
export class Additions {
  readonly #sql: Sql;
  readonly #storedAt: Micros;
  readonly #listOf: ListReader;
  readonly #lists: ListWriter;
  readonly #blocks: BlockWriter;
  readonly #nodes: ChangedNodes;
  readonly #failures: StateFailures;
  /** Each job's context by its id. A later state run may move the job before an earlier one has its record. */
  readonly #contexts = new Map<number, number>();
  #lastId: number;
  #hasCopies: boolean;
  /** The job that was saved last, and the day until which its context is kept. */
  #lastJob: { job: JobInRun; day: number; id: number } | undefined;

  constructor(sql: Sql, lists: GivenLists, storedAt: Micros) {
    this.#sql = sql;
    this.#storedAt = storedAt;
    this.#listOf = listsOfWriter(sql);
    this.#lists = new ListWriter(sql, lists, this.#listOf);
    this.#blocks = new BlockWriter(sql);
    this.#nodes = new ChangedNodes(sql, storedAt);
    this.#failures = new StateFailures(sql, this.#listOf, storedAt);
    this.#lastId = lastStateRunId(sql);
    this.#hasCopies = hasCopies(sql);
  }

  /** Returns how many were new. */
  add(runs: readonly PackedStateRun[]): number {
    const firstId = this.#lastId;
    inLockstep(
      runs,
      (run) => this.#add(run),
      ({ node }) => [node],
    );
    this.#blocks.flush();
    this.#nodes.save(this.#listOf);
    this.#failures.save();
    return this.#lastId - firstId;
  }

  *#add(run: PackedStateRun): Steps {
    const sql = this.#sql;
    this.#hasCopies ||= run.copy;
    const sameJid = isFirst(sql, run.job.jid, `node ${run.node}`)
      ? undefined
      : findStateRun(sql, run.job.jid, run.node);
    const known = sameJid ?? (this.#hasCopies ? findByFingerprint(sql, run) : undefined);
    yield;
    if (!known) return yield* this.#insert(run, ++this.#lastId, this.#saveJob(run, run.time), null);
    if (sameJid) this.#saveJob(run, run.time);
    const saved = sameJid ?? this.#addJid(known, run);
    if (quality(run) > quality(saved)) yield* this.#replace(saved, run);
  }

  /** Gives the job's id. */
  #saveJob(run: PackedStateRun, time: Micros): number {
    const { job } = run;
    // A context is kept until the end of a day, and a time on the stroke of midnight belongs to the day before.
    const day = dayOf(time - 1);
    if (this.#lastJob?.job === job && day <= this.#lastJob.day) return this.#lastJob.id;
    const { id, context } = saveJob(this.#sql, run, time, this.#nodes, () => this.#blocks.flush());
    this.#contexts.set(id, context);
    this.#lastJob = { job, day, id };
    return id;
  }

  /** Records that a known return also goes by this state run's jid. It has room for an original's and one copy's. */
  #addJid(known: SavedStateRun, run: PackedStateRun): SavedStateRun {
    if (known.original_job !== null || (known.copy && run.copy)) return known;
    const id = this.#saveJob(run, Math.max(run.time, known.time));
    const [job, original] = run.copy ? [id, known.job] : [known.job, id];
    this.#sql.run('UPDATE history_state_runs SET job = ?, original_job = ? WHERE id = ?', [job, original, known.id]);
    if (run.copy) {
      this.#blocks.flush();
      editRecords(this.#sql, [known], (record) => {
        record.writeContext(this.#contexts.get(id)!);
        if (record.routine) this.#nodes.reconsider(record.node);
      });
    }
    return { ...known, job, original_job: original };
  }

  #replace(saved: SavedStateRun, run: PackedStateRun): Steps {
    const { id, job, original_job: originalJob } = saved;
    if (originalJob !== null) keepJob(this.#sql, originalJob, run.time);
    this.#contexts.set(job, keepJob(this.#sql, job, run.time));
    this.#blocks.flush();
    this.#failures.replacing(id, run);
    deleteStateRuns(this.#sql, [saved]);
    // It keeps its id, which the totals of its new day may claim to cover.
    dropTotals(this.#sql, dayOf(run.time));
    this.#nodes.removed(saved.node, saved.time);
    // It may arrive long after the node's later returns.
    return this.#insert({ ...run, live: false }, id, job, originalJob);
  }

  *#insert(run: PackedStateRun, id: number, job: number, originalJob: number | null): Steps {
    yield;
    const { node, epoch } = this.#nodes.place(run);
    yield;
    const shared = this.#lists.save(run.list, run.time, run.standIn);
    const list = run.names === undefined ? shared : this.#lists.saveWithNames(shared, run.names, run.time);
    const bytes = Buffer.from(run.record, 'latin1');
    const record = recordWithIds(bytes, { id, node: node.id, context: this.#contexts.get(job)!, list });
    const floors = this.#lists.isShared(shared) ? floorsFor(this.#sql, shared, record) : undefined;
    const stored = floors ? packRecord(bytes, floors) : bytes;
    const { block, start } = this.#blocks.append(run.time, stored);
    const row = { block, start, size: stored.length, job, originalJob, epoch, storedAt: this.#storedAt };
    yield* insertStateRun(this.#sql, run, record, row, this.#listOf(list));
    node.added?.push(record);
    this.#failures.added(run, record, node);
  }
}
