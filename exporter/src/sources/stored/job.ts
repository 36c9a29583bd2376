import { formatStamp, type Interval, jidTime, type Micros, parseStamp } from '../../salt/clock.ts';
import type { SaltEvent } from '../../salt/event.ts';
import { INVENTED } from '../../salt/saved-notes.ts';
import type { StateRow } from '../../salt/state-rows.ts';
import { mapOf, nameOf, type SaltMap, textOf, valueAtPath } from '../../salt/values.ts';
import {
  estimateEnd,
  isUndated,
  MASTER_PATIENCE,
  MINION_PATIENCE,
  place,
  orderedRows,
  stepsOf,
  UNDATED,
} from './timing.ts';

/** One return in a store. */
export interface StoredReturn {
  node: string;
  /** Its fields, of which only `return` is certain. It may be read more than once, so that it need not be held. */
  read(): SaltMap | undefined;
  /** When it reached the store, if the store knows. */
  writtenAt?: Micros;
}

/** A job as Salt's stores keep it. */
export interface StoredJob {
  jid: string;
  /** What was published, or else the fields of some return: Salt saves either as the job's load. */
  load: SaltMap;
  /** The minions that were expected to return. */
  minions?: string[];
  returns: StoredReturn[];
  /** The saved output gave no jid. */
  hasInventedJid?: boolean;
}

/** An event that the bus would have had, which is built only when its turn comes. */
export interface Planned {
  at: Micros;
  /** Who returned; absent for the start of a job. */
  node?: string;
  build(stamp: string): SaltEvent | undefined;
}

/** What a step says of the jobs under it. */
export interface StepClaim extends Interval {
  jid: string | undefined;
  /** Whether it ran jobs that it does not name, as slices of a batch and earlier attempts are. */
  hasUnnamedJobs: boolean;
  /** The minions that it gave up on. */
  silent: ReadonlySet<string>;
}

/** The events of one stored job. */
export interface JobPlan extends Interval {
  jid: string;
  events: Planned[];
  steps: StepClaim[];
}

const MASTER_FUNCTION = /^(runner|wheel)\./;

/** The runner's or wheel's own `ret` event, which the master stores as if it were what a minion returned. */
export function masterReturn(value: unknown): SaltMap | undefined {
  const inner = mapOf(value);
  return inner && 'jid' in inner && MASTER_FUNCTION.test(textOf(inner.fun) ?? '') ? inner : undefined;
}

/** Whether a load is that of a job that the master published. */
export const isPublish = (load: SaltMap): boolean =>
  'tgt' in load && !('id' in load) && !MASTER_FUNCTION.test(textOf(load.fun) ?? '');

function claimOf(row: StateRow, interval: Interval): StepClaim {
  const jid = nameOf(row.fields().__jid__);
  const copies = Object.entries(mapOf(valueAtPath(row.fields(), 'changes.ret')) ?? {});
  const dispatches = row.ran && row.key().startsWith('salt_|-') && !row.key().endsWith('wait_for_event');
  return {
    ...interval,
    jid,
    hasUnnamedJobs: dispatches && (jid === undefined || row.commentStartsWith('Attempt ')),
    silent: new Set(copies.filter(([, copy]) => copy === false).map(([node]) => node)),
  };
}

/** The note for a job's events of what was made up for it, if anything was. */
function inventedNote({ hasInventedJid }: StoredJob, start: Micros): object | undefined {
  const invented = [...(hasInventedJid ? ['jid'] : []), ...(isUndated(start) ? ['time'] : [])];
  return invented.length > 0 ? { [INVENTED]: invented } : undefined;
}

function planMasterJob(job: StoredJob, stored: StoredReturn, inner: SaltMap): JobPlan {
  const { jid } = job;
  const { fun, user, fun_args } = inner;
  const tag = `salt/${textOf(fun)!.startsWith('wheel') ? 'wheel' : 'run'}/${jid}`;
  // The stamp that is stored with a runner's return is that of its `new` event.
  const start = parseStamp(inner._stamp) ?? jidTime(jid) ?? stored.writtenAt ?? UNDATED;
  const note = inventedNote(job, start);
  const steps = stepsOf(inner.return);
  const end = Math.max(stored.writtenAt ?? 0, estimateEnd(steps, start, MASTER_PATIENCE));
  const ended = (_stamp: string): SaltEvent | undefined => {
    const data = masterReturn(stored.read()?.return);
    return data && { tag: `${tag}/ret`, data: { ...data, ...note, _stamp } };
  };
  return {
    jid,
    start,
    end,
    steps: place(steps, start, end).map((interval, index) => claimOf(steps[index]!, interval)),
    events: [
      { at: start, build: (_stamp) => ({ tag: `${tag}/new`, data: { fun, jid, user, fun_args, ...note, _stamp } }) },
      { at: end, node: stored.node, build: ended },
    ],
  };
}

/** `salt-call` and the scheduler publish nothing. The master makes their jid when the return comes. */
const startedOnMinion = (load: SaltMap): boolean =>
  'id' in load && (load.tgt === load.id || load.tgt === 'salt-call' || 'schedule' in load || load.jid === 'req');

function planMinionJob(job: StoredJob): JobPlan {
  const { jid, load, minions, returns } = job;
  const isLocal = startedOnMinion(load);
  const { fun, user, tgt, tgt_type, schedule } = load;
  const arg = load.arg ?? load.fun_args;
  const metadata = load.metadata ?? valueAtPath(load, 'kwargs.metadata');
  const shared = { fun, fun_args: arg, user, metadata, ...(isLocal && { tgt, schedule }) };
  const named = jidTime(jid);

  const timeOf = (stored: StoredReturn): Micros => {
    if (stored.writtenAt !== undefined) return Math.max(stored.writtenAt, named ?? 0);
    const data = stored.read();
    const stamp = parseStamp(data?._stamp);
    if (stamp !== undefined || (isLocal && named !== undefined)) return stamp ?? named!;
    const estimate = estimateEnd(orderedRows(data?.return), named ?? UNDATED, MINION_PATIENCE);
    // `ts` is the whole second in which the minion sent its return.
    const sent = typeof data?.ts === 'number' ? parseStamp(new Date(data.ts * 1000).toJSON()) : undefined;
    return Math.max(estimate, sent ?? 0);
  };
  const events = returns.map((stored): Planned => {
    const { node } = stored;
    const build = (_stamp: string): SaltEvent | undefined => {
      const data = stored.read();
      return (
        data && { tag: `salt/job/${jid}/ret/${node}`, data: { ...shared, ...data, ...note, jid, id: node, _stamp } }
      );
    };
    return { at: timeOf(stored), node, build };
  });

  const start = events.reduce((least, { at }) => Math.min(least, at), named ?? Infinity);
  const note = inventedNote(job, start);
  if (!isLocal && fun !== undefined && start < Infinity) {
    const data = { jid, fun, arg, tgt, tgt_type, user, metadata, minions: minions ?? [], ...note };
    events.unshift({ at: start, build: (_stamp) => ({ tag: `salt/job/${jid}/new`, data: { ...data, _stamp } }) });
  }
  return { jid, start, end: events.reduce((most, { at }) => Math.max(most, at), start), events, steps: [] };
}

/** Works out which events a stored job stood for, and when. */
export function planJob(job: StoredJob): JobPlan {
  const [only] = job.returns;
  const inner = only && !isPublish(job.load) ? masterReturn(only.read()?.return) : undefined;
  if (only && inner) return planMasterJob(job, only, inner);
  // A runner whose return has not been stored yet must not be taken for a job of minions.
  return planMinionJob(MASTER_FUNCTION.test(textOf(job.load.fun) ?? '') ? { ...job, load: {}, returns: [] } : job);
}

/** The event itself, unless its return has left the store meanwhile. */
export const eventOf = (planned: Planned): SaltEvent | undefined => planned.build(formatStamp(planned.at));
