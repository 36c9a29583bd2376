/**
 * Ties the jid that steps are announced under to its run. From the command line that is the run's own jid. Started by
 * salt-api or a reactor, a run makes up a second one, which nothing announces.
 */
import { jidTime, type Micros, SECOND } from '../salt/clock.ts';
import type { Call, Dispatched } from '../salt/facts.ts';
import { isBad } from '../salt/verdict.ts';
import { isFinished, jobsIn, match, placeInDispatch } from './matching.ts';
import type { Closed, Dispatch, Job, Scope } from './model.ts';
import type { OpenWork } from './open-work.ts';

/** How long after its own jid a run may make up the second. In between, it only loads Salt's modules. */
const SECOND_JID_WINDOW: Micros = 300 * SECOND;
/** A cluster peer stamps its copy of an event anew. */
const RELAY_WINDOW: Micros = 2 * SECOND;
const MAX_RIVALS = 64;

/** Stands for the call of a run whose start was not seen. */
const UNKNOWN_RUN: Call = {
  client: 'runner',
  function: 'state.orchestrate',
  runsStates: false,
  isOrchestration: true,
  dry: false,
  digest: '',
};

/** Marks a run as one whose steps' announcements are not being seen. */
export function blind(work: OpenWork, run: Job): void {
  run.blindUntil = Number.MAX_SAFE_INTEGER;
  work.touch(run);
}

/** When a job whose start was not seen most likely began. */
export function presumedStart(jid: string, at: Micros): Micros | undefined {
  const made = jidTime(jid);
  return made !== undefined && made <= at && at - made < 86_400 * SECOND ? made : undefined;
}

/** Takes up a run that was given up, since it turns out to be alive. Its spans go below the one that was sent. */
export function revive(work: OpenWork, closed: Closed, at: Micros): Job | undefined {
  if (closed.revivals === undefined || at <= closed.end) return undefined;
  const call = { ...UNKNOWN_RUN, sls: closed.name, dry: closed.root.dry, metadata: closed.metadata };
  const run = work.open(closed.jid, closed.root.master, call, closed.start);
  if (run) run.revival = { count: closed.revivals + 1, root: closed.root };
  return run;
}

/** A run for a scope whose own was not seen to start. */
function standIn(work: OpenWork, jid: string, master: string, at: Micros): Job | undefined {
  const run = work.open(jid, master, UNKNOWN_RUN, presumedStart(jid, at) ?? at);
  if (!run) return undefined;
  run.gap = true;
  blind(work, run);
  return run;
}

/** Leaves a scope to a stand-in, since the run that was taken for its owner turns out to have another. */
function disown(work: OpenWork, scope: Scope, former: Job): void {
  const at = scope.dispatches[0]?.at ?? former.start;
  const run = work.jobs.has(scope.jid) ? undefined : standIn(work, scope.jid, former.master, at);
  if (!run) return work.removeScope(scope);
  run.scope = scope.jid;
  Object.assign(scope, { owner: run.jid, rivals: [], orphan: true });
  work.touchScope(scope);
}

/** Gives a scope to a run. Unless there are rivals, that takes the run out of the running for every other scope. */
export function assign(work: OpenWork, scope: Scope, run: Job, rivals: string[]): void {
  const former = work.jobs.get(scope.owner);
  const vacated = work.scopeOf(run);
  if (former && former !== run && former.scope === scope.jid) {
    const trade = !scope.orphan && vacated !== undefined && vacated.owner === run.jid;
    former.scope = trade ? vacated.jid : undefined;
    if (trade)
      Object.assign(vacated, {
        owner: former.jid,
        rivals: [...new Set([...vacated.rivals, run.jid])].filter((jid) => jid !== former.jid),
      });
    if (vacated) work.touchScope(vacated);
    work.index(former);
    work.touch(former);
    if (scope.orphan) work.remove(former);
  }
  if (vacated && vacated !== scope && vacated.owner === run.jid) disown(work, vacated, run);
  Object.assign(scope, { owner: run.jid, rivals, orphan: false });
  run.scope = scope.jid;
  work.index(run);
  work.touch(run);
  work.touchScope(scope);
  if (rivals.length > 0) return;
  for (const other of work.scopes.values()) {
    if (other === scope || !other.rivals.includes(run.jid)) continue;
    other.rivals = other.rivals.filter((jid) => jid !== run.jid);
    work.touchScope(other);
  }
}

/** The runs that could have made up this jid, those without a scope first. */
function possibleOwners(work: OpenWork, jid: string, master: string): Job[] {
  const made = jidTime(jid);
  const guessed = [...work.scopes.values()].filter((scope) => scope.rivals.length > 0).map((scope) => scope.owner);
  return [...work.scopeless, ...work.jobsOf(guessed)].filter((run) => {
    const age = made === undefined ? -1 : made - (jidTime(run.jid) ?? run.start);
    const usesOwnJid = run.call.function.startsWith('saltscope.');
    return run.master === master && !usesOwnJid && age > 0 && age <= SECOND_JID_WINDOW;
  });
}

function create(work: OpenWork, jid: string, owner: Job, rivals: Job[]): Scope {
  const events = work.loose.filter((fired) => fired.jids.includes(jid));
  work.loose = work.loose.filter((fired) => !events.includes(fired));
  const scope: Scope = {
    jid,
    owner: owner.jid,
    rivals: rivals.slice(0, MAX_RIVALS).map((run) => run.jid),
    orphan: false,
    nested: [],
    dispatches: [],
    events: events.map((fired) => fired.event),
  };
  work.scopes.set(jid, scope);
  // Only a run that was in doubt can be among another scope's rivals.
  if (rivals.length === 0 && owner.jid !== jid) assign(work, scope, owner, []);
  owner.scope = jid;
  work.index(owner);
  work.touch(owner);
  work.touchScope(scope);
  return scope;
}

/** The scope with this jid, if it is open or an open run can be its owner. */
export function findScope(work: OpenWork, jid: string, master: string): Scope | undefined {
  const known = work.scopes.get(jid);
  if (known) return known;
  const named = work.jobs.get(jid);
  if (named) return named.call.isOrchestration && !named.verdict ? create(work, jid, named, []) : undefined;
  if (work.closed.has(jid)) return undefined;
  const [owner, ...rivals] = possibleOwners(work, jid, master);
  return owner && !owner.scope ? create(work, jid, owner, rivals) : undefined;
}

/** The scope with this jid. If its run is not known, one stands in for it until the final return. */
export function requireScope(work: OpenWork, jid: string, master: string, at: Micros): Scope | undefined {
  const found = findScope(work, jid, master);
  if (found || work.jobs.has(jid)) return found;
  const closed = work.closed.get(jid);
  if (closed) {
    const given = work.closed.get(closed.run ?? jid);
    const run = given && (work.jobs.get(given.jid) ?? revive(work, given, at));
    return run && create(work, jid, run, []);
  }
  const run = standIn(work, jid, master, at);
  return run && Object.assign(create(work, jid, run, []), { orphan: true });
}

/** Files an orchestration under the scope that its call names: its own, or that of the run that it is nested in. */
export function enterScope(work: OpenWork, run: Job, stored: boolean): void {
  const { scope: jid, nested } = run.call;
  const own = work.scopes.get(jid ?? run.jid);
  if (own && !nested && (own.orphan || own.owner === run.jid || own.jid === run.jid)) assign(work, own, run, []);
  else if (jid !== undefined && !nested && !own) create(work, jid, run, []);
  if (jid === undefined || run.revival || (!nested && run.scope === jid)) return;

  const scope = requireScope(work, jid, run.master, run.start);
  if (!scope || scope.owner === run.jid || scope.nested.includes(run.jid)) return;
  run.call.nested = true;
  run.scope = jid;
  work.index(run);
  match(work, run);
  if (!run.place) {
    // Its step's announcement was not seen, but its own arguments say as much.
    const { call, start: at } = run;
    const fact = { at, call, type: 'runner', name: call.function, relayed: false } as const;
    placeInDispatch(work, run, addDispatch(work, scope, fact, run.master), 'job', 'inferred');
  }
  if (stored) blind(work, run);
  scope.nested.push(run.jid);
  work.touchScope(scope);
}

/** A run whose pillar holds the target of a scope's step is more likely its owner than one whose pillar does not. */
function improveGuess(work: OpenWork, scope: Scope, digest: string | undefined): void {
  const fits = (run: Job | undefined): boolean => digest !== undefined && !!run?.call.hints?.includes(digest);
  if (scope.rivals.length === 0 || fits(work.jobs.get(scope.owner))) return;
  const better = work.jobsOf(scope.rivals).filter((run) => fits(run) && work.scopeOf(run)?.rivals.length !== 0);
  if (better.length !== 1) return;
  assign(work, scope, better[0]!, [scope.owner, ...scope.rivals.filter((jid) => jid !== better[0]!.jid)]);
}

/** The nested run that fired a dispatch, as far as can be told: they all fire under the outermost jid. */
function guessNested(work: OpenWork, scope: Scope, running: Job[], call: Call): Job | undefined {
  const isBusy = (run: Job): boolean => {
    const last = scope.dispatches.findLast((dispatch) => dispatch.nested === run.jid);
    return !!last && (last.jobs.length === 0 || !work.jobsOf(last.jobs).every(isFinished));
  };
  const idle = running.length > 1 ? running.filter((run) => !isBusy(run)) : running;
  const clues = call.hints ?? [call.targetDigest];
  const hinted = idle.find((run) => run.call.hints?.some((hint) => clues.includes(hint)));
  const leaves = running.filter((run) => !running.some((other) => work.parentOf(other) === run));
  return hinted && leaves.includes(hinted) ? hinted : (idle.find((run) => leaves.includes(run)) ?? leaves.at(-1));
}

type Announcement = Pick<Dispatched, 'at' | 'type' | 'name' | 'call' | 'split' | 'relayed'>;

const isSameCall = (a: Announcement, b: Announcement): boolean =>
  a.name === b.name && a.call.digest === b.call.digest && a.call.targetDigest === b.call.targetDigest;

/** Whether only the final return can tell if this is a step of its own, or more of the step before. */
function mayRepeat(work: OpenWork, scope: Scope, fact: Announcement, nested: Job | undefined): boolean {
  const last = scope.dispatches.findLast((dispatch) => dispatch.nested === nested?.jid);
  if (last && isSameCall(last, fact)) return true;
  // `parallel_runners` announces all of its runners at once.
  const previous = scope.dispatches.at(-1);
  if (fact.type === 'runner' && previous?.type === 'runner' && !previous.jobs.includes(nested?.jid ?? '')) {
    if (previous.jobs.length === 0 || !work.jobsOf(previous.jobs).every(isFinished)) return true;
  }
  // A parallel step is retried in between the others.
  const twin = scope.dispatches.findLast((dispatch) => !dispatch.settled && isSameCall(dispatch, fact));
  const failed = (job: Job): boolean =>
    isBad(job.verdict?.result) || [...job.nodes.values()].some((part) => part.verdict?.result !== 'success');
  return !!twin && (twin.jobs.length === 0 || jobsIn(work, twin, 'job').some(failed));
}

function addDispatch(work: OpenWork, scope: Scope, fact: Announcement, master: string): Dispatch {
  const { at, type, name, call, split, relayed } = fact;
  const running = work.jobsOf(scope.nested).filter((run) => !run.verdict);
  const nested = guessNested(work, scope, running, call);
  const metadataOf = (run: Job | undefined): string =>
    JSON.stringify(run && { ...work.inherited(run), ...run.call.metadata });
  const dispatch: Dispatch = {
    at,
    type,
    name,
    call,
    split,
    relayed,
    scope: scope.jid,
    index: scope.dispatches.length,
    masters: [master],
    nested: nested?.jid,
    repeat: mayRepeat(work, scope, fact, nested),
    mixed: running.some((run) => metadataOf(run) !== metadataOf(work.jobs.get(scope.owner))),
    jobs: [],
    settled: false,
  };
  scope.dispatches.push(dispatch);
  work.dispatches.add(dispatch);
  return dispatch;
}

/** Notes that a step is about to start a job. */
export function dispatched(work: OpenWork, fact: Dispatched, master: string): void {
  const scope = requireScope(work, fact.jid, master, fact.at);
  if (!scope) return;
  const copy = scope.dispatches.findLast(
    (other) =>
      isSameCall(other, fact) &&
      (other.at === fact.at || (other.relayed !== fact.relayed && Math.abs(other.at - fact.at) < RELAY_WINDOW)),
  );
  if (copy) {
    if (!copy.masters.includes(master)) copy.masters.push(master);
  } else {
    improveGuess(work, scope, fact.call.targetDigest);
    if (!work.jobs.get(scope.owner)?.verdict) addDispatch(work, scope, fact, master);
  }
  for (const run of work.jobsOf([scope.owner, ...scope.nested])) {
    if (run.verdict) continue;
    if (run.blindUntil !== undefined) run.blindUntil = Math.min(run.blindUntil, fact.at);
    work.hear(run, fact.at);
  }
  work.touchScope(scope);
}
