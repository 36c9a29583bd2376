/** Moves the jobs of a dispatch under the step that fired it, once the final return or the extension names that step. */
import { type Micros, SECOND } from '../../salt/clock.ts';
import type { CorrelationState } from '../state/correlation-state.ts';
import { type Dispatch, type Job, linkOf, type Step } from '../state/records.ts';

/** A step's times and its dispatch's stamp come from one clock, so this only absorbs rounding. */
export const CLOCK_SLACK: Micros = 0.02 * SECOND;

type TimedStep = Pick<Step, 'function' | 'name' | 'start' | 'end'>;

/** Whether a step was running at this time. */
export const ranAt = (step: TimedStep, at: Micros): boolean =>
  at >= step.start! - CLOCK_SLACK && at <= step.end! + CLOCK_SLACK;

/** Whether a dispatch is unclaimed, and has a step's function and name. */
export const fitsStep = (dispatch: Dispatch, step: TimedStep): boolean =>
  !dispatch.claimed && step.function === `salt.${dispatch.type}` && dispatch.name === step.name;

/** The dispatch that a step fired, going by its name and its time. */
export function nearestDispatch(dispatches: readonly Dispatch[], step: TimedStep): Dispatch | undefined {
  const distance = ({ at }: Dispatch): number => (at >= step.start! ? at - step.start! : SECOND + step.start! - at);
  const fitting = dispatches.filter((dispatch) => fitsStep(dispatch, step) && ranAt(step, dispatch.at));
  return fitting.sort((a, b) => distance(a) - distance(b))[0];
}

/**
 * Moves a dispatch's jobs under its step, and gives back those that turn out to belong elsewhere, unlinked.
 * `hasNamedJob` says that Salt has named the step's job, so that no other belongs there.
 */
export function claimDispatch(
  { graph, steps, links, dispatches }: CorrelationState,
  run: Job,
  step: Step,
  dispatch: Dispatch,
  hasNamedJob: boolean,
): Job[] {
  // Jobs that were exported under another span of this step need that span, so it stays as a step of its own.
  if (dispatch.spanJid !== undefined && step.spanJid !== undefined && dispatch.spanJid !== step.spanJid) return [];
  steps.update(run, step, { spanJid: step.spanJid ?? dispatch.spanJid, target: step.target ?? dispatch.call.target });
  dispatches.claim(dispatch);
  const [probes, jobs] = [graph.jobsIn(dispatch, 'probe'), graph.jobsIn(dispatch, 'job')];
  const all = graph.jobsOf(links.takeJobs(dispatch));
  for (const probe of probes) links.toStep(probe, run, step, linkOf(probe)!, 'probe');
  for (const job of jobs) if (job.exported.sent || !hasNamedJob) links.toStep(job, run, step, linkOf(job)!);
  const others = all.filter((job) => graph.dispatchOf(job) === dispatch);
  for (const job of others) links.unlink(job);
  return others;
}
