import { hasSameArguments } from '../../salt/digest.ts';
import type { Link } from '../../trees/tree.ts';
import type { Changes } from './changes.ts';
import type { JobGraph } from './graph.ts';
import { type Dispatch, type Job, linkOf, type ParentRef, type Role, roleOf, type Step } from './records.ts';

/** Owns both ends of each link: a job's parent, and the lists of children of steps, dispatches and callers. */
export class Links {
  readonly #changes: Changes;
  readonly #graph: JobGraph;
  /** The dispatches that are known to have no ambiguous job, so that each slice of a batch need not look at the others. */
  readonly #sure = new WeakSet<Dispatch>();

  constructor(changes: Changes, graph: JobGraph) {
    this.#changes = changes;
    this.#graph = graph;
  }

  /** Whether a job of the dispatch, other than a probe or a spare, may belong elsewhere. */
  hasAmbiguousJob(dispatch: Dispatch): boolean {
    if (this.#sure.has(dispatch)) return false;
    const isAmbiguous = (job: Job | undefined): boolean =>
      !!job && roleOf(job) === 'job' && linkOf(job) === 'ambiguous';
    if (dispatch.jobs.findLast((jid) => isAmbiguous(this.#graph.job(jid)))) return true;
    this.#sure.add(dispatch);
    return false;
  }

  toDispatch(job: Job, dispatch: Dispatch, role: Role, link: Link): void {
    const { orchestrationJid, index } = dispatch;
    this.#link(job, { by: 'dispatch', orchestrationJid, dispatch: index, role, link });
    if (link === 'ambiguous') this.#sure.delete(dispatch);
  }

  /** Moves a job under a named step, unless that would make a run its own ancestor. */
  toStep(job: Job, run: Job, step: Step, link: Link, role: 'job' | 'probe' = 'job'): void {
    if (this.#graph.isWithin(run, job)) return;
    this.unlink(job);
    this.#changes.editJob(job, job.links).parent = { by: 'step', run: run.jid, step: step.key, link, role };
    this.#changes.editJob(run, step).jobs.push(job.jid);
  }

  toCaller(job: Job, caller: Job, link: Link): void {
    this.#link(job, { by: 'caller', job: caller.jid, link });
  }

  markAmbiguous(job: Job): void {
    const { parent } = job.links;
    if (parent) this.#changes.editJob(job, job.links).parent = { ...parent, link: 'ambiguous' };
    const dispatch = this.#graph.dispatchOf(job);
    if (dispatch) this.#sure.delete(dispatch);
  }

  /** Empties a dispatch's list, rather than take thousands of slices off it one by one. Each is yet to be moved or unlinked. */
  takeJobs(dispatch: Dispatch): string[] {
    return this.#changes.editOrchestrationJid(dispatch.orchestrationJid, dispatch).jobs.splice(0);
  }

  /** Takes a job from its parent. A spare of the same dispatch takes its place. */
  unlink(job: Job): void {
    const dispatch = this.#graph.dispatchOf(job);
    const siblings = this.#editSiblings(job);
    const position = siblings?.indexOf(job.jid) ?? -1;
    if (position >= 0) siblings!.splice(position, 1);
    this.#changes.editJob(job, job.links).parent = undefined;
    if (!dispatch || dispatch.claimed || this.#graph.countIn(dispatch, 'job', 1) > 0) return;
    const spare = this.#graph.jobsIn(dispatch, 'spare').find((other) => hasSameArguments(other.call, dispatch.call));
    if (spare) this.toDispatch(spare, dispatch, 'job', 'ambiguous');
  }

  #link(job: Job, parent: ParentRef): void {
    const before = this.#editSiblings(job);
    this.#changes.editJob(job, job.links).parent = parent;
    const siblings = this.#editSiblings(job);
    if (siblings !== before) siblings?.push(job.jid);
  }

  /** The list of children of a job's parent. */
  #editSiblings(job: Job): string[] | undefined {
    const dispatch = this.#graph.dispatchOf(job);
    if (dispatch) return this.#changes.editOrchestrationJid(dispatch.orchestrationJid, dispatch).jobs;
    const parent = this.#graph.parentOf(job);
    if (!parent) return undefined;
    if (job.links.parent?.by === 'caller') return this.#changes.editJob(parent, parent.links).calls;
    const step = this.#graph.stepOf(job);
    return step && this.#changes.editJob(parent, step).jobs;
  }
}
