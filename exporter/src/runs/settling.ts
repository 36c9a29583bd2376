/** Applies an orchestration's final return, which is the last word on its steps and on whose jobs are whose. */
import { type Micros, SECOND } from '../salt/clock.ts';
import type { RunReport, StepReport } from '../salt/facts.ts';
import { isAnnounced } from '../salt/steps.ts';
import { giveUp } from './answers.ts';
import { adoptStrays, rebuildJob, reconcile } from './copies.ts';
import { detach, jobsIn, match, placeInStep } from './matching.ts';
import type { Dispatch, Job, Scope, Step } from './model.ts';
import type { OpenWork } from './open-work.ts';
import { assign } from './scopes.ts';

/** A step's times and its announcement's stamp come from one clock; this only absorbs rounding. */
const SLACK: Micros = 0.02 * SECOND;

type Timed = Pick<Step, 'function' | 'name' | 'start' | 'end'>;

const contains = (step: Timed, at: Micros): boolean => at >= step.start! - SLACK && at <= step.end! + SLACK;
const announces = (dispatch: Dispatch, step: Timed): boolean =>
  !dispatch.settled && step.function === `salt.${dispatch.type}` && dispatch.name === step.name;

/** The dispatch that a step fired, going by its name and its time. */
export function nearestDispatch(dispatches: Dispatch[], step: Timed): Dispatch | undefined {
  const distance = ({ at }: Dispatch): number => (at >= step.start! ? at - step.start! : SECOND + step.start! - at);
  const fitting = dispatches.filter((dispatch) => announces(dispatch, step) && contains(step, dispatch.at));
  return fitting.sort((a, b) => distance(a) - distance(b))[0];
}

/** Finds which made-up jid was this run's: by a job that is surely in it, or else by when its steps were announced. */
function settleScope(work: OpenWork, run: Job, reports: StepReport[]): Scope | undefined {
  const current = work.scopeOf(run);
  if (run.call.scope !== undefined || current?.jid === run.jid) return current ?? work.scopes.get(run.call.scope ?? '');
  const isOpen = (scope: Scope): boolean =>
    scope === current || scope.orphan || (scope.rivals.length > 0 && [scope.owner, ...scope.rivals].includes(run.jid));
  const sure = reports.flatMap((report) => {
    const job = work.jobs.get(report.jid ?? '');
    const jid = job?.call.nested
      ? job.call.scope
      : job?.place?.link === 'inferred'
        ? work.dispatchOf(job)?.scope
        : undefined;
    const scope = work.scopes.get(jid ?? '');
    return scope && isOpen(scope) ? [scope] : [];
  });
  const misfit = (scope: Scope): number =>
    reports.reduce((sum, report) => {
      const dispatch = nearestDispatch(scope.dispatches, report);
      return sum + (dispatch ? Math.min(SECOND, Math.abs(dispatch.at - report.start)) - 2 * SECOND : 0);
    }, 0);
  const isSure = current?.rivals.length === 0 && current.dispatches.length > 0;
  const fitting =
    isSure || sure[0] ? [] : [...work.scopes.values()].filter((scope) => isOpen(scope) && misfit(scope) < 0);
  const scope = sure[0] ?? fitting.sort((a, b) => misfit(a) - misfit(b))[0] ?? current;
  if (scope) {
    if (scope.orphan && scope.owner !== run.jid) run.gap ||= !run.published;
    assign(work, scope, run, []);
  }
  return scope;
}

/** The dispatches of a step's attempts, in order. */
function attemptsOf(work: OpenWork, scope: Scope, report: StepReport, named: Job | undefined): Dispatch[] {
  const own = named?.place?.link === 'inferred' || named?.sent ? work.dispatchOf(named) : undefined;
  const known = own?.scope === scope.jid && !own.settled ? own : undefined;
  if (known && report.attempts === 1) return [known];
  const fitting = scope.dispatches.filter(({ call }) => !named?.published || call.digest === named.call.digest);
  const first = nearestDispatch(fitting, report) ?? nearestDispatch(scope.dispatches, report) ?? known;
  if (!first) return [];
  const again = (dispatch: Dispatch): boolean =>
    announces(dispatch, report) &&
    dispatch.call.digest === first.call.digest &&
    dispatch.call.targetDigest === first.call.targetDigest &&
    dispatch.at >= first.at &&
    dispatch.at <= (known?.at ?? report.end + SLACK);
  const attempts = scope.dispatches.filter(again).slice(0, report.attempts);
  return [...new Set([first, ...attempts, ...(known ? [known] : [])])];
}

/**
 * Moves a dispatch's jobs under the step that fired it, and gives back those that turn out to be someone else's.
 * `exclusive` says that Salt has named the step's job, so that no other belongs there.
 */
export function takeDispatch(work: OpenWork, run: Job, step: Step, dispatch: Dispatch, exclusive: boolean): Job[] {
  // Jobs that were sent under another span of this step need that span, so it stays as a step of its own.
  if (dispatch.anchor !== undefined && step.anchor !== undefined && dispatch.anchor !== step.anchor) return [];
  step.anchor ??= dispatch.anchor;
  step.target ??= dispatch.call.target;
  dispatch.settled = true;
  work.dispatches.delete(dispatch);
  work.touchScope(work.scopes.get(dispatch.scope)!);
  for (const probe of jobsIn(work, dispatch, 'probe')) placeInStep(work, probe, run, step, probe.place!.link, 'probe');
  for (const job of jobsIn(work, dispatch, 'job')) {
    if (job.sent || !exclusive) placeInStep(work, job, run, step, job.place!.link);
  }
  const others = work.jobsOf(dispatch.jobs);
  for (const job of others) detach(work, job);
  return others;
}

function recordStep(run: Job, report: StepReport): Step {
  const { key, id, name, sls, start, end, timed, verdict, changes } = report;
  const announced = run.steps.find((step) => step.key === key);
  return { jobs: [], ...announced, key, id, name, function: report.function, sls, start, end, timed, verdict, changes };
}

function settleStep(work: OpenWork, run: Job, scope: Scope | undefined, step: Step, report: StepReport): Job[] {
  const open = report.jid === run.jid ? undefined : work.jobs.get(report.jid ?? '');
  const named = open && !work.lineage(run).includes(open) ? open : undefined;
  const attempts = scope && report.verdict.result !== 'skip' ? attemptsOf(work, scope, report, named) : [];
  const wasAnnounced = step.jobs.length > 0;
  const evicted = attempts.flatMap((dispatch, index) => {
    const isLast = index === attempts.length - 1 && report.jid !== undefined && dispatch.split !== 'batch';
    return takeDispatch(work, run, step, dispatch, wasAnnounced || isLast);
  });
  // A job that was sent stays where it was sent.
  const job = named ?? (report.jid === undefined ? undefined : rebuildJob(work, run, report));
  if (job && (!job.sent || !job.place || work.stepOf(job) === step)) placeInStep(work, job, run, step, 'exact');
  if (!wasAnnounced) evicted.push(...adoptStrays(work, run, step, report, attempts));

  const nested = job?.call.isOrchestration && !job.verdict ? report.nested() : undefined;
  if (job && nested) settleRun(work, job, nested, report.end);
  return evicted;
}

/** Gives the dispatches that no step claimed by name to the step that ran then, such as a `parallel_runners`. */
function settleLeftovers(work: OpenWork, run: Job, scope: Scope): Job[] {
  const isOwner = scope.owner === run.jid;
  return scope.dispatches.flatMap((dispatch) => {
    if (dispatch.settled || !(isOwner || dispatch.nested === run.jid)) return [];
    const ran = run.steps.filter((step) => step.verdict?.result !== 'skip');
    const during = ran.filter((step) => contains(step, dispatch.at));
    const step =
      during.find((each) => !isAnnounced(each.function)) ??
      (isOwner
        ? ran.find((each) => announces(dispatch, each) && (each.jobs.length === 0 || during.includes(each)))
        : undefined);
    return step ? takeDispatch(work, run, step, dispatch, run.announced === true && step.jobs.length > 0) : [];
  });
}

/** Applies the return of an orchestration, or the copy of it in the return of the run above. */
export function settleRun(work: OpenWork, run: Job, report: RunReport, at: Micros): void {
  const reports = report.steps(run.start < at ? run.start : undefined, Math.max(at, run.start));
  const scope = settleScope(work, run, reports);
  const steps = reports.map((each) => recordStep(run, each));
  // A step of the plan that the return leaves out never ran, as after `failhard`.
  run.steps = [
    ...steps,
    ...run.steps.filter((step) => step.jobs.length > 0 && !steps.some(({ key }) => key === step.key)),
  ];
  run.verdict = report.verdict;
  run.end = Math.max(at, run.start);
  run.call.dry ||= report.verdict.outcome === 'would_change';
  work.index(run);
  work.touch(run);

  // Steps that name their job go first, so that the rest choose among what is left.
  const order = [...reports.keys()].sort((a, b) => Number(!reports[a]!.jid) - Number(!reports[b]!.jid));
  const evicted = order.flatMap((index) => settleStep(work, run, scope, steps[index]!, reports[index]!));
  if (scope) evicted.push(...settleLeftovers(work, run, scope));
  for (const job of evicted) match(work, job);
  steps.forEach((step, index) => reconcile(work, run, step, reports[index]!));
  for (const step of run.steps) {
    for (const job of work.jobsOf(step.jobs)) if (!job.sent) giveUp(work, job, step.end ?? at);
  }
}
