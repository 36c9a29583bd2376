/** The outcome of every state on every node. `history/` does the work, on the store's threads. */
import { setTimeout as sleep } from 'node:timers/promises';
import { checkDeadline, type Effort, type JobsQuery } from '../contract/queries.ts';
import type { HistoryGauges } from '../history/gauges.ts';
import type { KnownHighstates, NodesInHistory } from '../history/nodes.ts';
import type { Micros } from '../salt/clock.ts';
import type { JobResult, LateNode, PlainReturn } from '../trees/job-results.ts';
import type { JobInRun, StateRun } from '../trees/state-run.ts';
import type { Trace } from '../trees/tree.ts';
import type { Database } from './database.ts';
import { Gaps, type HistoryGap } from './gaps.ts';
import { QuestionQueue } from './question-queue.ts';
import type { Remote } from './threads.ts';
import type { Reader } from './worker/reader.ts';
import type { Writer } from './worker/writer.ts';
import type { ProblemAnswer } from '../contract/problems.ts';

const QUESTION_MILLIS = 10_000;
/** A reader notices its deadline only between statements. The caller is not kept waiting for that beyond this. */
const OVERRUN_MILLIS = 500;
/** While writes fail, a question goes ahead without what waits in memory. */
const WAIT_FOR_WRITE_MILLIS = 1000;

/** Records state runs, and answers questions about them. A question rejects with `QueryError` if it is bad or too slow. */
export class History {
  /** Rises whenever what is on disk has changed. */
  version = 0;
  /** No state run of a later time has been left out, for its age or for lack of room. */
  completeAfter: Micros = -Infinity;
  readonly gaps: Gaps;
  readonly #database: Database;
  readonly #readers: Remote<Reader>;
  readonly #questionMillis: number;
  readonly #queue = new QuestionQueue();
  #readingNodes: Promise<NodesInHistory> | undefined;
  #drift: Pick<HistoryGauges, 'driftedNodes' | 'recurring'> | undefined;

  constructor(database: Database, readers: Remote<Reader>, gaps = new Gaps(), questionMillis = QUESTION_MILLIS) {
    this.#database = database;
    this.#readers = readers;
    this.gaps = gaps;
    this.#questionMillis = questionMillis;
  }

  add(stateRun: StateRun): void {
    if (this.#database.isFull) {
      this.completeAfter = Math.max(this.completeAfter, stateRun.time);
      const { job, master, time, copy } = stateRun;
      // A copy is in its run's final return, and its jid may be made up.
      return this.gaps.add({ run: job.run, jid: copy ? job.run : job.jid, master, time });
    }
    this.#database.addStateRun(stateRun);
    this.#database.whenWritten(this.#changed);
  }

  addPlainReturn(returned: PlainReturn): void {
    const { job, master, time } = returned;
    if (this.#database.isFull) return this.gaps.add({ run: job.run, jid: job.jid, master, time });
    this.#database.addPlainReturn(returned);
    this.#database.whenWritten(this.#changed);
  }

  addJobs(jobs: readonly JobResult[]): void {
    for (const each of jobs) {
      const { job, master, start } = each;
      if (this.#database.isFull) this.gaps.add({ run: job.run, jid: job.jid, master, time: start });
      else this.#database.addJob(each);
    }
    this.#database.whenWritten(this.#changed);
  }

  addLateNode(late: LateNode): void {
    if (this.#database.isFull) return;
    this.#database.addLateNode(late);
    this.#database.whenWritten(this.#changed);
  }

  /** Gives jobs their final run, where that run is stored already. */
  link(jobs: readonly JobInRun[]): void {
    this.#database.linkJobs(jobs);
    this.#database.whenWritten(this.#changed);
  }

  /** Records that the keys of these nodes were deleted. */
  removeNodes(nodes: readonly string[], time: Micros): void {
    this.#database.removeNodes(nodes, time);
    this.#database.whenWritten(this.#changed);
  }

  /** The gap of the returns that have been read, and that questions do not see yet. */
  get backlog(): HistoryGap[] {
    const count = this.#database.overdueStateRuns(WAIT_FOR_WRITE_MILLIS * 0.9);
    const text = `History is catching up: it does not have ${count} of the latest returns yet.`;
    return count > 0 ? [{ code: 'catching_up', text, from: null, to: null }] : [];
  }

  readonly jobs = this.#question('jobs');
  readonly jobsByUser = this.#question('jobsByUser');
  readonly changes = this.#question('changes');
  readonly packages = this.#question('packages');
  readonly drift = this.#question('drift');
  readonly states = this.#question('states');
  readonly summary = this.#question('summary');
  readonly problems = this.#question('problems');
  /** Gives nothing if one of the runs is not kept. */
  readonly compare = this.#question('compare');

  /** A finished job, or the batch that it is a part of. */
  job(jid: string): Promise<Trace | undefined> {
    return this.#ask(() => this.#readers.call('job', jid));
  }

  nodesOfJobs(query: JobsQuery): Promise<string[]> {
    return this.#ask(() => this.#readers.call('nodesOfJobs', query));
  }

  /** The writer answers, since starting a reader takes longer than the question. Callers share one call, so writes go on. */
  nodes(known: KnownHighstates): Promise<NodesInHistory> {
    const read = (): Promise<NodesInHistory> =>
      this.#database.writer.call('nodes', known).finally(() => (this.#readingNodes = undefined));
    return this.#afterWrite(() => (this.#readingNodes ??= read()));
  }

  async problem(id: string, effort?: Effort): Promise<ProblemAnswer | undefined> {
    const problem = await this.#ask(() => this.#readers.call('problem', id, effort));
    return problem && { ...problem, notes: [...this.backlog, ...this.gaps.within({ from: problem.since })] };
  }

  weighProblems(): Promise<number | undefined> {
    return this.#database.writer.call('weighProblems', Date.now());
  }

  problemNews(after: number, known: string): Promise<ReturnType<Writer['problemNews']>> {
    return this.#database.writer.call('problemNews', after, known);
  }

  /** For saved runs, whose last event is at this time in milliseconds. */
  ageProblems(now: number): Promise<void> {
    return this.#database.writer.call('ageProblems', now);
  }

  /** What the gauges need. The writer answers, so that an exporter that nobody asks has no thread for reading. */
  async gauges(...which: Parameters<Writer['gauges']>): Promise<HistoryGauges> {
    const gauges = await this.#database.writer.call('gauges', ...which);
    // Half of an import shows drift that the other half ends, and that must fire no alert.
    if (!this.#drift || this.gaps.imports.size === 0)
      this.#drift = { driftedNodes: gauges.driftedNodes, recurring: gauges.recurring };
    return { ...gauges, ...this.#drift };
  }

  readonly #changed = (): void => void this.version++;

  /** A question of the readers, whose last argument is its deadline. */
  #question<Name extends keyof Reader>(name: Name) {
    type All = Parameters<Extract<Reader[Name], (...args: never[]) => unknown>>;
    return (...args: Required<All> extends [...infer Given, number] ? Given : never) =>
      this.#ask((deadline) => this.#readers.call(name, ...([...args, deadline] as unknown[] as All)));
  }

  #ask<T>(ask: (deadline: number) => Promise<T>): Promise<T> {
    return this.#afterWrite((deadline) => this.#queue.ask(ask, deadline));
  }

  async #afterWrite<T>(ask: (deadline: number) => Promise<T>): Promise<T> {
    const deadline = Date.now() + this.#questionMillis;
    const answered = new AbortController();
    const after = (millis: number): Promise<void> => sleep(millis, undefined, { signal: answered.signal });
    const overdue = after(this.#questionMillis + OVERRUN_MILLIS).then(() => checkDeadline(0) as never);
    const answer = Promise.race([this.#database.historyWritten(), after(WAIT_FOR_WRITE_MILLIS)]).then(() =>
      ask(deadline),
    );
    return Promise.race([answer, overdue]).finally(() => answered.abort());
  }
}
