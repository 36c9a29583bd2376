/** Makes state runs from the sample of states that a stored run kept. In format 1 there was nothing else. */
import { columnsOf } from '../../salt/columns.ts';
import { failedToCompile } from '../../salt/verdict.ts';
import { jobsInRun, type StateRun } from '../../trees/state-run.ts';
import { allWork, type JobTree, type Trace } from '../../trees/tree.ts';

/** What a stored job says of its call. */
export const callOfTree = ({
  call,
  origin,
}: JobTree): Pick<StateRun, 'function' | 'sls' | 'dry' | 'highstate' | 'scheduled'> => ({
  function: call.function,
  sls: call.sls,
  dry: call.dry,
  highstate: call.sls === 'highstate',
  scheduled: origin === 'schedule',
});

export function keptStateRuns(trace: Trace): StateRun[] {
  const jobs = new Map(jobsInRun(trace).map((job) => [job.jid, job]));
  return allWork(trace.tree).flatMap((work) => {
    const job = jobs.get(work.jid);
    if (work.kind !== 'job' || !job) return [];
    return work.nodes.flatMap((part): StateRun[] => {
      const { end, verdict, counts, states = [] } = part.late ?? part;
      if (end === undefined || !verdict || !(counts || failedToCompile(verdict))) return [];
      const { node, fingerprint } = part;
      const about = { ...callOfTree(work), job, node, master: trace.root.master, time: end, didNotCompile: !counts };
      return [{ ...about, verdict, results: columnsOf(states, true), copy: false, imported: true, fingerprint }];
    });
  });
}
