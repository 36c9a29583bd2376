/** What history gets of jobs of any function: a node's return as it arrives, and the whole job when its run has closed. */
import type { Status } from '../contract/runs.ts';
import type { Interval, Micros } from '../salt/clock.ts';
import type { Client, Fields, ReturnContents } from '../salt/facts.ts';
import { acts } from '../salt/functions.ts';
import type { Verdict } from '../salt/verdict.ts';
import type { NodePart } from './node-part.ts';
import type { JobInRun } from './state-run.ts';
import { allWork, type JobTree, type Trace, userOf, type WorkTree } from './tree.ts';

/** What a job was asked to do, and where it lies in its run. */
export interface JobFacts {
  job: JobInRun;
  master: string;
  function: string;
  /** The package or service of a `pkg.*` or `service.*` job, or the SLS of a state run. Several have commas between. */
  subject?: string;
  /** The name of the schedule that started it. */
  schedule?: string;
  /** False for a function that only reads. */
  acts: boolean;
  dry: boolean;
  /** As `Root.peer`. */
  peer?: string;
}

/**
 * One node's return that is no state run. A function that only reads gives one only if it is scheduled or has
 * `contents`, so a ping costs nothing here. After a restart or a backfill, the same jid and node can come again.
 */
export interface PlainReturn extends JobFacts {
  node: string;
  /** When the node returned. */
  time: Micros;
  verdict: Verdict;
  contents?: ReturnContents;
  /** As `StateRun.live`. */
  live: boolean;
  /** As `StateRun.imported`. */
  imported?: boolean;
  /** As `StateRun.copy`. */
  copy: boolean;
}

/** The nodes that have the same verdict in a job. */
export interface NodeGroup {
  /** Absent for nodes that are still at work. */
  verdict?: Verdict;
  /** A batch has not sent them the job. */
  unreached?: boolean;
  /** They returned after Salt, or Saltscope, had stopped waiting. */
  late?: boolean;
  nodes: string[];
  /** For a job that acts and is in no run: when each node got it and returned, in milliseconds after the start. */
  times?: number[];
}

/** The status of a group's nodes in this job. */
export const statusOfGroup = ({ verdict, unreached }: NodeGroup, job: Pick<JobResult, 'verdict'>): Status =>
  unreached ? (job.verdict ? 'skip' : 'waiting') : (verdict?.result ?? 'running');

/** A node's return to a job that has ended. */
export interface LateNode {
  jid: string;
  function: string;
  node: string;
  verdict: Verdict;
  end: Micros;
}

/** A job of any function and origin, with all of its nodes. A batch is one, under the jid of its first slice. */
export interface JobResult extends JobFacts, Interval {
  client: Client;
  /** Absent while it runs. */
  verdict?: Verdict;
  /** Who started this very job. `job.user` started its run. */
  user?: string;
  target?: string;
  saltenv?: string;
  origin?: JobTree['origin'];
  arguments?: Fields;
  /** It is an orchestration or a state run, or has one above it, so its run is kept with its steps and states. */
  inRun: boolean;
  /** As `WorkBranch.untraced`. */
  untraced?: boolean;
  /** It is Salt's look at the target of a step. That shows who answers, but is no job of its own. */
  probe?: boolean;
  /** For a batch: the jids of its later slices. */
  slices?: string[];
  /** For a batch: the jid of its opening ping. */
  ping?: string;
  groups: NodeGroup[];
}

function groupsOf(jobs: readonly JobTree[], start: Micros | undefined): NodeGroup[] {
  const groups = new Map<Verdict | string | undefined, NodeGroup>();
  const add = (part: NodePart): void => {
    const { verdict, end = part.start } = part.late ?? part;
    const late = part.late && true;
    // Healthy nodes share one verdict object.
    const key = verdict?.reason === undefined && !late ? verdict : JSON.stringify([verdict, late]);
    let group = groups.get(key);
    if (!group) groups.set(key, (group = { verdict, late, nodes: [], times: start === undefined ? undefined : [] }));
    group.nodes.push(part.node);
    group.times?.push(Math.round((part.start - start!) / 1000), Math.round((end - start!) / 1000));
  };
  for (const { nodes } of jobs) nodes.forEach(add);
  const unreached = jobs[0]?.unreached;
  return [...groups.values(), ...(unreached?.length ? [{ unreached: true, nodes: unreached }] : [])];
}

/** Every job in a trace, parents first. `inRun` says whether the trace is kept as a run. */
export function jobResultsOf({ root, traceId, tree }: Trace, inRun: boolean): JobResult[] {
  const results: JobResult[] = [];
  const visit = (work: WorkTree, above: string[], steps: string[]): void => {
    const orchestrations = work === tree || work.kind === 'orchestration' ? [...above, work.name] : above;
    const { jid, call, metadata, start, end, verdict } = work;
    const job = work.kind === 'job' ? work : undefined;
    const slices = job?.batch ? (allWork(job) as JobTree[]) : undefined;
    const isActing = acts(call.function);
    results.push({
      job: { jid, run: root.jid, traceId, orchestrations, steps, user: userOf(tree), metadata },
      master: root.master,
      peer: root.peer,
      client: call.client,
      function: call.function,
      subject: call.sls ?? call.subject,
      acts: isActing,
      dry: call.dry,
      user: call.user,
      target: call.target,
      saltenv: call.saltenv,
      arguments: call.arguments,
      origin: job?.origin,
      schedule: job?.schedule,
      probe: job?.probe,
      slices: slices?.slice(1).map((slice) => slice.jid),
      ping: job?.ping,
      inRun,
      untraced: inRun ? undefined : tree.untraced,
      start,
      end,
      verdict,
      groups: groupsOf(slices ?? (job ? [job] : []), isActing && !inRun ? start : undefined),
    });
    if (work.kind === 'orchestration')
      for (const { id, children } of work.steps)
        for (const each of children) visit(each, orchestrations, [...steps, id]);
    else if (!slices) for (const child of work.children) visit(child, orchestrations, steps);
  };
  visit(tree, [], []);
  return results;
}
