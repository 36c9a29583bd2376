/** Records what the Salt extension announces of a run's steps, which stock Salt only tells in the final return. */
import type { Announced } from '../../salt/facts.ts';
import type { CorrelationState } from '../state/correlation-state.ts';
import { inherit } from '../state/graph.ts';
import type { Job, Step } from '../state/records.ts';

/** Applies one announcement to its run. It gives the step, if that has just started a job or ended. */
export function recordAnnouncement(state: CorrelationState, run: Job, fact: Announced): Step | undefined {
  const { steps } = state;
  steps.markAnnounced(run);
  state.recordActivity(run, fact.at);
  if (fact.what === 'plan') {
    const { call } = run;
    const metadata = inherit(call.metadata, fact.metadata);
    state.jobs.setCall(run, { ...call, metadata, traceParent: call.traceParent ?? fact.traceParent });
    for (const planned of fact.steps) steps.update(run, steps.ensure(run, planned), planned);
    return undefined;
  }
  const step = steps.ensure(run, fact.step);
  const isLatest = fact.at > (step.end ?? 0);
  steps.update(run, step, { start: Math.min(step.start ?? fact.at, fact.at) });
  switch (fact.what) {
    case 'start':
      // A retry starts the step again.
      steps.update(run, step, { metadata: fact.metadata, ...(isLatest && { end: undefined, verdict: undefined }) });
      return undefined;
    case 'job':
      return step;
    case 'end':
      if (!isLatest) return undefined;
      steps.update(run, step, { end: fact.at, verdict: fact.verdict });
      return step;
  }
}
