import { jidTime, type Micros } from '../../salt/clock.ts';
import type { FrameSink } from '../../salt/frames.ts';
import { breather } from '../../turns.ts';
import type { Gap, Selection } from '../source.ts';
import { eventOf, type JobPlan, type Planned, planJob, type StoredJob } from './job.ts';

/** What a store knows of a job without reading it. */
export interface ListedJob {
  jid: string;
  /** It has not been written to since this time. Absent if the store cannot tell. */
  touched?: Micros;
  read(): StoredJob | undefined | Promise<StoredJob | undefined>;
}

/** Told of long work as it goes, and able to stop it. */
export interface Pace {
  signal?: AbortSignal;
  progress?(done: number, total: number): void;
  drained?(): Promise<void>;
}

/** Lists jobs that are already in memory. */
export const listed = (jobs: StoredJob[]): ListedJob[] => jobs.map((job) => ({ jid: job.jid, read: () => job }));

/** Plans the jobs that `wanted` accepts among `candidates`, and every job under them. */
async function planWithSubJobs(
  all: ListedJob[],
  candidates: ListedJob[],
  wanted: (plan: JobPlan) => boolean,
  pace: Pace,
): Promise<JobPlan[]> {
  const byJid = new Map(all.map((job) => [job.jid, job]));
  const queue = new Set(candidates);
  const subJobs = new Set<ListedJob>();
  const chosen = new Map<ListedJob, JobPlan>();
  const breathe = breather();
  let starts: [ListedJob, Micros][] | undefined;
  let done = 0;
  for (const job of queue) {
    if (pace.signal?.aborted) break;
    queue.delete(job);
    const stored = await job.read();
    const plan = stored && planJob(stored);
    pace.progress?.(Math.min(++done, candidates.length), 2 * candidates.length);
    await breathe();
    if (!plan || !(subJobs.has(job) || wanted(plan))) continue;
    chosen.set(job, plan);
    if (candidates.length === all.length && wanted === everything) continue;
    for (const step of plan.steps) {
      const under = [byJid.get(step.jid ?? '')];
      if (step.hasUnnamedJobs) {
        starts ??= all.map((each) => [each, jidTime(each.jid) ?? NaN]);
        for (const [each, at] of starts) if (at >= step.start && at <= step.end) under.push(each);
      }
      for (const each of under) {
        if (!each || chosen.has(each) || subJobs.has(each)) continue;
        subJobs.add(each);
        queue.add(each);
      }
    }
  }
  return [...chosen.values()];
}

const everything = (): boolean => true;

/** Plans the selected jobs: those named, or else those that were under way between `since` and `until`. */
export function planSelection(all: ListedJob[], selection: Selection, pace: Pace = {}): Promise<JobPlan[]> {
  const { jids = [], since = -Infinity, until = Infinity } = selection;
  const named = new Set(jids);
  const mayMatch = ({ jid, touched = Infinity }: ListedJob): boolean =>
    named.size > 0 ? named.has(jid) : touched >= since && !((jidTime(jid) ?? NaN) > until);
  const isBounded = named.size === 0 && (since > -Infinity || until < Infinity);
  const inTime = ({ start, end }: JobPlan): boolean => end >= since && start <= until;
  return planWithSubJobs(all, all.filter(mayMatch), isBounded ? inTime : everything, pace);
}

/** Plans the jobs that were open when a gap began, or that began or were written to since, or that were never seen. */
export function planGap(all: ListedJob[], gap: Gap, pace: Pace): Promise<JobPlan[]> {
  const open = new Set(gap.jids);
  const isMissed = ({ jid, touched }: ListedJob): boolean => {
    if (open.has(jid) || (touched ?? jidTime(jid) ?? 0) >= gap.since) return true;
    // Only a folder has such times. Behind salt-api may be a database of several masters, whose other jobs are all unseen.
    return touched !== undefined && gap.unseen?.(jid, touched) === true;
  };
  return planWithSubJobs(all, all.filter(isMissed), everything, pace);
}

/** The events of these jobs in the order of time. */
export function inOrder(plans: JobPlan[]): Planned[] {
  const byJid = new Map(plans.map((plan) => [plan.jid, plan]));
  // A return reaches a store after the bus, or has only an estimate for a time. The step that saw it knows better.
  for (const step of plans.flatMap((plan) => plan.steps)) {
    const job = byJid.get(step.jid ?? '');
    for (const event of job?.events ?? []) {
      if (event.node === undefined || step.silent.has(event.node)) continue;
      event.at = Math.max(job!.start, Math.min(event.at, step.end));
    }
  }
  return plans.flatMap((plan) => plan.events).sort((a, b) => a.at - b.at);
}

/** Sends planned events to a sink. */
export async function sendPlanned(events: Planned[], sink: FrameSink, pace: Pace = {}): Promise<void> {
  const breathe = breather();
  for (const [index, planned] of events.entries()) {
    if (pace.signal?.aborted) return;
    const event = eventOf(planned);
    if (event) sink.event(event);
    pace.progress?.(events.length + index + 1, 2 * events.length);
    await pace.drained?.();
    await breathe();
  }
}
