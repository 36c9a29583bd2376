/** Builds the tree of a job or an orchestration from the open records. It only reads them. */
import { mapInSteps, type Steps } from '../../lockstep.ts';
import type { Interval } from '../../salt/clock.ts';
import type { CustomEvent, Fields } from '../../salt/facts.ts';
import { combinedVerdict, plainVerdict, stoppedShort, type Verdict, withRealChanges } from '../../salt/verdict.ts';
import { jobSpanId, traceIdOf } from '../../trees/ids.ts';
import type { NodePart } from '../../trees/node-part.ts';
import type { JobTree, RunTree, Trace, WorkBranch, WorkTree } from '../../trees/tree.ts';
import { inherit, type JobGraph } from '../state/graph.ts';
import {
  batchOf,
  type CommandBatch,
  isFinished,
  type Job,
  linkOf,
  slsOrFunction,
  roleOf,
  unreachedByBatch,
} from '../state/records.ts';
import { buildSteps, spanning } from './build-steps.ts';
import { withCauseOf } from './causes.ts';

type Common = Omit<WorkBranch, keyof Interval | 'events'>;
/** The trees that are there already. */
type Built = ReadonlyMap<Job, WorkTree> | undefined;

export function verdictOfNodes(nodes: Pick<NodePart, 'node' | 'verdict'>[], dry: boolean): Verdict {
  if (nodes.length === 0) return plainVerdict('done');
  // Most nodes share one verdict object, so a large healthy job is judged by a handful.
  const healthy = new Set<Verdict>();
  const distinct = nodes.filter(
    ({ verdict }) => verdict!.result !== 'success' || (!healthy.has(verdict!) && healthy.add(verdict!)),
  );
  const combined = combinedVerdict(
    distinct.map((part) => ({ name: part.node, verdict: part.verdict! })),
    `${nodes.length} nodes`,
  );
  return withRealChanges(combined, dry, () => distinct.some(({ verdict }) => verdict!.outcome === 'changed'));
}

/** Gives an event to the narrowest branch that alone holds its time. */
function placeEvent(run: RunTree, event: CustomEvent): void {
  const holds = (branch: Interval & { verdict?: Verdict }): boolean =>
    event.at >= branch.start && (event.at <= branch.end || !branch.verdict);
  const steps = run.steps.filter((step) => !step.waiting && holds(step));
  const step = steps.length === 1 ? steps[0]! : undefined;
  const nested = step?.children.filter((child) => child.kind === 'orchestration' && !child.sent && holds(child));
  if (nested?.length === 1) placeEvent(nested[0] as RunTree, event);
  else (step ?? run).events.push(event);
}

function buildRun(graph: JobGraph, run: Job, common: Common, built: Built): RunTree {
  const buildChild = (job: Job, inherited: Fields | undefined): WorkTree => buildTree(graph, job, inherited, built);
  const { steps, unstarted } = buildSteps({ graph, run, metadata: common.metadata, buildChild });
  const begun = steps.filter((step) => !step.waiting);
  const failed = begun.find((step) => step.verdict?.result === 'failure');
  const tree: RunTree = {
    kind: 'orchestration',
    ...common,
    ...spanning(run, begun),
    verdict: withCauseOf(run.verdict, failed?.verdict, failed?.id),
    planned: run.plan.announced === true,
    late: run.seen.resumed && true,
    events: [],
    steps,
    unstarted,
  };
  const orchJid = graph.orchestrationJidOf(run);
  for (const event of [...run.events.list, ...(orchJid?.owner === run.jid ? orchJid.events : [])])
    placeEvent(tree, event);
  return tree;
}

/** The first slice of a batch stands for the whole of it. */
export function describeBatch(
  graph: JobGraph,
  first: Job,
  batch: CommandBatch,
): Pick<JobTree, 'batch' | 'unreached' | 'verdict'> {
  const slices = graph.withDescendants(first);
  const unreached = unreachedByBatch(first);
  const isOver = slices.every(isFinished) && (batch.left.size === 0 || unreached.length === 0 || batch.ended);
  if (!isOver) return { batch: true, unreached, verdict: undefined };
  const verdict = verdictOfNodes(
    slices.flatMap((slice) => [...slice.nodes.parts.values()]),
    first.call.dry,
  );
  const isShort = verdict.result === 'success' && unreached.length > 0;
  return { batch: true, unreached, verdict: isShort ? stoppedShort(unreached.length) : verdict };
}

function buildJob(graph: JobGraph, job: Job, common: Common, built: Built): JobTree {
  const nodes = [...job.nodes.parts.values()];
  const batch = batchOf(job);
  const children = graph.jobsOf(job.links.calls).map((child) => buildTree(graph, child, common.metadata, built));
  const { start, end } = spanning(job, children);
  // Spreading `common` into a new object would take a third of the time of a batch's tree.
  const tree: JobTree = Object.assign(common, {
    kind: 'job' as const,
    start,
    end,
    verdict:
      job.call.client !== 'minion' ? job.verdict : isFinished(job) ? verdictOfNodes(nodes, job.call.dry) : undefined,
    origin: job.seen.origin,
    schedule: job.seen.schedule,
    probe: roleOf(job) === 'probe' || undefined,
    events: [...job.events.list],
    nodes,
    children,
  });
  return batch?.certain ? { ...tree, ...describeBatch(graph, job, batch), ping: batch.ping } : tree;
}

function buildTree(graph: JobGraph, job: Job, inherited: Fields | undefined, built?: Built): WorkTree {
  const known = built?.get(job);
  if (known) return known;
  const { call, seen } = job;
  const { client, sls, runsStates, user, target, dry, node, invented } = call;
  const common: Common = {
    jid: job.jid,
    name: slsOrFunction(job),
    call: {
      client,
      function: call.function,
      sls,
      subject: call.subject,
      saltenv: call.saltenv,
      runsStates,
      user,
      target,
      dry,
      node,
      arguments: call.arguments,
      invented,
    },
    spanId: jobSpanId(job.jid, seen.resumed?.count),
    link: linkOf(job),
    saltSpan: seen.saltSpan,
    droppedEvents: job.events.dropped,
    gap: seen.gap,
    rebuilt: seen.rebuilt,
    sent: job.exported.sent,
    metadata: inherit(inherited, call.metadata),
  };
  return call.isOrchestration ? buildRun(graph, job, common, built) : buildJob(graph, job, common, built);
}

/** A job with all below it, as it stands, and the trace that it is in. */
export function buildTrace(graph: JobGraph, job: Job, built?: Built): Trace {
  const root = graph.rootOf(job);
  return { root, traceId: traceIdOf(root), tree: buildTree(graph, job, graph.inheritedMetadata(job), built) };
}

/** As `buildTrace`, for thousands of jobs. Events may come between the steps, so only finished jobs are built ahead. */
export function* buildTraceInSteps(graph: JobGraph, top: Job): Steps<Trace> {
  const isDone = (job: Job): boolean =>
    job !== top && !job.call.isOrchestration && job.links.calls.length === 0 && isFinished(job);
  const built = yield* mapInSteps(
    graph.withDescendants(top).filter(isDone),
    (job) => [job, buildTree(graph, job, graph.inheritedMetadata(job))] as const,
  );
  return buildTrace(graph, top, new Map(built));
}
