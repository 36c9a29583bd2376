/** Makes the state run that history and metrics get of each return. */
import type { Micros } from '../../salt/clock.ts';
import type { Call, MinionReturn } from '../../salt/facts.ts';
import { traceIdOf } from '../../trees/ids.ts';
import { wasDry } from '../../trees/node-part.ts';
import type { JobInRun, StateRun } from '../../trees/state-run.ts';
import type { JobGraph } from '../state/graph.ts';
import { type ClosedJob, type Job, nameOf } from '../state/records.ts';

/** Where an open job lies in its run, as far as is known now. */
export function placeOfJob(graph: JobGraph, job: Job): JobInRun {
  const chain = graph.withAncestors(job).reverse();
  const root = graph.rootOf(job);
  return {
    jid: job.jid,
    run: root.jid,
    traceId: traceIdOf(root),
    orchestrations: chain.filter((each, depth) => depth === 0 || each.call.isOrchestration).map(nameOf),
    steps: chain.flatMap((each) => graph.stepOf(each)?.id ?? graph.dispatchOf(each)?.name ?? []),
    user: chain[0]!.call.user,
    metadata: graph.metadataOf(job),
  };
}

/** Where a job lay in its run, which has closed. `call` is the minion's account of it. */
export function placeOfClosedJob({ jid, root, metadata, place }: ClosedJob, call: Call): JobInRun {
  const known = place ?? { orchestrations: [root.name], steps: [], user: call.user };
  return { jid, run: root.jid, traceId: traceIdOf(root), metadata, ...known };
}

/** The state run in a return that has states. */
export function stateRunOf(
  returned: MinionReturn,
  call: Pick<Call, 'function' | 'sls' | 'dry' | 'excludes'>,
  where: { job: JobInRun; node: string; master: string; time: Micros; copy: boolean },
): StateRun {
  const { verdict, results, fingerprint } = returned;
  return {
    ...where,
    dry: wasDry(call, returned),
    highstate: call.sls === 'highstate' && !call.function.startsWith('state.sls'),
    excludes: call.excludes,
    verdict,
    results: results!(),
    fingerprint: fingerprint?.(),
  };
}
