import type { Micros } from '../../salt/clock.ts';
import type { Call, Fired } from '../../salt/facts.ts';
import { type Limit, Limits, type TrackerSettings } from '../settings.ts';
import { type ChangedKeys, Changes } from './changes.ts';
import { CustomEvents } from './custom-events.ts';
import { Dispatches } from './dispatches.ts';
import { Exports } from './exports.ts';
import { JobGraph } from './graph.ts';
import { Jobs } from './jobs.ts';
import { Links } from './links.ts';
import { NodeParts } from './nodes.ts';
import { OrchestrationJids } from './orchestration-jids.ts';
import type { ClosedJob, Job, JobSeen, OrchestrationJid, UpcomingJob } from './records.ts';
import { NamedSteps } from './steps.ts';
import { UpcomingJobs } from './upcoming-jobs.ts';

/** All that the checkpoint holds. */
export interface Snapshot {
  jobs: Job[];
  orchestrationJids: OrchestrationJid[];
  closedJobs: ClosedJob[];
  upcomingJobs: [jid: string, UpcomingJob][];
  unlinkedEvents: Fired[];
}

/** All that the correlation knows. `graph` reads it, and each of the other members owns one part of it. */
export class CorrelationState {
  readonly settings: TrackerSettings;
  /** The time on the exporter's clock. */
  nowMillis = 0;
  readonly graph: JobGraph;
  readonly jobs: Jobs;
  readonly nodes: NodeParts;
  readonly steps: NamedSteps;
  readonly links: Links;
  readonly orchestrationJids: OrchestrationJids;
  readonly dispatches: Dispatches;
  readonly events: CustomEvents;
  readonly exports: Exports;
  readonly upcomingJobs: UpcomingJobs;
  /** The masters that a syndic has reported to. It is not saved. */
  readonly mastersOfSyndics = new Set<string>();
  readonly #changes = new Changes();
  readonly #limits: Limits;

  constructor(settings: TrackerSettings, onRefused: (limit: Limit) => void) {
    const changes = this.#changes;
    this.settings = settings;
    this.#limits = new Limits(settings, onRefused);
    this.jobs = new Jobs(changes);
    this.orchestrationJids = new OrchestrationJids(changes);
    this.graph = new JobGraph(this.jobs.byJid, this.orchestrationJids.byId);
    this.nodes = new NodeParts(changes, this.jobs, this.#limits, settings.maxStateBytes);
    this.steps = new NamedSteps(changes);
    this.links = new Links(changes, this.graph);
    this.dispatches = new Dispatches(changes);
    this.events = new CustomEvents(changes, this.#limits);
    this.exports = new Exports(changes);
    this.upcomingJobs = new UpcomingJobs(changes);
  }

  /** Rises with every change to an open job. */
  get version(): number {
    return this.#changes.version;
  }

  /** Rises with every change to this job or to anything below it. */
  versionOf(top: Job): number {
    const { jobs, orchestrationJids } = this.#changes.versions;
    const of = ({ jid, orchestrationJid }: Job): number =>
      Math.max(jobs.get(jid) ?? 0, orchestrationJids.get(orchestrationJid ?? jid) ?? 0);
    return this.graph.withDescendants(top).reduce((latest, job) => Math.max(latest, of(job)), 0);
  }

  /**
   * Loads a checkpoint, and from now on collects changes for the next. The last exporter ran until `stoppedMillis`, and
   * the time since then does not count as silence.
   */
  restore(saved: Snapshot, nowMillis: number, stoppedMillis = 0): void {
    this.nowMillis = nowMillis;
    for (const fact of saved.unlinkedEvents) this.events.addUnlinked(fact);
    for (const [jid, upcoming] of saved.upcomingJobs) this.upcomingJobs.update(jid, upcoming);
    for (const closed of saved.closedJobs.toSorted((a, b) => a.end - b.end)) this.exports.setClosed(closed);
    const jobs = saved.jobs.toSorted((a, b) => a.start - b.start);
    for (const job of jobs) {
      const silentBeforeMillis = (job.silentBeforeMillis ?? 0) + Math.max(0, stoppedMillis - job.arrivedMillis);
      this.#add({ ...job, arrivedMillis: this.nowMillis, ...(silentBeforeMillis > 0 && { silentBeforeMillis }) });
    }
    for (const orchJid of saved.orchestrationJids) this.orchestrationJids.add(orchJid);
    this.dispatches.restore(saved.orchestrationJids);
    this.#changes.take();
    // With its old time on disk, the next restart would count this downtime.
    for (const job of this.exports.unsent) if (job.silentBeforeMillis) this.#changes.editJob(job, job);
  }

  /** How many jobs have changed since the last checkpoint. */
  get changedJobs(): number {
    return this.#changes.jobCount;
  }

  takeChanges(): ChangedKeys {
    return this.#changes.take();
  }

  /** Whether a job is at the top of a trace that is still open. */
  isOpenTop(job: Job): boolean {
    return this.exports.unsent.has(job) && !this.graph.parentOf(job);
  }

  /** Opens a job, unless too many are open. */
  openJob(jid: string, master: string, call: Call, start: Micros, seen?: Partial<JobSeen>): Job | undefined {
    if (!this.#limits.admits('open_jobs', this.graph.jobs.size)) return undefined;
    return this.#add({
      jid,
      master,
      call,
      start,
      end: start,
      arrivedMillis: this.nowMillis,
      seen: { published: false, ...seen },
      nodes: { parts: new Map(), pending: 0 },
      links: { calls: [] },
      plan: { steps: [] },
      events: { list: [], dropped: 0 },
      exported: {},
    });
  }

  /** Notes that an event of a job, stamped `at`, has just arrived. */
  recordActivity(job: Job, at: Micros): void {
    this.jobs.recordActivity(job, at, this.nowMillis);
  }

  removeJob(job: Job): void {
    this.jobs.remove(job);
    this.nodes.forget(job);
    this.exports.forget(job);
    this.orchestrationJids.forget(job);
    this.upcomingJobs.remove(job.jid);
  }

  removeOrchestrationJid(orchJid: OrchestrationJid): void {
    this.dispatches.stopMatching(orchJid);
    this.orchestrationJids.remove(orchJid);
    this.#changes.versions.orchestrationJids.delete(orchJid.id);
  }

  #add(job: Job): Job {
    this.jobs.add(job);
    this.nodes.add(job);
    this.exports.track(job);
    this.orchestrationJids.track(job);
    return job;
  }
}
