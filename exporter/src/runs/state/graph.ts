import type { Fields } from '../../salt/facts.ts';
import type { Root } from '../../trees/tree.ts';
import {
  type Dispatch,
  type Job,
  slsOrFunction,
  type OrchestrationJid,
  type Role,
  roleOf,
  type Step,
} from './records.ts';

/** Metadata as it stands one level down. The nearer value wins. */
export function inherit(above: Fields | undefined, own: Fields | undefined): Fields | undefined {
  return above && own ? { ...above, ...own } : (own ?? above);
}

const hasRole = (job: Job, parent: Dispatch | Step, role: Role): boolean =>
  job.links.parent?.by === ('key' in parent ? 'step' : 'dispatch') && roleOf(job) === role;

/** Finds open jobs, and their parents and children. It only reads. */
export class JobGraph {
  readonly jobs: ReadonlyMap<string, Job>;
  readonly orchestrationJids: ReadonlyMap<string, OrchestrationJid>;

  constructor(jobs: JobGraph['jobs'], orchestrationJids: JobGraph['orchestrationJids']) {
    this.jobs = jobs;
    this.orchestrationJids = orchestrationJids;
  }

  job(jid: string | undefined): Job | undefined {
    return jid === undefined ? undefined : this.jobs.get(jid);
  }

  orchestrationJid(id: string | undefined): OrchestrationJid | undefined {
    return id === undefined ? undefined : this.orchestrationJids.get(id);
  }

  /** The job with this jid, or else the run that dispatches its steps under it. */
  jobOrOwner(jid: string): Job | undefined {
    return this.jobs.get(jid) ?? this.job(this.orchestrationJids.get(jid)?.owner);
  }

  /** Those of these jobs that are still open. */
  jobsOf(jids: readonly string[]): Job[] {
    return jids.map((jid) => this.jobs.get(jid)).filter((job) => job !== undefined);
  }

  /** The jobs that have this role under a dispatch or a step. */
  jobsIn(parent: Dispatch | Step, role: Role): Job[] {
    return this.jobsOf(parent.jobs).filter((job) => hasRole(job, parent, role));
  }

  /** How many those are. It stops counting at `most`, since a batch can have thousands. */
  countIn(parent: Dispatch | Step, role: Role, most: number): number {
    let count = 0;
    for (const jid of parent.jobs) {
      const job = this.jobs.get(jid);
      if (job && hasRole(job, parent, role) && ++count === most) break;
    }
    return count;
  }

  /** The job that came first under a dispatch, if it has this role. */
  firstIn(dispatch: Dispatch, role: Role): Job | undefined {
    const job = this.job(dispatch.jobs[0]);
    return job && hasRole(job, dispatch, role) ? job : undefined;
  }

  orchestrationJidOf(run: Job): OrchestrationJid | undefined {
    return this.orchestrationJid(run.orchestrationJid);
  }

  /** All dispatches under the same orchestration jid as this one, in order. */
  siblingsOf(dispatch: Dispatch): readonly Dispatch[] {
    return this.orchestrationJids.get(dispatch.orchestrationJid)!.dispatches;
  }

  dispatchOf({ links: { parent } }: Job): Dispatch | undefined {
    if (parent?.by !== 'dispatch') return undefined;
    return this.orchestrationJids.get(parent.orchestrationJid)?.dispatches[parent.dispatch];
  }

  stepOf({ links: { parent } }: Job): Step | undefined {
    if (parent?.by !== 'step') return undefined;
    return this.jobs.get(parent.run)?.plan.steps.find((step) => step.key === parent.step);
  }

  /** The orchestration that fired a dispatch, or most likely did. */
  runOf(dispatch: Dispatch): Job | undefined {
    return this.job(dispatch.nestedRun) ?? this.job(this.orchestrationJids.get(dispatch.orchestrationJid)?.owner);
  }

  parentOf(job: Job): Job | undefined {
    const { parent } = job.links;
    if (!parent) return undefined;
    if (parent.by !== 'dispatch') return this.jobs.get(parent.by === 'step' ? parent.run : parent.job);
    const dispatch = this.dispatchOf(job);
    return dispatch && this.runOf(dispatch);
  }

  /** The job and all above it, nearest first. */
  withAncestors(job: Job): Job[] {
    const chain = [job];
    for (let up = this.parentOf(job); up && !chain.includes(up); up = this.parentOf(up)) chain.push(up);
    return chain;
  }

  /** The job and all below it, with the spares and probes that its tree does not show. */
  withDescendants(job: Job, found: Job[] = []): Job[] {
    found.push(job);
    const addAll = (jids: readonly string[]): void => {
      for (const jid of jids) {
        const child = this.jobs.get(jid);
        if (child) this.withDescendants(child, found);
      }
    };
    addAll(job.links.calls);
    for (const step of job.plan.steps) addAll(step.jobs);
    for (const each of this.orchestrationJidOf(job)?.dispatches ?? []) if (this.runOf(each) === job) addAll(each.jobs);
    return found;
  }

  /** A graph that still has these jobs when they are no longer open. */
  copy(): JobGraph {
    return new JobGraph(new Map(this.jobs), new Map(this.orchestrationJids));
  }

  /** Whether a job is `ancestor`, or lies below it. */
  isWithin(job: Job, ancestor: Job): boolean {
    return this.withAncestors(job).includes(ancestor);
  }

  /** The metadata that reaches a job from above. */
  inheritedMetadata(job: Job): Fields | undefined {
    let metadata: Fields | undefined;
    for (const each of job.links.parent ? this.withAncestors(job).reverse() : [])
      metadata = inherit(inherit(metadata, this.stepOf(each)?.metadata), each === job ? undefined : each.call.metadata);
    return metadata;
  }

  /** A job's own metadata, with what it inherits. */
  metadataOf(job: Job): Fields | undefined {
    return inherit(this.inheritedMetadata(job), job.call.metadata);
  }

  rootOf(job: Job): Root {
    const top = this.withAncestors(job).at(-1)!;
    const { jid, master, call, seen } = top;
    const { dry, traceParent } = call;
    return seen.resumed?.root ?? { jid, master, name: slsOrFunction(top), dry, traceParent, peer: seen.peer };
  }
}
