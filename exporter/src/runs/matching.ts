/** Finds a job's place while its run still goes, from the `args` event that its step fired just before. */
import { type Micros, SECOND } from '../salt/clock.ts';
import { wordDigest } from '../salt/digest.ts';
import type { Link } from '../trees/tree.ts';
import type { Dispatch, Job, Place, Step } from './model.ts';
import type { OpenWork } from './open-work.ts';

type Role = Extract<Place, { by: 'dispatch' }>['role'];

/** How long a step may take to publish its job. It is well under a second on a quiet master. */
const PUBLISH_WINDOW: Micros = 60 * SECOND;
/** For this long after a step's announcement, a second identical job puts the first in doubt. */
const CONTEST_WINDOW: Micros = 10 * SECOND;

/** The jobs that have this role in a dispatch. */
export function jobsIn(work: OpenWork, dispatch: Dispatch, role: Role): Job[] {
  return work.jobsOf(dispatch.jobs).filter(({ place }) => place?.by === 'dispatch' && place.role === role);
}

/** Whether a job has all its answers. */
export const isFinished = (job: Job): boolean =>
  job.call.client === 'minion' ? job.pending === 0 && !job.batch : job.verdict !== undefined;

/** Takes a job out of its place. A spare that was waiting behind it moves up. */
export function detach(work: OpenWork, job: Job): void {
  const { place } = job;
  const dispatch = work.dispatchOf(job);
  const list = place?.by === 'caller' ? work.jobs.get(place.job)?.calls : (dispatch ?? work.stepOf(job))?.jobs;
  if (list?.includes(job.jid)) list.splice(list.indexOf(job.jid), 1);
  const parent = work.parentOf(job);
  if (parent) work.touch(parent);
  job.place = undefined;
  work.touch(job);
  if (!dispatch) return;
  work.touchScope(work.scopes.get(dispatch.scope)!);
  const spare = jobsIn(work, dispatch, 'spare').find((other) => other.call.digest === dispatch.call.digest);
  if (spare && !dispatch.settled && jobsIn(work, dispatch, 'job').length === 0) {
    placeInDispatch(work, spare, dispatch, 'job', 'ambiguous');
  }
}

/** Puts a job under a named step. */
export function placeInStep(
  work: OpenWork,
  job: Job,
  run: Job,
  step: Step,
  link: Link,
  role: 'job' | 'probe' = 'job',
): void {
  if (work.lineage(run).includes(job)) return;
  detach(work, job);
  job.place = { by: 'step', run: run.jid, step: step.key, link, role };
  if (!step.jobs.includes(job.jid)) step.jobs.push(job.jid);
  work.touch(run);
}

/** Puts a job under a dispatch. */
export function placeInDispatch(work: OpenWork, job: Job, dispatch: Dispatch, role: Role, link: Link): void {
  job.place = { by: 'dispatch', scope: dispatch.scope, dispatch: dispatch.index, role, link };
  if (!dispatch.jobs.includes(job.jid)) dispatch.jobs.push(job.jid);
  work.touch(job);
  work.touchScope(work.scopes.get(dispatch.scope)!);
}

/** The jobs of a dispatch that stand where this one would: for a batch, the slices that share a node with it. */
function holders(work: OpenWork, dispatch: Dispatch, job: Job): Job[] {
  const jobs = jobsIn(work, dispatch, 'job');
  const nodes = [...job.nodes.keys()];
  if (dispatch.split !== 'batch' || nodes.length === 0) return jobs;
  return jobs.filter((other) => nodes.some((node) => other.nodes.has(node)));
}

/** Whether the run went on to its next step after these jobs, which it would not have done for a stranger's. */
function movedOn(work: OpenWork, dispatch: Dispatch, held: Job[], job: Job): boolean {
  const next = work.scopes.get(dispatch.scope)!.dispatches[dispatch.index + 1];
  return !!next && next.at <= job.start && held.every((other) => isFinished(other) && other.end <= next.at);
}

function standing(work: OpenWork, dispatch: Dispatch, job: Job): 'free' | 'held' | undefined {
  const held = holders(work, dispatch, job);
  if (dispatch.split) {
    const nodes = [...job.nodes.keys()];
    // Salt sends a slice only after its probe, and only to nodes that the probe reached.
    if (!jobsIn(work, dispatch, 'probe').some((probe) => nodes.every((node) => probe.nodes.has(node))))
      return undefined;
    // A batch can stop short of some nodes, and a retry then announces it anew.
    const all = work.jobsOf(dispatch.jobs);
    const next = work.scopes.get(dispatch.scope)!.dispatches[dispatch.index + 1];
    if (next?.call.digest === dispatch.call.digest && movedOn(work, dispatch, all, job) && all.length > 0)
      return undefined;
    if (held.length === 0) return 'free';
  } else if (held.length === 0) {
    return job.start - dispatch.at <= PUBLISH_WINDOW ? 'free' : undefined;
  }
  const since = dispatch.split ? held[0]!.start : dispatch.at;
  return job.start - since <= CONTEST_WINDOW && !movedOn(work, dispatch, held, job) ? 'held' : undefined;
}

const isAmbiguous = (job: Job): boolean => job.place?.link === 'ambiguous';

function doubt(work: OpenWork, jobs: Job[]): void {
  for (const job of jobs) {
    if (job.place && !job.sent) job.place.link = 'ambiguous';
    work.touch(job);
  }
}

function matchDispatch(work: OpenWork, job: Job): boolean {
  const { call } = job;
  const couldPrecede = (dispatch: Dispatch): boolean =>
    dispatch.at <= job.start &&
    dispatch.masters.includes(job.master) &&
    // A step tells a run that it starts whose it is, so a run that was told nothing is a stranger.
    (call.nested ? dispatch.scope === call.scope : !(call.isOrchestration && dispatch.call.scope !== undefined)) &&
    // A run does not start itself, nor one that it is nested in.
    !(call.isOrchestration && work.lineage(work.runOf(dispatch) ?? job).includes(job));
  const probing = work.dispatches
    .probedBy(call)
    .filter((dispatch) => couldPrecede(dispatch) && job.start - dispatch.at <= PUBLISH_WINDOW);
  const unprobed = probing.filter((dispatch) => dispatch.jobs.length === 0);
  const free = [...unprobed];
  const held: Dispatch[] = [];
  for (const dispatch of work.dispatches.announcing(call)) {
    const state = couldPrecede(dispatch) && !unprobed.includes(dispatch) ? standing(work, dispatch, job) : undefined;
    if (state) (state === 'free' ? free : held).push(dispatch);
  }

  const [first] = free.sort((a, b) => a.at - b.at);
  if (first) {
    // A job that was itself a guess may have taken this one's place.
    const rivals = [
      ...[first, ...held].flatMap((each) => jobsIn(work, each, 'job')),
      ...probing.flatMap((each) => jobsIn(work, each, 'probe')),
    ];
    const sure = free.length === 1 && !rivals.some(isAmbiguous);
    placeInDispatch(work, job, first, unprobed.includes(first) ? 'probe' : 'job', sure ? 'inferred' : 'ambiguous');
    return true;
  }
  for (const dispatch of held) doubt(work, holders(work, dispatch, job));
  // Salt may have reworded the call on the way. The job then waits for the final return rather than go as a stranger.
  const rival =
    held[0] ??
    work.dispatches
      .resembling(call)
      .find((each) => couldPrecede(each) && each.jobs.length === 0 && job.start - each.at <= CONTEST_WINDOW);
  if (rival) placeInDispatch(work, job, rival, 'spare', 'ambiguous');
  return rival !== undefined;
}

/** A runner that another job calls has no link to it but that job's arguments and time. */
function matchCaller(work: OpenWork, job: Job): void {
  if (work.callers.size === 0) return;
  const word = wordDigest(job.call.function);
  const callers = [...work.callers].filter(
    (caller) =>
      caller.master === job.master &&
      caller.start <= job.start &&
      !isFinished(caller) &&
      caller.call.mentions?.includes(word) &&
      !work.lineage(caller).includes(job),
  );
  const caller = callers.find((each) => each.calls.length === 0) ?? callers[0];
  if (!caller) return;
  job.place = { by: 'caller', job: caller.jid, link: callers.length === 1 ? 'inferred' : 'ambiguous' };
  caller.calls.push(job.jid);
  work.touch(caller);
  work.touch(job);
}

/** Gives a job without a place the best that there is. If there is none, it is the top of its own trace. */
export function match(work: OpenWork, job: Job): void {
  if (job.place || job.sent || job.origin) return;
  if (!matchDispatch(work, job) && !job.call.nested) matchCaller(work, job);
  // Once the step's own job is there, those that only resembled it are strangers.
  const dispatch = work.dispatchOf(job);
  if (!dispatch || jobsIn(work, dispatch, 'job').length === 0) return;
  for (const spare of jobsIn(work, dispatch, 'spare')) {
    if (work.dispatches.announcing(spare.call).includes(dispatch) || spare === job) continue;
    detach(work, spare);
    match(work, spare);
  }
}
