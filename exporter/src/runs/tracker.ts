import type { Steps } from '../lockstep.ts';
import type { Micros } from '../salt/clock.ts';
import type { Announced, Returned, Ended, Fact, Listed, MinionReturn, Progressed, Started } from '../salt/facts.ts';
import type { NodeResult } from '../trees/node-part.ts';
import type { Trace } from '../trees/tree.ts';
import { Closer } from './closer.ts';
import { applyFinalReturn } from './final-return/apply.ts';
import { recordAnnouncement } from './intake/announced-steps.ts';
import {
  jobOfFinalReturn,
  openFromReturn,
  type Origin,
  recordBatch,
  recordGap,
  recordListing,
  recordStart,
} from './intake/jobs.ts';
import { recordKills } from './intake/kills.ts';
import { Masters } from './intake/masters.ts';
import { isWorthKeeping, plainReturnOf } from './intake/plain-returns.ts';
import { recordPoll, recordProgress } from './intake/progress.ts';
import { Repeats } from './intake/repeats.ts';
import { classifyReturn, recordLateReturn, recordReturn, recordReturnAfterClose } from './intake/returns.ts';
import { isStateRun, placeOfClosedJob, placeOfJob, stateRunOf } from './intake/state-runs.ts';
import { Batches } from './linking/batches.ts';
import { attachEvent, claimEventsOfNode, claimEventsOfRun, linkEvent } from './linking/custom-events.ts';
import { linkAnnouncedStep, linkIfAnnounced, runOfAnnouncement } from './linking/extension.ts';
import { JobLinker } from './linking/job-linker.ts';
import type { Listener } from './listener.ts';
import type { TrackerSettings } from './settings.ts';
import { CorrelationState } from './state/correlation-state.ts';
import { hasCalls, type Job } from './state/records.ts';
import { buildTraceInSteps } from './tree-building/build-tree.ts';

export type { Origin };

/**
 * Puts runs back together from facts. It does no I/O, and is told the time.
 *
 * `accept` takes each fact through the first stages: `intake` records it, `linking` finds its parent, and
 * `final-return` corrects the links when a run ends. `closer` does the rest.
 */
export class Tracker {
  readonly state: CorrelationState;
  readonly closer: Closer;
  readonly #listener: Listener;
  readonly #linker: JobLinker;
  readonly #batches: Batches;
  readonly #masters: Masters;
  readonly #repeats: Repeats;

  constructor(settings: TrackerSettings, listener: Listener) {
    this.state = new CorrelationState(settings, (limit) => listener.refused(limit));
    this.closer = new Closer(this.state, listener);
    this.#listener = listener;
    this.#linker = new JobLinker(this.state);
    this.#batches = new Batches(this.state, (job, nodes) => listener.jobStarted(job, nodes, false));
    this.#masters = new Masters(this.state);
    this.#repeats = new Repeats(this.state);
  }

  /** Takes in a fact that arrived at `nowMillis`. */
  accept(fact: Fact, from: Origin, nowMillis: number): void {
    const { state } = this;
    if ('jid' in fact) this.closer.finishRunOf(fact.jid);
    state.nowMillis = nowMillis;
    const origin = this.#masters.originOf(fact, from);
    switch (fact.kind) {
      case 'started':
        return this.#onStart(fact, origin);
      case 'returned':
        return this.#onReturn(fact, origin);
      case 'ended':
        return this.#onFinalReturn(fact, origin);
      case 'progressed':
        return this.#onProgress(fact, origin);
      case 'announced':
        return this.#onAnnouncement(fact, origin);
      case 'dispatched':
        return this.#linker.linkDispatch(fact, origin.master);
      case 'fired':
        if (!origin.repeated) this.#listener.eventFired(fact.event, origin.master);
        return linkEvent(state, fact, origin.master);
      case 'batched':
        return recordBatch(state, fact);
      case 'listed':
        return this.#onListing(fact, origin);
      case 'sighted':
        return this.#listener.minionsSeen(fact, origin.master);
      case 'asked':
      case 'alive': {
        const job = state.graph.jobOrOwner(fact.jid);
        return job && recordPoll(state, job, fact);
      }
    }
  }

  /** Notes that events of a master were missed, and gives the jids that were open then. */
  gap(master: string): string[] {
    return recordGap(this.state, master).map((job) => job.jid);
  }

  /** The top-level orchestrations and state runs that are open. */
  openRuns(): Job[] {
    const { graph, exports } = this.state;
    const isRun = (job: Job): boolean => job.call.isOrchestration || job.call.runsStates || hasCalls(job);
    return [...exports.unsent].filter((job) => isRun(job) && !graph.parentOf(job));
  }

  /** The tree of a job at the top of an open trace. There is none if it closes, or finds its parent, between the steps. */
  *openTrace(top: Job): Steps<Trace | undefined> {
    try {
      for (const steps = buildTraceInSteps(this.state.graph, top); this.state.isOpenTop(top); yield) {
        const step = steps.next();
        if (step.done) return step.value;
      }
    } catch (error) {
      this.#listener.failed(top.jid, error as Error);
    }
    return undefined;
  }

  /** The jids of the top-level runs that are at work on each node that a pillar names, oldest first. */
  activeNodes(): Map<string, string[]> {
    const active = new Map<string, string[]>();
    for (const job of this.state.exports.unsent) {
      const { node } = job.call;
      if (node === undefined || job.verdict) continue;
      const { jid, dry } = this.state.graph.rootOf(job);
      if (!dry && !active.get(node)?.push(jid)) active.set(node, [jid]);
    }
    return active;
  }

  #onStart(fact: Started, origin: Origin): void {
    const recorded = recordStart(this.state, fact, origin);
    if (!recorded) return;
    const { job, first, addedNodes } = recorded;
    if (first || addedNodes > 0) this.#listener.jobStarted(job, addedNodes, first);
    this.#linker.linkJob(job, origin);
    if (first) this.#batches.published(job);
  }

  #onListing(fact: Listed, origin: Origin): void {
    const { state } = this;
    state.mastersOfSyndics.add(origin.master);
    const job = state.graph.job(fact.jid);
    const added = job ? recordListing(state, job, fact) : 0;
    if (added > 0) this.#listener.jobStarted(job!, added, false);
  }

  #onReturn(fact: Returned, origin: Origin): void {
    const { state } = this;
    const { jid, node, at } = fact;
    let job = state.graph.job(jid);
    if (fact.echo) return job && recordPoll(state, job, { kind: 'alive', at, nodes: [node] });
    const { grains } = fact;
    if (grains)
      this.#listener.minionsSeen({ kind: 'sighted', how: 'grains', at, nodes: [node], grains }, origin.master);
    if (fact.killed) recordKills(state, fact, fact.killed);
    if (!job) {
      if (state.exports.closed.has(jid)) return this.#onReturnAfterClose(fact, origin);
      if (this.#repeats.cameFromOtherMaster(fact, origin.master)) return;
      job = openFromReturn(state, fact, origin);
      if (!job) return;
      linkIfAnnounced(state, job);
    }
    const kind = classifyReturn(job, fact);
    const late = kind === 'late' ? recordLateReturn(state, job, fact, origin) : undefined;
    const { part, result = late?.result } = (kind === 'expected' && recordReturn(state, job, fact, origin)) || {};
    if (part && !job.seen.published) claimEventsOfNode(state, job, part, at);
    if (part) this.#listener.nodeReturned(job, part);
    if (part) this.#batches.returned(job, part);
    if (late) this.#listener.returnedLate(late);
    if (result) this.#emitReturn(job, node, fact.result, result, at, origin.stored ? 'store' : 'bus');
  }

  #onReturnAfterClose(fact: Returned, origin: Origin): void {
    const late = recordReturnAfterClose(this.state, fact, origin);
    if (!late) return;
    this.#listener.returnedLate(late);
    const { jid, node, call, root, result } = late;
    const job = placeOfClosedJob(this.state.exports.closed.get(jid)!, call);
    const where = { job, node, master: root.master, time: fact.at, copy: false, live: !origin.stored, peer: root.peer };
    if (isStateRun(result, call))
      this.#listener.stateRunEnded(jid, () => this.#repeats.marked(stateRunOf(fact.result, result, call, where)));
    else if (isWorthKeeping(fact.result, call, undefined))
      this.#listener.plainReturned(plainReturnOf(fact.result, call, where));
  }

  #emitReturn(
    job: Job,
    node: string,
    returned: MinionReturn,
    result: NodeResult,
    time: Micros,
    from: 'bus' | 'store' | 'copy',
  ): void {
    const { call, master, seen } = job;
    const hasStates = isStateRun(result, call);
    if (!hasStates && !isWorthKeeping(returned, call, seen.schedule)) return;
    const where = {
      job: placeOfJob(this.state.graph, job),
      node,
      master,
      time,
      copy: from === 'copy',
      live: from === 'bus',
      scheduled: seen.origin === 'schedule',
      schedule: seen.schedule,
      peer: seen.peer,
    };
    if (!hasStates) return this.#listener.plainReturned(plainReturnOf(returned, call, where));
    this.#listener.stateRunEnded(job.jid, () => this.#repeats.marked(stateRunOf(returned, result, call, where)));
  }

  #onFinalReturn(fact: Ended, origin: Origin): void {
    const { state } = this;
    const job = jobOfFinalReturn(state, fact, origin);
    if (!job) return;
    if (!job.seen.published) this.#linker.linkJob(job, origin);
    state.recordActivity(job, fact.at);
    if (!fact.call.isOrchestration) return state.jobs.setVerdict(job, fact.report.verdict);
    applyFinalReturn(state, job, fact.report, fact.at, (of, node, copy, result) =>
      this.#emitReturn(of, node, copy, result, result.end, 'copy'),
    );
    claimEventsOfRun(state, job, fact.at);
  }

  #onProgress(fact: Progressed, origin: Origin): void {
    const { state } = this;
    const { jid, at, event } = fact;
    if (event && !origin.repeated) this.#listener.eventFired(event, origin.master);
    const job = state.graph.jobOrOwner(jid);
    if (job?.call.client === 'minion') {
      recordProgress(state, job, fact);
      if (event) attachEvent(state, job, event, true);
    } else if (event && !state.exports.closed.has(jid)) {
      // The progress of salt-call and of scheduled jobs carries another jid than their return.
      linkEvent(state, { kind: 'fired', at, event, jids: job ? [jid] : [], fromMinion: true }, origin.master);
    }
  }

  #onAnnouncement(fact: Announced, origin: Origin): void {
    const { state } = this;
    const run = runOfAnnouncement(state, fact, origin.master);
    const step = run && recordAnnouncement(state, run, fact);
    if (step) linkAnnouncedStep(state, run, step, fact);
  }
}
