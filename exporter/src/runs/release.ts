/** Decides when spans may go: once they are finished, and nothing that is still to come could move them. */
import { type Micros, SECOND } from '../salt/clock.ts';
import { isBad, unfinished } from '../salt/verdict.ts';
import { jobSpanId, stepSpanId, traceIdOf } from '../trees/ids.ts';
import type { WorkTree } from '../trees/tree.ts';
import { giveUp } from './answers.ts';
import { anchorOf, buildTree, namedStepSpanId, unreached } from './build-tree.ts';
import { claimScopeEvents } from './custom-events.ts';
import type { Listener } from './listener.ts';
import { detach, isFinished, jobsIn, match } from './matching.ts';
import type { Dispatch, Job } from './model.ts';
import { nameOfCall, type OpenWork } from './open-work.ts';
import { assign } from './scopes.ts';

/** Salt gives a minion ten seconds to answer `find_job`, by default, and then stops waiting for it. */
const UNANSWERED_POLL_MILLIS = 20_000;
/** Behind a syndic, nobody knows how many minions are still to answer. */
const OPEN_ENDED_MILLIS = 30_000;
/** A job whose start was missed may belong to a run that shows itself only with its next step. */
const UNPUBLISHED_MILLIS = 5_000;
const MOVED_ON_AFTER: Micros = 5 * SECOND;
const MISSED = unfinished('its return was not seen, and may have come while events were being missed');

/** Everything below a job, itself first, with the spares and probes that its tree does not show. */
function family(work: OpenWork, job: Job): Job[] {
  const dispatches =
    work.scopeOf(job)?.dispatches.filter((each) => each.jobs.length > 0 && work.runOf(each) === job) ?? [];
  const below = work.jobsOf([...job.calls, ...[...job.steps, ...dispatches].flatMap((each) => each.jobs)]);
  return [job, ...below.flatMap((child) => family(work, child))];
}

/** Whether an open run has missed announcements, and so may yet claim a job that has no place. */
const isBlind = (run: Job): boolean => run.blindUntil !== undefined && !run.verdict;

const silence = (work: OpenWork, jobs: Job[]): number =>
  jobs.reduce((least, job) => Math.min(least, work.now - job.heardAt), Infinity);

/** Whether Salt has asked every missing node in vain and, for a step's job, has since gone on to something else. */
function saltGaveUp(work: OpenWork, job: Job): boolean {
  if (work.now - job.heardAt < UNANSWERED_POLL_MILLIS || job.batch || job.gap) return false;
  for (const part of job.nodes.values()) if (!part.verdict && part.askedAt === undefined) return false;
  const dispatch = work.dispatchOf(job);
  if (!dispatch) return !job.place;
  const latest = Math.max(
    work.scopes.get(dispatch.scope)!.dispatches.at(-1)!.at,
    work.jobs.get(dispatch.jobs.at(-1)!)?.start ?? 0,
  );
  return latest >= job.end + MOVED_ON_AFTER;
}

/** Whether the trace that a job is in can still change. */
function rootInDoubt(work: OpenWork, job: Job): boolean {
  return work.lineage(job).some((each) => {
    const scope = work.scopes.get(work.dispatchOf(each)?.scope ?? '');
    if (scope) return scope.orphan || scope.rivals.length > 0;
    return each.place ? each.place.link === 'ambiguous' : !each.published && !each.revival;
  });
}

/** The span that a step's job can be sent under now, if only one is possible. It fixes that span's id. */
function certainParent(work: OpenWork, job: Job): string | undefined {
  const { place } = job;
  if (!place || place.by === 'caller' || place.role !== 'job' || place.link === 'ambiguous') return undefined;
  if (job.doubtful || job.gap || rootInDoubt(work, job)) return undefined;
  const run = work.parentOf(job)!;
  const step = work.stepOf(job);
  if (step) {
    // A nested run that has ended goes out whole.
    if (run.verdict) return undefined;
    step.anchor ??= anchorOf(step, work.jobsOf(step.jobs));
    work.touch(run);
    return namedStepSpanId(work, run, step);
  }
  const dispatch = work.dispatchOf(job)!;
  if (run.announced || !isSure(work, dispatch)) return undefined;
  dispatch.anchor ??= anchorOf(dispatch, jobsIn(work, dispatch, 'job'));
  work.touchScope(work.scopes.get(dispatch.scope)!);
  return stepSpanId(dispatch.anchor!);
}

function isSure(work: OpenWork, dispatch: Dispatch): boolean {
  const jobs = jobsIn(work, dispatch, 'job');
  if (dispatch.repeat || dispatch.mixed) return false;
  if (dispatch.anchor === undefined && jobs.some((job) => job.place?.link === 'ambiguous')) return false;
  // Newer versions send every slice of a batch under one jid, so a lone job may be far from over.
  return dispatch.split !== 'batch' || jobs.length > 1 || unreached(work.jobsOf(dispatch.jobs)).length === 0;
}

function sendEarly(work: OpenWork, job: Job, listener: Listener): void {
  const members = family(work, job);
  if (!members.every(isFinished) || members.some((member) => work.dispatchOf(member) && member !== job)) return;
  const parentSpanId = certainParent(work, job);
  if (parentSpanId === undefined) return;
  claimScopeEvents(work, job);
  const top = work.lineage(job).at(-1)!;
  const root = work.rootOf(job);
  const tree = buildTree(work, job, work.inherited(job));
  const spent = top.spent ?? 0;
  top.spent = spent + listener.send({ root, traceId: traceIdOf(root), tree, parentSpanId, spent, late: !!top.revival });
  work.touch(top);
  for (const member of members) {
    member.sent = true;
    work.unsent.delete(member);
    work.touch(member);
  }
}

function isTraced(work: OpenWork, top: Job, tree: WorkTree): boolean {
  if (tree.kind === 'orchestration' || top.spent) return true;
  if (work.settings.traceJobs !== 'default') return work.settings.traceJobs === 'all';
  const asked = top.call.traceParent !== undefined;
  return asked || top.call.runsStates || isBad(tree.verdict?.result) || tree.children.length > 0;
}

/** Whether a job is over and will leave neither spans nor history, as most pings do, so that it is not worth storing. */
export function leavesNothing(work: OpenWork, job: Job): boolean {
  const { call } = job;
  if (call.client !== 'minion' || call.runsStates || call.traceParent || work.settings.traceJobs === 'all')
    return false;
  if (!job.published || job.place || job.openEnded || job.calls.length > 0 || !isFinished(job)) return false;
  for (const part of job.nodes.values()) if (part.verdict?.result !== 'success') return false;
  return ![...work.unsent].some(isBlind);
}

/** Hands on what only might have been this run's, before the run goes. */
function releaseGuesses(work: OpenWork, top: Job): void {
  for (const member of family(work, top)) {
    const scope = work.scopeOf(member);
    if (scope?.owner !== member.jid) continue;
    // Whichever run a scope in doubt belongs to, its jobs' place in this one is a guess.
    const guessed = scope.rivals.length > 0;
    if (guessed) assign(work, scope, member, []);
    for (const dispatch of scope.dispatches) work.dispatches.delete(dispatch);
    for (const dispatch of scope.dispatches) {
      if (guessed) for (const job of jobsIn(work, dispatch, 'job')) job.place!.link = 'ambiguous';
      for (const spare of jobsIn(work, dispatch, 'spare')) {
        detach(work, spare);
        match(work, spare);
      }
    }
  }
  for (const scope of work.scopes.values()) {
    if (scope.rivals.includes(top.jid)) scope.rivals = scope.rivals.filter((jid) => jid !== top.jid);
  }
}

/** Ends whatever is still open in a trace, sends the rest of it and forgets it. */
export function closeTrace(work: OpenWork, top: Job, reason: string, listener: Listener): void {
  if (top.call.isOrchestration || top.calls.length > 0) releaseGuesses(work, top);
  const members = family(work, top);
  const end = members.reduce((latest, member) => Math.max(latest, member.end), 0);
  for (const member of members) {
    if (member.sent) continue;
    giveUp(work, member, member === top ? member.end : end, member.gap ? MISSED : undefined);
    if (member.call.client !== 'minion' && !member.verdict) member.verdict = unfinished(reason);
  }

  const root = work.rootOf(top);
  const trace = { root, traceId: traceIdOf(root), tree: buildTree(work, top, undefined) };
  const traced = isTraced(work, top, trace.tree);
  listener.closed(trace, traced);
  if (traced) {
    const parentSpanId = top.revival ? jobSpanId(top.jid) : root.traceParent?.spanId;
    listener.send({ ...trace, parentSpanId, spent: top.spent ?? 0, late: !!top.revival, last: true });
  }

  const records = members.map((member) => {
    const answered = [...member.nodes.values()].filter((part) => part.late ?? part.verdict?.result !== 'no_return');
    return {
      jid: member.jid,
      root,
      traced,
      name: nameOfCall(member.call),
      start: member.start,
      end: member.call.isOrchestration ? end : member.end,
      metadata: { ...work.inherited(member), ...member.call.metadata },
      answered: `\n${answered.map((part) => `${part.node}\n`).join('')}`,
      revivals:
        member.call.isOrchestration && member.verdict?.result === 'incomplete'
          ? (member.revival?.count ?? 0)
          : undefined,
    };
  });
  members.forEach((member, index) => {
    const scope = work.scopeOf(member);
    if (scope?.owner === member.jid) {
      if (scope.jid !== member.jid) work.close({ ...records[index]!, jid: scope.jid, run: member.jid });
      work.removeScope(scope);
    }
    work.close(records[index]!);
    work.remove(member);
  });
}

/** How long a finished job outside any run waits before it is taken to be alone. */
function patience(work: OpenWork, job: Job): number {
  const { graceMillis } = work.settings;
  if (job.call.client === 'minion' && (job.openEnded || job.nodes.size === 0))
    return Math.max(graceMillis, OPEN_ENDED_MILLIS);
  return job.published || job.origin || job.call.isOrchestration
    ? graceMillis
    : Math.max(graceMillis, UNPUBLISHED_MILLIS);
}

/** Sends whatever is due, and says whether it got to the end before `isTimeUp`. */
export function releaseDue(work: OpenWork, listener: Listener, isTimeUp: () => boolean): boolean {
  const { settings } = work;
  const blindRuns = [...work.unsent].filter(isBlind);
  const mayBeClaimed = (job: Job): boolean =>
    !job.origin &&
    !job.call.isOrchestration &&
    blindRuns.some((run) => run.master === job.master && run.start <= job.start && job.start <= run.blindUntil!);

  const open = work.unsent.size;
  for (const job of [...work.unsent]) {
    // Each round sends something, however long it takes to get there.
    if (work.unsent.size < open && isTimeUp()) return false;
    const quiet = work.now - job.heardAt;
    if (!work.unsent.has(job) || quiet < Math.min(settings.graceMillis, settings.runTimeoutMillis)) continue;
    if (job.pending > 0 && saltGaveUp(work, job)) giveUp(work, job, job.end + 10 * SECOND);
    if (work.parentOf(job)) {
      if (settings.sendEarly && isFinished(job) && quiet >= patience(work, job)) sendEarly(work, job, listener);
    } else if (isFinished(job)) {
      const isBusy = !job.call.isOrchestration && job.calls.length > 0 && !family(work, job).every(isFinished);
      const wait = isBusy ? settings.jobTimeoutMillis : patience(work, job);
      if (quiet >= wait && !mayBeClaimed(job)) closeTrace(work, job, 'its return was not seen', listener);
    } else {
      const timeout = job.call.client === 'minion' ? settings.jobTimeoutMillis : settings.runTimeoutMillis;
      if (quiet < timeout || silence(work, family(work, job)) < timeout || mayBeClaimed(job)) continue;
      closeTrace(work, job, `no event for ${Math.round(timeout / 1000)} s, and no final return`, listener);
    }
  }
  return true;
}
