/** Makes state runs from the sample of states that a run of format 1 kept. */
import type { NotableState, State, StateResults } from '../salt/facts.ts';
import { jobsInRun, type StateRun } from '../trees/state-run.ts';
import { allWork, type Trace } from '../trees/tree.ts';
import { digestOf, NO_KEY } from './catalog.ts';

function resultsOf(kept: readonly State[]): StateResults {
  const states = kept.map(({ sls, id, function: fun, name }) => ({
    key: NO_KEY,
    sls: sls || undefined,
    id,
    function: fun,
    name,
  }));
  // Format 1 did not keep the keys of `changes`, or package versions.
  const notable = kept.flatMap(({ verdict, changes, attempts }, index): NotableState[] =>
    verdict.outcome === 'unchanged' ? [] : [{ index, verdict, changed: [], packages: [], changes, attempts }],
  );
  return {
    list: { digest: `format-1 ${digestOf(states)}`, states },
    durations: Float32Array.from(kept, ({ timed, start, end }) => (timed ? (end - start) / 1000 : NaN)),
    notable,
    partial: true,
  };
}

export function keptStateRuns(trace: Trace): StateRun[] {
  const jobs = new Map(jobsInRun(trace).map((job) => [job.jid, job]));
  return [...allWork(trace.tree)].flatMap((work) => {
    const job = jobs.get(work.jid);
    if (work.kind !== 'job' || !job) return [];
    return work.nodes.flatMap((part): StateRun[] => {
      const { end, verdict, counts, states = [] } = part.late ?? part;
      if (end === undefined || !verdict || !counts) return [];
      const { dry, sls } = work.call;
      const { node, fingerprint } = part;
      const about = { job, node, master: trace.root.master, time: end, dry, highstate: sls === 'highstate' };
      return [{ ...about, verdict, results: resultsOf(states), copy: false, fingerprint }];
    });
  });
}
