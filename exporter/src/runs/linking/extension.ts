/** Links jobs to steps by the Salt extension's announcements, which makes links exact while the run is still going. */
import type { Announced } from '../../salt/facts.ts';
import type { CorrelationState } from '../state/correlation-state.ts';
import type { Job, Step } from '../state/records.ts';
import { claimDispatch, nearestDispatch } from './claim-dispatch.ts';
import { matchJob } from './match-job.ts';
import { requireOrchestrationJid } from './orchestration-jids.ts';

/** The unfinished orchestration that an announcement is about. */
export function runOfAnnouncement(state: CorrelationState, { jid, at }: Announced, master: string): Job | undefined {
  const run = state.graph.job(jid) ?? state.graph.job(requireOrchestrationJid(state, jid, master, at)?.owner);
  return run?.call.isOrchestration && !run.verdict ? run : undefined;
}

/** Links the job that a step has announced, or the jobs of its dispatch if the step has ended. */
export function linkAnnouncedStep(state: CorrelationState, run: Job, step: Step, fact: Announced): void {
  const { graph } = state;
  if (fact.what === 'job') {
    const job = graph.job(fact.job);
    if (!job) state.upcomingJobs.update(fact.job, { run: run.jid, step: step.key });
    else if (!job.exported.sent) state.links.toStep(job, run, step, 'exact');
    return;
  }
  const dispatches = step.verdict?.result === 'skip' ? [] : (graph.orchestrationJidOf(run)?.dispatches ?? []);
  const dispatch = nearestDispatch(dispatches, step);
  const unlinked = dispatch ? claimDispatch(state, run, step, dispatch, step.jobs.length > 0) : [];
  for (const job of unlinked) matchJob(state, job);
  // After a gap, a return that was missed can still be taken from the final return.
  if (run.seen.gap) return;
  for (const job of graph.jobsOf(step.jobs)) if (!job.exported.sent) state.nodes.giveUp(job, fact.at);
}

/** Links a job to the step that announced it before its `new` event came, if one did. */
export function linkIfAnnounced({ graph, links, upcomingJobs }: CorrelationState, job: Job): void {
  const announced = upcomingJobs.get(job.jid);
  const run = graph.job(announced?.run);
  const step = run?.plan.steps.find(({ key }) => key === announced?.step);
  if (run && step) links.toStep(job, run, step, 'exact');
}
