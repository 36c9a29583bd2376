import { LRUCache } from 'lru-cache';
import type { Micros } from '../salt/clock.ts';
import type { Call, Fields, Fired } from '../salt/facts.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { Root } from '../trees/tree.ts';
import { DispatchIndex } from './dispatch-index.ts';
import type { Closed, Dispatch, Job, Scope, Step } from './model.ts';
import type { Limit, TrackerSettings } from './settings.ts';

/** The keys of the records that changed since they were last taken. A key with no record was deleted. */
export interface Changes {
  /** Jobs that were removed. One of the same jid may have been opened since. */
  removed: Set<string>;
  jobs: Set<string>;
  nodes: Map<string, Set<NodePart>>;
  scopes: Set<string>;
  closed: Set<string>;
}

/** Everything that is open, as the store gives it back. */
export interface SavedWork {
  jobs: Job[];
  scopes: Scope[];
  closed: Closed[];
  loose: Fired[];
}

const MAX_CLOSED = 10_000;
const MAX_CLOSED_CHARACTERS = 8_000_000;
const MAX_NOTES = 1000;

const noChanges = (): Changes => ({
  removed: new Set(),
  jobs: new Set(),
  nodes: new Map(),
  scopes: new Set(),
  closed: new Set(),
});

/** The name that people know a job by. */
export const nameOfCall = (call: Call): string => call.sls ?? call.function;

/** The open jobs and scopes, the ways between them, and what has changed. */
export class OpenWork {
  readonly settings: TrackerSettings;
  readonly refuse: (limit: Limit) => void;
  readonly jobs = new Map<string, Job>();
  readonly unsent = new Set<Job>();
  readonly scopes = new Map<string, Scope>();
  readonly dispatches = new DispatchIndex();
  /** Top-level runs that will announce their steps under a jid that is not known yet. */
  readonly scopeless = new Set<Job>();
  /** Jobs whose arguments name a function that they may call. */
  readonly callers = new Set<Job>();
  readonly closed = new LRUCache<string, Closed>({
    max: MAX_CLOSED,
    maxSize: MAX_CLOSED_CHARACTERS,
    sizeCalculation: (closed) => 1 + closed.answered.length,
    dispose: (_closed, jid) => this.#changes?.closed.add(jid),
  });
  /** What was said of a jid in the moment before its `new`. */
  readonly notes = new LRUCache<string, { batch?: string[]; run?: string; step?: string }>({ max: MAX_NOTES });
  /** Recent custom events that nothing has claimed yet. */
  loose: Fired[] = [];
  /** The time on the exporter's clock, in milliseconds. */
  now = 0;
  /** Rises with every change. */
  version = 0;
  #changes: Changes | undefined;

  constructor(settings: TrackerSettings, refuse: (limit: Limit) => void) {
    this.settings = settings;
    this.refuse = refuse;
  }

  /** Takes up saved work, and from now on notes what changes. The time that the exporter was down is not silence. */
  restore(saved: SavedWork): void {
    this.#changes = noChanges();
    this.loose = saved.loose;
    for (const closed of saved.closed.toSorted((a, b) => a.end - b.end)) this.closed.set(closed.jid, closed);
    for (const job of saved.jobs.toSorted((a, b) => a.start - b.start)) this.index({ ...job, heardAt: this.now });
    for (const scope of saved.scopes) this.scopes.set(scope.jid, scope);
    const open = saved.scopes.flatMap((scope) => scope.dispatches).filter((dispatch) => !dispatch.settled);
    for (const dispatch of open.sort((a, b) => a.at - b.at)) this.dispatches.add(dispatch);
  }

  takeChanges(): Changes {
    const changes = this.#changes ?? noChanges();
    this.#changes = noChanges();
    return changes;
  }

  /** Opens a job, unless too many are open. */
  open(jid: string, master: string, call: Call, start: Micros): Job | undefined {
    if (this.jobs.size >= this.settings.maxOpenJobs) {
      this.refuse('open_jobs');
      return undefined;
    }
    const job: Job = {
      jid,
      master,
      call,
      start,
      end: start,
      heardAt: this.now,
      published: false,
      nodes: new Map(),
      pending: 0,
      failedStates: 0,
      calls: [],
      events: [],
      droppedEvents: 0,
      steps: [],
    };
    this.index(job);
    this.touch(job);
    return job;
  }

  /** Files a job by what is known of its call. */
  index(job: Job): void {
    const { call } = job;
    this.jobs.set(job.jid, job);
    if (!job.sent) this.unsent.add(job);
    if (call.mentions) this.callers.add(job);
    if (call.isOrchestration && job.published && !job.scope && !job.verdict) this.scopeless.add(job);
    else this.scopeless.delete(job);
  }

  remove(job: Job): void {
    this.jobs.delete(job.jid);
    for (const set of [this.unsent, this.scopeless, this.callers]) set.delete(job);
    this.version++;
    this.#changes?.removed.add(job.jid);
    this.#changes?.jobs.delete(job.jid);
    this.#changes?.nodes.delete(job.jid);
  }

  removeScope(scope: Scope): void {
    for (const dispatch of scope.dispatches) this.dispatches.delete(dispatch);
    this.scopes.delete(scope.jid);
    this.touchScope(scope);
  }

  close(closed: Closed): void {
    this.closed.set(closed.jid, closed);
    this.#changes?.closed.add(closed.jid);
  }

  /** Notes a sign of life. */
  hear(job: Job, at: Micros): void {
    job.heardAt = this.now;
    if (at > job.end && !job.sent && !job.verdict) job.end = at;
    this.touch(job);
  }

  touch(job: Job): void {
    this.version++;
    this.#changes?.jobs.add(job.jid);
  }

  touchNode(job: Job, part: NodePart): void {
    const nodes = this.#changes?.nodes;
    if (nodes && !nodes.get(job.jid)?.add(part)) nodes.set(job.jid, new Set([part]));
  }

  touchScope(scope: Scope): void {
    this.version++;
    this.#changes?.scopes.add(scope.jid);
  }

  jobsOf(jids: readonly string[]): Job[] {
    return jids.map((jid) => this.jobs.get(jid)).filter((job) => job !== undefined);
  }

  scopeOf(job: Job): Scope | undefined {
    return job.scope === undefined ? undefined : this.scopes.get(job.scope);
  }

  dispatchOf({ place }: Job): Dispatch | undefined {
    return place?.by === 'dispatch' ? this.scopes.get(place.scope)?.dispatches[place.dispatch] : undefined;
  }

  stepOf({ place }: Job): Step | undefined {
    return place?.by === 'step' ? this.jobs.get(place.run)?.steps.find((step) => step.key === place.step) : undefined;
  }

  /** The orchestration that fired a dispatch, or most likely did. */
  runOf(dispatch: Dispatch): Job | undefined {
    return this.jobs.get(dispatch.nested ?? '') ?? this.jobs.get(this.scopes.get(dispatch.scope)?.owner ?? '');
  }

  parentOf(job: Job): Job | undefined {
    const { place } = job;
    if (!place) return undefined;
    if (place.by !== 'dispatch') return this.jobs.get(place.by === 'step' ? place.run : place.job);
    const dispatch = this.dispatchOf(job);
    return dispatch && this.runOf(dispatch);
  }

  /** The job and all above it, nearest first. */
  lineage(job: Job): Job[] {
    const lineage = [job];
    for (let up = this.parentOf(job); up && !lineage.includes(up); up = this.parentOf(up)) lineage.push(up);
    return lineage;
  }

  /** The metadata that reaches a job from above. The nearer value wins. */
  inherited(job: Job): Fields | undefined {
    const layers = this.lineage(job).flatMap((each) => [
      each === job ? undefined : each.call.metadata,
      this.stepOf(each)?.metadata,
    ]);
    return layers.reduceRight(inherit, undefined);
  }

  rootOf(job: Job): Root {
    const top = this.lineage(job).at(-1)!;
    const { jid, master, call } = top;
    return top.revival?.root ?? { jid, master, name: nameOfCall(call), dry: call.dry, traceParent: call.traceParent };
  }
}

/** Metadata as it stands one level down. */
export function inherit(above: Fields | undefined, own: Fields | undefined): Fields | undefined {
  return above && own ? { ...above, ...own } : (own ?? above);
}
