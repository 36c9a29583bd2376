/** A step's span id derives from its first job's jid, which is known long before Salt gives the step's ID. */
import { stepSpanId } from '../../trees/ids.ts';
import type { JobGraph } from '../state/graph.ts';
import type { Dispatch, Job, Step } from '../state/records.ts';

/** The jid that the span id of a step or dispatch derives from, if it has a job. */
export function spanJidOf(graph: JobGraph, step: Step | Dispatch): string | undefined {
  return step.spanJid ?? graph.jobsIn(step, 'job').sort((a, b) => a.start - b.start)[0]?.jid;
}

/** The span id of a named step. */
export function spanIdOfStep(graph: JobGraph, run: Job, step: Step): string {
  const { resumed } = run.seen;
  // The jobs of a run that timed out have been exported, under steps that already took their ids from them.
  const jid = resumed ? step.spanJid : spanJidOf(graph, step);
  return stepSpanId(jid ?? `${run.jid}\0${resumed?.count ?? 0}\0${step.key}`);
}

/** The span id of a step of which only the dispatch is known. */
export const spanIdOfDispatch = (graph: JobGraph, dispatch: Dispatch): string =>
  stepSpanId(spanJidOf(graph, dispatch) ?? `${dispatch.orchestrationJid}\0${dispatch.at}`);
