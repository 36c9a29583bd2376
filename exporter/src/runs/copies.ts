/** Uses the copies of returns in a final return: to fill in what was missed, and to tell identical jobs apart. */
import type { MinionReturn, Call, StepReport } from '../salt/facts.ts';
import { NEVER_ANSWERED, unfinished } from '../salt/verdict.ts';
import type { NodePart } from '../trees/node-part.ts';
import { finishPart, giveUp, partOf, reduceAnswer } from './answers.ts';
import { detach, placeInStep } from './matching.ts';
import type { Dispatch, Job, Step } from './model.ts';
import type { OpenWork } from './open-work.ts';
import { presumedStart } from './scopes.ts';

const isMinionStep = (step: { function: string }): boolean =>
  step.function === 'salt.state' || step.function === 'salt.function';

/** All that a step's report says of its job's call. */
function callOf(report: StepReport): Call {
  const runsStates = report.function === 'salt.state';
  const nested = report.nested();
  const [first] = nested?.steps(undefined, report.end) ?? [];
  return {
    client: report.function === 'salt.wheel' ? 'wheel' : report.function === 'salt.runner' ? 'runner' : 'minion',
    function: runsStates ? 'state.sls' : report.name,
    sls: first?.sls,
    runsStates,
    isOrchestration: nested !== undefined,
    dry: report.verdict.outcome === 'would_change',
    digest: '',
  };
}

/** Makes a job that was never seen from what its step says of it. Its nodes follow in `reconcile`. */
export function rebuildJob(work: OpenWork, run: Job, report: StepReport): Job | undefined {
  // A batch's report names no jid, so the job that stands for its slices has one that says so.
  const jid = report.jid ?? `unknown-${run.jid}-${report.order}`;
  if (work.jobs.has(jid)) return undefined;
  const made = presumedStart(jid, report.end);
  const job = work.open(jid, run.master, callOf(report), Math.max(report.start, made ?? 0));
  if (!job) return undefined;
  job.rebuilt = true;
  job.end = report.end;
  if (job.call.client !== 'minion' && !job.call.isOrchestration) job.verdict = report.verdict;
  // Its spans went out when this run was given up.
  if (work.closed.get(jid)?.root.jid === work.rootOf(run).jid) {
    job.sent = true;
    work.unsent.delete(job);
  }
  return job;
}

/** Whether a slice's answers are the ones that a step copied, if the copies can tell. */
function isCopied(job: Job, copies: Map<string, MinionReturn>): boolean | undefined {
  for (const part of job.nodes.values()) {
    const mark = part.mark === undefined ? undefined : copies.get(part.node)?.mark?.();
    if (mark !== undefined) return mark === part.mark;
  }
  return undefined;
}

/**
 * Finds the jobs that a report does not name, where their announcements were missed or fit several runs: the slices
 * of a batch, and the earlier attempts of a retry. Gives back those that the step held wrongly.
 */
export function adoptStrays(work: OpenWork, run: Job, step: Step, report: StepReport, attempts: Dispatch[]): Job[] {
  const held = work.jobsOf(step.jobs).filter(({ place }) => place?.by === 'step' && place.role === 'job');
  const named = work.jobs.get(report.jid ?? '');
  const isBatch = report.jid === undefined && isMinionStep(report) && (attempts[0]?.split ?? 'batch') === 'batch';
  const inDoubt =
    attempts.length < report.attempts || held.length === 0 || held.some((job) => job.place?.link === 'ambiguous');
  const lacksAttempts = named !== undefined && held.length < report.attempts;
  if (report.verdict.result === 'skip' || !(isBatch ? inDoubt : lacksAttempts)) return [];

  const digest = (attempts[0] ?? named)?.call.digest;
  const strays = [...work.unsent].filter(
    (job) =>
      job.master === run.master &&
      job.start >= report.start &&
      job.start <= report.end &&
      !job.origin &&
      (job.place?.by === 'step' ? held.includes(job) : job.place?.link !== 'inferred') &&
      (digest
        ? job.call.digest === digest
        : job.call.runsStates
          ? step.function === 'salt.state'
          : job.call.function === step.name),
  );
  if (!isBatch) {
    const earlier = strays.filter(
      (job) => !job.place && job.start < named!.start && job.call.targetDigest === named!.call.targetDigest,
    );
    const link = earlier.length > report.attempts - held.length ? 'ambiguous' : 'inferred';
    for (const job of earlier.slice(0, report.attempts - held.length)) placeInStep(work, job, run, step, link);
    return [];
  }

  const copies = report.answers();
  const evicted: Job[] = [];
  for (const job of strays.filter((each) => each.call.byList)) {
    const copied = isCopied(job, copies);
    const reachesCopies = attempts.length === 0 && !job.place && [...job.nodes.keys()].some((node) => copies.has(node));
    if (copied || (copied === undefined && reachesCopies)) {
      placeInStep(work, job, run, step, 'inferred');
    } else if (copied === false && held.includes(job) && report.attempts === 1) {
      detach(work, job);
      evicted.push(job);
    }
  }
  return evicted;
}

function fillFromCopy(work: OpenWork, job: Job, part: NodePart, copy: MinionReturn, report: StepReport): void {
  const { result, last } = reduceAnswer(work, job, copy, part.start, Math.max(report.end, part.start));
  finishPart(work, job, part, { ...result, end: last ?? result.end });
  job.call.sls ??= job.rebuilt ? result.states?.[0]?.sls : undefined;
}

function markLate(work: OpenWork, job: Job, part: NodePart, report: StepReport): void {
  const { end, verdict, counts, states } = part;
  part.late = { end: end!, verdict: verdict!, counts, states };
  const gaveUp = Math.max(part.start, Math.min(report.end, end!));
  finishPart(work, job, part, { end: gaveUp, verdict: NEVER_ANSWERED, counts: undefined, states: undefined });
  job.end = [...job.nodes.values()].reduce((latest, each) => Math.max(latest, each.end ?? 0), job.start);
}

/** Brings the nodes of a step's last attempt into line with what the step says of them. */
export function reconcile(work: OpenWork, run: Job, step: Step, report: StepReport): void {
  if (!isMinionStep(report) || report.verdict.result === 'skip') return;
  const all = work.jobsOf(step.jobs).filter(({ place }) => place?.by === 'step' && place.role === 'job');
  const jobs = report.jid === undefined ? all : all.filter((job) => job.jid === report.jid);
  const isWhole = (job: Job): boolean => job.published && job.pending === 0 && !job.doubtful;
  const failedSilently = report.verdict.result === 'failure' && run.blindUntil !== undefined;
  if (jobs.length > 0 && jobs.every(isWhole) && !run.gap && !failedSilently) return;

  const copies = report.answers();
  const unplaced = [...copies.keys()].filter((node) => !jobs.some((job) => job.nodes.has(node)));
  const home = report.jid === undefined ? (unplaced.length > 0 ? rebuildJob(work, run, report) : undefined) : jobs[0];
  if (home && !jobs.includes(home)) {
    placeInStep(work, home, run, step, 'exact');
    jobs.push(home);
  }
  if (home && (!home.sent || home.rebuilt)) for (const node of unplaced) partOf(work, home, node, home.start);

  for (const job of jobs.filter((each) => !each.sent || each.rebuilt)) {
    for (const part of job.nodes.values()) {
      const copy = copies.get(part.node);
      // A function step leaves out the nodes that it gave up on.
      const wasGivenUp = copy
        ? copy.verdict.result === 'no_return'
        : !!job.doubtful && !job.call.runsStates && part.end! > report.end;
      if (!part.verdict && copy) fillFromCopy(work, job, part, copy, report);
      else if (part.verdict && part.verdict.result !== 'no_return' && wasGivenUp) markLate(work, job, part, report);
    }
    // A step that failed does not list the nodes that changed nothing, so after a gap their silence proves nothing.
    if (run.gap) giveUp(work, job, report.end, unfinished('its return was missed, and its step does not repeat it'));
  }
}
