/** Finds the job, node or run that a custom event belongs to. Which step or state it lies in is left to its time. */
import type { Interval } from '../salt/clock.ts';
import type { CustomEvent, Fired } from '../salt/facts.ts';
import type { Job } from './model.ts';
import type { OpenWork } from './open-work.ts';
import { findScope } from './scopes.ts';

const MAX_LOOSE_EVENTS = 256;

const isSame = (a: CustomEvent, b: CustomEvent): boolean => a.at === b.at && a.tag === b.tag && a.node === b.node;

function append(work: OpenWork, job: Job | undefined, events: CustomEvent[], event: CustomEvent): void {
  if (events.some((other) => isSame(other, event))) return;
  if (events.length < work.settings.maxEventsPerSpan) {
    events.push(event);
    return;
  }
  work.refuse('events_per_span');
  if (job) job.droppedEvents++;
}

/** Puts an event on a job, or on its sender's part in it. What has been sent hands it up to what has not. */
export function attach(work: OpenWork, job: Job, event: CustomEvent, fromMinion: boolean): void {
  const open = work.lineage(job).find((each) => !each.sent);
  if (!open) return;
  const part = fromMinion && open === job ? job.nodes.get(event.node ?? '') : undefined;
  const sentWithJob = open !== job && job.nodes.get(event.node ?? '')?.events?.some((other) => isSame(other, event));
  if (sentWithJob) return;
  append(work, open, part ? (part.events ??= []) : open.events, event);
  if (part) work.touchNode(job, part);
  work.touch(open);
}

/** The job that a minion is in the middle of. Only a state run can fire an event, unless the job itself does. */
function busyWith(work: OpenWork, node: string, master: string): Job | undefined {
  let best: Job | undefined;
  for (const job of work.unsent) {
    const part = job.master === master ? job.nodes.get(node) : undefined;
    if (part && !part.verdict && (job.call.runsStates || !best?.call.runsStates)) best = job;
  }
  return best;
}

/** Places a custom event. One that belongs nowhere yet is kept a while, as its run may still turn up. */
export function fired(work: OpenWork, fact: Fired, master: string): void {
  const { event, fromMinion } = fact;
  for (const jid of fact.jids) {
    const job = work.jobs.get(jid);
    // Only the master can know a made-up jid before any step has been announced under it.
    const scope = job || fromMinion ? work.scopes.get(jid) : findScope(work, jid, master);
    const owner = scope && work.jobs.get(scope.owner);
    const target = job && !scope ? job : owner;
    if (!target) continue;
    work.hear(target, fact.at);
    // A minion that names the run is still most exactly placed by its own job in that run.
    const own = fromMinion && target.call.isOrchestration ? busyWith(work, event.node!, master) : undefined;
    if (own && work.lineage(own).includes(target)) {
      attach(work, own, event, true);
    } else if (scope) {
      append(work, owner, scope.events, event);
      work.touchScope(scope);
    } else {
      attach(work, target, event, fromMinion);
    }
    return;
  }
  const sender = fromMinion
    ? busyWith(work, event.node!, master)
    : [...work.unsent].find((job) => job.call.sends === event.tag && (!job.verdict || job.end >= fact.at));
  if (sender) attach(work, sender, event, fromMinion);
  else if (work.loose.push(fact) > MAX_LOOSE_EVENTS) work.loose.shift();
}

/** Takes the loose events that fit, from within a stretch of time. */
export function claimLoose(work: OpenWork, job: Job, during: Interval, fits: (fact: Fired) => boolean): void {
  if (work.loose.length === 0) return;
  work.loose = work.loose.filter((fact) => {
    const claimed = fact.at >= during.start && fact.at <= during.end && fits(fact);
    if (claimed) attach(work, job, fact.event, fact.fromMinion);
    return !claimed;
  });
}

/** Before a nested run goes out ahead of its parent, it takes the scope's events that can only be its own. */
export function claimScopeEvents(work: OpenWork, run: Job): void {
  const scope = work.scopeOf(run);
  if (!scope || scope.owner === run.jid) return;
  const above = work.lineage(run);
  const beside = work
    .jobsOf(scope.nested)
    .filter((other) => !above.includes(other) && !work.lineage(other).includes(run));
  const isDuring = (job: Job, { at }: CustomEvent): boolean => at >= job.start && (at <= job.end || !job.verdict);
  scope.events = scope.events.filter((event) => {
    const claimed = isDuring(run, event) && !beside.some((other) => isDuring(other, event));
    if (claimed) append(work, run, run.events, event);
    return !claimed;
  });
  work.touchScope(scope);
}
