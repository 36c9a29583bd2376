/** Makes a tree from open records. A parent's time is widened to hold its children's, which may already be sent. */
import type { Interval } from '../salt/clock.ts';
import type { CustomEvent, Fields } from '../salt/facts.ts';
import { combinedVerdict, plainVerdict, unfinished, type Verdict } from '../salt/verdict.ts';
import { jobSpanId, stepSpanId } from '../trees/ids.ts';
import type { NodePart } from '../trees/node-part.ts';
import type { JobTree, RunTree, StepTree, WorkTree } from '../trees/tree.ts';
import { isFinished, jobsIn } from './matching.ts';
import type { Dispatch, Job, Step } from './model.ts';
import { inherit, nameOfCall, type OpenWork } from './open-work.ts';

const isProbe = ({ place }: Job): boolean => place !== undefined && 'role' in place && place.role === 'probe';
const byStart = (a: Interval, b: Interval): number => a.start - b.start;

function spanning(own: Interval, children: readonly Interval[]): Interval {
  let { start, end } = own;
  for (const child of children) {
    start = Math.min(start, child.start);
    end = Math.max(end, child.end);
  }
  return { start, end: Math.max(start, end) };
}

/** The jid that a step's span id derives from: that of its first job. */
export function anchorOf(holder: Step | Dispatch, jobs: Job[]): string | undefined {
  return holder.anchor ?? jobs.filter((job) => !isProbe(job)).sort(byStart)[0]?.jid;
}

/** The nodes that a batch has probed, and not yet reached. */
export function unreached(jobs: Job[]): string[] {
  const slices = jobs.filter((job) => !isProbe(job));
  const answering = (probe: Job): string[] =>
    [...probe.nodes.values()].filter((part) => part.verdict?.result !== 'no_return').map((part) => part.node);
  const fleet = slices.find((job) => job.batch)?.batch ?? jobs.filter(isProbe).flatMap(answering);
  if (fleet.length === 0) return [];
  const reached = new Set(slices.flatMap((job) => [...job.nodes.keys()]));
  return [...new Set(fleet)].filter((node) => !reached.has(node));
}

function nodesVerdict(nodes: NodePart[]): Verdict {
  // Most nodes share one verdict object, so a large healthy job is judged by a handful.
  const healthy = new Set<Verdict>();
  const telling = nodes.filter(
    ({ verdict }) => verdict!.result !== 'success' || (!healthy.has(verdict!) && healthy.add(verdict!)),
  );
  return combinedVerdict(
    telling.map((part) => ({ name: part.node, verdict: part.verdict! })),
    `${nodes.length} nodes`,
  );
}

/** Gives each event to the narrowest branch that alone holds its time. */
function distribute(run: RunTree, events: CustomEvent[]): void {
  const holds = (branch: Interval & { verdict?: Verdict }, { at }: CustomEvent): boolean =>
    at >= branch.start && (at <= branch.end || !branch.verdict);
  for (const event of events) {
    const steps = run.steps.filter((step) => !step.waiting && holds(step, event));
    const step = steps.length === 1 ? steps[0]! : undefined;
    const nested = step?.children.filter(
      (child) => child.kind === 'orchestration' && !child.sent && holds(child, event),
    );
    if (nested?.length === 1) distribute(nested[0] as RunTree, [event]);
    else (step ?? run).events.push(event);
  }
}

function buildStep(
  work: OpenWork,
  run: Job,
  step: Step,
  above: Fields | undefined,
  spanIds: Map<string, string>,
): StepTree {
  const metadata = inherit(above, step.metadata);
  const jobs = work.jobsOf(step.jobs);
  const children = jobs.map((job) => buildTree(work, job, metadata)).sort(byStart);
  const waiting = step.start === undefined && children.length === 0;
  const start = step.start ?? children[0]?.start ?? run.end;
  const reached = new Set(step.nodes?.length ? jobs.flatMap((job) => (isProbe(job) ? [] : [...job.nodes.keys()])) : []);
  // Only a batch goes on to further nodes once it has a job.
  const goesOn = !step.verdict && !run.verdict && jobs.every((job) => job.call.byList || isProbe(job));
  return {
    kind: 'step',
    ...spanning({ start, end: step.end ?? (waiting ? start : run.end) }, children),
    id: step.id,
    name: step.name,
    function: step.function,
    sls: step.sls,
    target: step.target ?? jobs[0]?.call.target,
    verdict: step.verdict ?? (run.verdict && !waiting ? unfinished('Salt gave no verdict on it') : undefined),
    named: true,
    waiting,
    conditional: step.conditional,
    timed: step.timed ?? true,
    spanId: spanIds.get(step.key)!,
    fixed: step.verdict !== undefined || jobs.length > 0,
    requires: run.steps
      .filter((other) => step.requires?.includes(other.key))
      .map((other) => ({ id: other.id, spanId: spanIds.get(other.key)! })),
    upcoming: goesOn ? (step.nodes ?? []).filter((node) => !reached.has(node)) : [],
    changes: step.changes,
    metadata,
    events: [],
    children,
  };
}

/** A step of which only the announcement is known. Its jobs decide its verdict for as long as Salt has not. */
function buildUnnamedStep(work: OpenWork, run: Job, dispatch: Dispatch, metadata: Fields | undefined): StepTree {
  const own = jobsIn(work, dispatch, 'job');
  const jobs = [...jobsIn(work, dispatch, 'probe'), ...own];
  const children = jobs.map((job) => buildTree(work, job, metadata)).sort(byStart);
  const judged = children.filter((child) => child.kind !== 'job' || !child.probe);
  const next = work
    .scopeOf(run)
    ?.dispatches.find((other) => other.index > dispatch.index && other.nested === dispatch.nested);
  const isOver = judged.every((child) => child.verdict);
  const upcoming = dispatch.split === 'batch' && !run.verdict && !(next && isOver) ? unreached(jobs) : [];
  const stoppedShort = dispatch.split === 'batch' && run.verdict && !next && unreached(jobs).length > 0;

  let verdict: Verdict | undefined;
  if (judged.length > 0 && isOver && upcoming.length === 0) {
    verdict = combinedVerdict(
      judged.map((child) => ({ name: child.name, verdict: child.verdict! })),
      `${judged.length} jobs`,
    );
  }
  // A step that matched no minion starts no job, and the next announcement is all that shows it to be over.
  const startedNothing = jobs.length === 0 && next && next.jobs.length > 0 && work.jobsOf(next.jobs).every(isFinished);
  if ((!verdict && (run.verdict || startedNothing)) || (stoppedShort && verdict?.result === 'success')) {
    verdict = unfinished(jobs.length === 0 ? 'it started no job' : 'Salt gave no verdict on it');
  }
  return {
    kind: 'step',
    ...spanning({ start: dispatch.at, end: dispatch.at }, children),
    id: dispatch.name,
    name: dispatch.name,
    function: `salt.${dispatch.type}`,
    target: dispatch.call.target,
    verdict,
    named: false,
    waiting: false,
    timed: true,
    spanId: stepSpanId(anchorOf(dispatch, own) ?? `${dispatch.scope}\0${dispatch.at}`),
    fixed: dispatch.anchor !== undefined,
    requires: [],
    upcoming,
    metadata,
    events: [],
    children,
  };
}

/** The span id of a named step. */
export function namedStepSpanId(work: OpenWork, run: Job, step: Step): string {
  // The jobs of a run that was given up have been sent already, under steps that took their ids from them.
  const anchor = run.revival ? step.anchor : anchorOf(step, work.jobsOf(step.jobs));
  return stepSpanId(anchor ?? `${run.jid}\0${run.revival?.count ?? 0}\0${step.key}`);
}

function buildSteps(work: OpenWork, run: Job, metadata: Fields | undefined): StepTree[] {
  const spanIds = new Map(run.steps.map((step) => [step.key, namedStepSpanId(work, run, step)]));
  const named = run.steps.map((step) => buildStep(work, run, step, metadata, spanIds));
  const hasFinalSteps = run.announced || (run.verdict && run.verdict.result !== 'incomplete');
  const unnamed = (work.scopeOf(run)?.dispatches ?? [])
    .filter((dispatch) => !dispatch.settled && work.runOf(dispatch) === run)
    .filter((dispatch) => !hasFinalSteps || jobsIn(work, dispatch, 'job').length > 0)
    .map((dispatch) => buildUnnamedStep(work, run, dispatch, metadata));
  const begun = [...named.filter((step) => !step.waiting), ...unnamed].sort(byStart);
  return run.verdict ? begun : [...begun, ...named.filter((step) => step.waiting)];
}

/** The tree of a job or an orchestration as it stands. */
export function buildTree(work: OpenWork, job: Job, above: Fields | undefined): WorkTree {
  const metadata = inherit(above, job.call.metadata);
  const { client, sls, runsStates, user, target, dry, node } = job.call;
  const branch = {
    jid: job.jid,
    name: nameOfCall(job.call),
    call: {
      client,
      function: job.call.function,
      sls,
      runsStates,
      user,
      target,
      dry,
      node,
      arguments: job.call.arguments,
      invented: job.call.invented,
    },
    spanId: jobSpanId(job.jid, job.revival?.count),
    link: job.place?.link,
    saltSpan: job.saltSpan,
    droppedEvents: job.droppedEvents,
    gap: job.gap,
    rebuilt: job.rebuilt,
    sent: job.sent,
    metadata,
  };
  if (job.call.isOrchestration) {
    const steps = buildSteps(work, job, metadata);
    const run: RunTree = {
      kind: 'orchestration',
      ...branch,
      ...spanning(
        job,
        steps.filter((step) => !step.waiting),
      ),
      verdict: job.verdict,
      planned: job.announced === true,
      late: job.revival && true,
      events: [],
      steps,
    };
    const scope = work.scopeOf(job);
    distribute(run, [...job.events, ...(scope?.owner === job.jid ? scope.events : [])]);
    return run;
  }
  const nodes = [...job.nodes.values()];
  const children = work.jobsOf(job.calls).map((child) => buildTree(work, child, metadata));
  const tree: JobTree = {
    kind: 'job',
    ...branch,
    ...spanning(job, children),
    verdict:
      client !== 'minion'
        ? job.verdict
        : !isFinished(job)
          ? undefined
          : nodes.length > 0
            ? nodesVerdict(nodes)
            : plainVerdict('done'),
    origin: job.origin,
    schedule: job.schedule,
    probe: isProbe(job) || undefined,
    events: job.events,
    nodes,
    children,
  };
  return tree;
}
