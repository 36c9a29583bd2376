/** Makes the state run that history and metrics get of each return. */
import { NO_COLUMNS } from '../../salt/columns.ts';
import type { Call, MinionReturn } from '../../salt/facts.ts';
import { failedToCompile } from '../../salt/verdict.ts';
import { traceIdOf } from '../../trees/ids.ts';
import type { NodeResult } from '../../trees/node-part.ts';
import { isHighstate, type JobInRun, type StateRun } from '../../trees/state-run.ts';
import { userOf } from '../../trees/tree.ts';
import type { JobGraph } from '../state/graph.ts';
import { type ClosedJob, type Job, slsOrFunction } from '../state/records.ts';

/** Where an open job lies in its run, as far as is known now. */
export function placeOfJob(graph: JobGraph, job: Job): JobInRun {
  const { jid, call } = job;
  const root = graph.rootOf(job);
  const starter = ({ call, seen }: Job): string | undefined => userOf({ call, schedule: seen.schedule });
  const [run, traceId] = [root.jid, traceIdOf(root)];
  if (!job.links.parent)
    return {
      jid,
      run,
      traceId,
      orchestrations: [slsOrFunction(job)],
      steps: [],
      user: starter(job),
      metadata: call.metadata,
    };
  const chain = graph.withAncestors(job).reverse();
  return {
    jid,
    run,
    traceId,
    orchestrations: chain.filter((each, depth) => depth === 0 || each.call.isOrchestration).map(slsOrFunction),
    steps: chain.flatMap((each) => graph.stepOf(each)?.id ?? graph.dispatchOf(each)?.name ?? []),
    user: starter(chain[0]!),
    metadata: graph.metadataOf(job),
  };
}

/** Where a job lay in its run, which has closed. `call` is the minion's account of it. */
export function placeOfClosedJob({ jid, root, metadata, place }: ClosedJob, call: Call): JobInRun {
  const known = place ?? { orchestrations: [root.name], steps: [], user: call.user };
  return { jid, run: root.jid, traceId: traceIdOf(root), metadata, ...known };
}

/** Whether a return to this call is a state run: it has states, or says why they did not compile. */
export const isStateRun = ({ columns, verdict }: NodeResult, call: Call): boolean =>
  columns !== undefined || (call.runsStates && failedToCompile(verdict));

/** The state run in a return for which `isStateRun` holds. */
export function stateRunOf(
  returned: MinionReturn,
  { columns, verdict }: NodeResult,
  call: Call,
  where: Pick<StateRun, 'job' | 'node' | 'master' | 'time' | 'copy' | 'scheduled' | 'live' | 'peer'>,
): StateRun {
  const results = columns ?? NO_COLUMNS;
  // Spreading `where` would take several times as long as all the rest.
  const { job, node, master, time, copy, scheduled, live, peer } = where;
  return {
    job,
    node,
    master,
    time,
    copy,
    scheduled,
    live,
    peer,
    function: call.function,
    sls: call.sls,
    saltenv: call.saltenv,
    terse: call.terse,
    dry: call.dry,
    highstate: isHighstate(call),
    excludes: call.excludes,
    inlinePillar: call.inlinePillar,
    didNotCompile: !columns,
    verdict,
    results: call.terse ? { ...results, partial: true } : results,
    fingerprint: returned.fingerprint?.(),
  };
}
