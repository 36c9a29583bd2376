/** What is going on now: the open runs, and each node's current or last run. */
import type { Baselines } from '../baselines/baselines.ts';
import { addExpectations, expectedEnd } from '../baselines/expectations.ts';
import { DAY_MILLIS } from '../contract/time-text.ts';
import { type Steps, takeSteps } from '../lockstep.ts';
import { type Arrival, arrivalOf, type Job } from '../runs/state/records.ts';
import type { Tracker } from '../runs/tracker.ts';
import type { Micros } from '../salt/clock.ts';
import type { Sighted } from '../salt/facts.ts';
import { allWork, type Trace, type WorkTree } from '../trees/tree.ts';
import { markRetriedStep } from './attempts.ts';
import { DeletedKeys } from './deleted-keys.ts';
import { type DownNodes, unlessDown } from './down-nodes.ts';
import { currentOrLast, lastRunKey, LastRunsOfNodes, type NodeInRun, ownRows } from './latest-runs.ts';
import { nodeRows, nodeRowsInSteps, toMillis } from './node-rows.ts';
import { markRollbackSteps } from './rollbacks.ts';
import { RunOrder } from './run-order.ts';
import { stallsAfter } from './stalls.ts';
import { summarise } from './summaries.ts';
import type { NodeRow, RunSummary } from '../contract/runs.ts';

export { currentOrLast, lastRunKey, type NodeInRun, ownRows };

/** A run with its summary and its nodes' rows. */
export interface RunView {
  trace: Trace;
  summary: RunSummary;
  rows: NodeRow[];
  /** Its place among the runs that the exporter has seen end: see `RunOrder`. Without it, Salt's stamps decide. */
  order?: number;
  /** Of a run that goes on: about what the master's clock shows. Without it, time ends with the run's last event. */
  now?: Micros;
}

const MIN_REFRESH_MILLIS = 100;
/** The pause after a rebuild, as a multiple of its duration. So rebuilding takes at most a fifth of the time. */
const REFRESH_PAUSE_FACTOR = 4;
/** Within this time of a step's failure, Salt starts the next step or returns, unless it is going to retry. */
const MOVES_ON_MILLIS = 1000;
/** While a run is silent, its `now` moves on in steps of this length. */
export const NOW_STEP_MILLIS = 2000;

/** The view of a trace in its current state. */
export function viewOf(trace: Trace): RunView {
  const rows = nodeRows(trace);
  return { trace, rows, summary: summarise(trace, rows) };
}

/** Small values that outlast a restart. */
interface Notes {
  note<Value>(name: string): Value | undefined;
  saveNote(name: string, value: unknown): void;
}

interface LiveRunsOptions {
  /** Tells the IDs of the steps that the user has named as rollbacks. */
  isRollback?: (id: string) => boolean;
  /** The system's time, if that is not `clock`. It can step. */
  wallClock?: () => number;
  /** Whoever reads has called `refresh` in turns before, so reading never rebuilds a view. */
  isRefreshedInTurns?: boolean;
}

/** The view of an open run, and what it was made from. */
interface BuiltView {
  view: RunView;
  versions: string;
  /** When it changes next if no event comes. */
  changesAt: number;
  /** When its last event came, if it goes on. */
  silentSince?: number;
}

/** Builds views when they are asked for, and keeps each while its run does not change. */
export class LiveRuns {
  readonly baselines: Baselines;
  downNodes: DownNodes | undefined;
  readonly #tracker: Tracker;
  readonly #clock: () => number;
  readonly #wallClock: () => number;
  readonly #isRollback: ((id: string) => boolean) | undefined;
  readonly #isRefreshedInTurns: boolean;
  readonly #last = new LastRunsOfNodes();
  #order = new RunOrder();
  #deletedKeys = new DeletedKeys();
  #open: readonly RunView[] | undefined = [];
  /** The views of the open runs, by jid. */
  readonly #views = new Map<string, BuiltView>();
  /** The refresh that is under way: the steps for each run that is left, the oldest last, and how long it has taken. */
  #refreshing: { left: Steps[]; millis: number } | undefined;
  #built = { version: -1, notAgainBefore: 0 };
  /** When a view changes next if no event comes. */
  #changesAt = Infinity;
  #version = 0;

  /** `clock` is the tracker's, in milliseconds since the epoch. */
  constructor(tracker: Tracker, baselines: Baselines, clock: () => number, options: LiveRunsOptions = {}) {
    this.#isRollback = options.isRollback;
    this.#isRefreshedInTurns = options.isRefreshedInTurns ?? false;
    this.#wallClock = options.wallClock ?? clock;
    this.#tracker = tracker;
    this.baselines = baselines;
    this.#clock = clock;
  }

  /** Goes on from what the last exporter noted beside its runs, and keeps those notes up to date. */
  keepNotes(notes: Notes): void {
    this.#order = new RunOrder(notes.note('run-order'), (value) => notes.saveNote('run-order', value));
    this.#deletedKeys = new DeletedKeys(notes.note('deleted-keys'), (value) => notes.saveNote('deleted-keys', value));
  }

  /** Increases whenever anything here may have changed. */
  get version(): number {
    this.open();
    return this.#version + (this.downNodes?.downVersion ?? 0);
  }

  /** The top-level orchestrations and state runs that are open. */
  open(): readonly RunView[] {
    if (this.#isRefreshedInTurns) this.#tracker.closer.finishClosing();
    else this.refresh(() => false);
    return (this.#open ??= Array.from(this.#views.values(), ({ view }) => view));
  }

  /** The top-level jobs of any function that are open, or the one that has this jid in it. They are built anew. */
  *openTraces(jid?: string): Steps<Trace[]> {
    const { graph, exports } = this.#tracker.state;
    const jobs = jid === undefined ? [...exports.unsent] : [graph.job(jid) ?? []].flat();
    const traces: Trace[] = [];
    for (const top of new Set(jobs.map((job) => graph.withAncestors(job).at(-1)!))) {
      const trace = yield* this.#tracker.openTrace(top);
      if (trace) traces.push(trace);
      yield;
    }
    // One that has begun to close meanwhile has to be in history.
    while (!this.#tracker.closer.finishClosing(() => true)) yield;
    return traces;
  }

  /** Rebuilds the views of the runs that have changed. It gives false if `isTimeUp` made it leave some. */
  refresh(isTimeUp: () => boolean): boolean {
    // A run that is closing is neither open nor finished.
    if (!this.#tracker.closer.finishClosing(isTimeUp)) return false;
    const now = this.#clock();
    const refreshing = (this.#refreshing ??= this.#beginRefresh(now));
    if (!refreshing) return true;
    const { left } = refreshing;
    while (left.length > 0 && takeSteps(left.at(-1)!, isTimeUp)) {
      left.pop();
      if (isTimeUp()) break;
    }
    const done = this.#clock();
    refreshing.millis += done - now;
    if (left.length > 0) return false;
    this.#built.notAgainBefore = done + Math.max(MIN_REFRESH_MILLIS, refreshing.millis * REFRESH_PAUSE_FACTOR);
    this.#refreshing = undefined;
    return true;
  }

  #beginRefresh(now: number): { left: Steps[]; millis: number } | undefined {
    const { version } = this.#tracker.state;
    const isCurrent = version === this.#built.version && now < this.#changesAt;
    if (isCurrent || now < this.#built.notAgainBefore) return undefined;
    this.#built.version = version;
    this.#changesAt = Infinity;
    const runs = this.#tracker.openRuns();
    const jids = new Set(runs.map(({ jid }) => jid));
    for (const jid of this.#views.keys()) if (!jids.has(jid)) this.#setView(jid, undefined);
    return { left: runs.reverse().map((run) => this.#refreshWhileOpen(run)), millis: 0 };
  }

  /** Between any two steps a run may close, or find its parent. */
  *#refreshWhileOpen(run: Job): Steps {
    const steps = this.#refreshRun(run, this.#clock());
    while (this.#tracker.state.isOpenTop(run) && !steps.next().done) yield;
    if (!this.#tracker.state.isOpenTop(run)) this.#setView(run.jid, undefined);
  }

  *#refreshRun(run: Job, now: number): Steps {
    // What is expected of a run's steps changes with the baselines.
    const versions = `${this.#tracker.state.versionOf(run)} ${this.baselines.version}`;
    let built = this.#views.get(run.jid);
    if (built?.versions !== versions || now >= built.changesAt) {
      const trace = yield* this.#tracker.openTrace(run);
      this.#setView(run.jid, (built = trace && { ...(yield* this.#viewOfOpen(trace, now)), versions }));
    }
    if (!built) return;
    this.#changesAt = Math.min(this.#changesAt, built.changesAt);
    if (built.silentSince !== undefined && this.#moveOn(built, built.silentSince, now)) this.#setView(run.jid, built);
  }

  #setView(jid: string, built: BuiltView | undefined): void {
    if (built) this.#views.set(jid, built);
    else if (!this.#views.delete(jid)) return;
    this.#open = undefined;
    this.#version++;
  }

  /** Sets a view's `now`, which leaves its rows as they are. It gives true if that has changed. */
  #moveOn(built: BuiltView, silentSince: number, now: number): boolean {
    const silence = Math.max(0, Math.floor((now - silentSince) / NOW_STEP_MILLIS)) * NOW_STEP_MILLIS;
    this.#changesAt = Math.min(this.#changesAt, silentSince + silence + NOW_STEP_MILLIS);
    const { view } = built;
    const at = view.trace.tree.end + silence * 1000;
    if (view.now !== at) built.view = { ...view, now: at };
    return built.view !== view;
  }

  *#viewOfOpen(trace: Trace, now: number): Steps<Omit<BuiltView, 'versions'>> {
    let changesAt = Infinity;
    yield;
    const { root, tree } = markRollbackSteps(addExpectations(trace, this.baselines), this.#isRollback);
    const baselineOf = (name: string) => this.baselines.of(root.master, name);
    const all = [...allWork(tree)];
    // Silence is timed by this, since the master's clock may differ from ours.
    const arrival = arrivalOf(this.#tracker.state.graph.jobsOf(all.map(({ jid }) => jid)));
    const lastEvent = arrival.lastMillis;
    const isSilentFor = (millis: number): boolean => {
      if (now < lastEvent + millis) changesAt = Math.min(changesAt, lastEvent + millis);
      return now >= lastEvent + millis;
    };
    const unmarks = all.map((run) =>
      run.kind === 'orchestration'
        ? markRetriedStep(run, baselineOf(run.name)?.steps ?? [], () => isSilentFor(MOVES_ON_MILLIS))
        : undefined,
    );
    const allowed = stallsAfter(tree, (name) => baselineOf(name)?.proven === true);
    const isStalled = allowed !== undefined && isSilentFor(toMillis(allowed));
    // A runner that has died retries nothing, so its last failure stands.
    if (isStalled) for (const unmark of unmarks) unmark?.();
    const hasEnd = tree.kind === 'orchestration' && !isStalled;
    const end = hasEnd ? expectedEnd(tree, root.master, this.baselines, now * 1000) : undefined;
    yield;
    const rows = yield* nodeRowsInSteps(trace, isStalled);
    const view: RunView = { trace, rows, summary: summarise(trace, rows, end) };
    if (isStalled) view.summary.stalledSince = toMillis(tree.end);
    // A run that has ended stays open for a moment, and must rank as it will once it has closed.
    if (tree.verdict) view.order = this.#order.at(this.#wallClock(), this.#ageOf(tree, arrival, now));
    return { view, changesAt, silentSince: tree.verdict || isStalled ? undefined : lastEvent };
  }

  /** How long ago a run ended. What comes from a job cache or is sent again may be old, and only its stamps tell how old. */
  #ageOf(tree: WorkTree, { stored, lastMillis }: Arrival, now: number): number {
    const byStamps = this.#wallClock() - toMillis(tree.end);
    return stored || byStamps > DAY_MILLIS ? byStamps : now - lastMillis;
  }

  /** Records a run that the tracker is closing, and gives its view. */
  close(trace: Trace, arrival: Arrival, rows: NodeRow[], closedAt: number): RunView {
    const age = this.#ageOf(trace.tree, arrival, this.#tracker.state.nowMillis);
    const view = { trace, rows, summary: summarise(trace, rows), order: this.#order.next(closedAt, age) };
    this.remember(view, closedAt);
    return view;
  }

  /** Takes in a change to minions' keys. */
  sighted(fact: Sighted, master: string): void {
    if (this.#deletedKeys.sighted(fact, master, this.#wallClock())) this.#version++;
  }

  /** Records a finished run, or records it again after a late return. */
  remember(view: Omit<RunView, 'trace'>, closedAt: number): void {
    if (this.#views.delete(view.summary.jid)) this.#open = undefined;
    this.#version++;
    this.#last.add(view, closedAt);
  }

  /** Forgets the runs that ended before this time. */
  forget(before: number): void {
    if (this.#last.forget(before)) this.#version++;
    this.#deletedKeys.forget(before);
  }

  /**
   * Each node's current or last run, among the runs that `wanted` accepts. Only a node's last run of each name is known
   * here, and `older` adds to those. A node that went down before `until` has not returned.
   */
  nodes(wanted?: (run: RunSummary) => boolean, older: NodeInRun[] = [], until = Infinity): NodeInRun[] {
    const open = this.open().flatMap((view) => (wanted?.(view.summary) === false ? [] : ownRows(view)));
    const lists = [older, this.#last.all(wanted), open].map((list) =>
      list.filter(({ row }) => !this.#deletedKeys.hides(row)),
    );
    return currentOrLast(...lists).map((each) => unlessDown(each, this.downNodes, until));
  }
}
