/** Applies what the Salt extension announces, which makes steps and links exact while the run still goes. */
import type { Announced, StepIdentity } from '../salt/facts.ts';
import { giveUp } from './answers.ts';
import { match, placeInStep } from './matching.ts';
import type { Job, Step } from './model.ts';
import { inherit, type OpenWork } from './open-work.ts';
import { nearestDispatch, takeDispatch } from './settling.ts';

/** A step that the plan lacks, such as one of a run whose plan was missed, is added where it turns up. */
function stepFor(run: Job, identity: StepIdentity): Step {
  let step = run.steps.find(({ key }) => key === identity.key);
  if (!step) run.steps.push((step = { ...identity, jobs: [] }));
  return step;
}

/** Puts a job under the step that the extension named for it before its `new` came. */
export function placeAsNoted(work: OpenWork, job: Job): void {
  const note = work.notes.get(job.jid);
  const run = work.jobs.get(note?.run ?? '');
  const step = run?.steps.find(({ key }) => key === note?.step);
  if (run && step) placeInStep(work, job, run, step, 'exact');
}

/** Applies one announcement to its run. */
export function announced(work: OpenWork, run: Job, fact: Announced): void {
  if (run.verdict) return;
  run.announced = true;
  work.hear(run, fact.at);
  if (fact.what === 'plan') {
    run.call.metadata = inherit(run.call.metadata, fact.metadata);
    run.call.traceParent ??= fact.traceParent;
    for (const planned of fact.steps) Object.assign(stepFor(run, planned), planned);
    return;
  }
  const step = stepFor(run, fact.step);
  step.start = Math.min(step.start ?? fact.at, fact.at);
  if (fact.what === 'start') {
    step.metadata = fact.metadata;
    // A retry starts the step again.
    if (fact.at > (step.end ?? 0)) step.end = step.verdict = undefined;
  } else if (fact.what === 'job') {
    const job = work.jobs.get(fact.job);
    if (!job) work.notes.set(fact.job, { ...work.notes.get(fact.job), run: run.jid, step: step.key });
    else if (!job.sent) placeInStep(work, job, run, step, 'exact');
  } else if (fact.at > (step.end ?? 0)) {
    Object.assign(step, { end: fact.at, verdict: fact.verdict });
    const dispatch =
      fact.verdict.result === 'skip' ? undefined : nearestDispatch(work.scopeOf(run)?.dispatches ?? [], step);
    const evicted = dispatch ? takeDispatch(work, run, step, dispatch, step.jobs.length > 0) : [];
    for (const job of evicted) match(work, job);
    // A return that was missed is still to be had from the final return.
    if (!run.gap) for (const job of work.jobsOf(step.jobs)) if (!job.sent) giveUp(work, job, fact.at);
  }
}
