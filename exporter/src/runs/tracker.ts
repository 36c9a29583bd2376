import type { Answered, Ended, Fact, Started } from '../salt/facts.ts';
import { isBad } from '../salt/verdict.ts';
import { traceIdOf } from '../trees/ids.ts';
import type { Trace } from '../trees/tree.ts';
import { announced, placeAsNoted } from './announced.ts';
import { giveUp, partOf, polled, progressed, reduceAnswer, takeAnswer } from './answers.ts';
import { buildTree } from './build-tree.ts';
import { attach, claimLoose, fired } from './custom-events.ts';
import type { Listener } from './listener.ts';
import { isFinished, match } from './matching.ts';
import type { Job } from './model.ts';
import { inherit, OpenWork } from './open-work.ts';
import { closeTrace, releaseDue } from './release.ts';
import { blind, dispatched, enterScope, presumedStart, requireScope, revive } from './scopes.ts';
import type { TrackerSettings } from './settings.ts';
import { settleRun } from './settling.ts';

/** Where a fact came from. */
export interface Origin {
  master: string;
  /** From one of Salt's stores, which hold no announcements of steps. */
  stored: boolean;
}

/** It watches the bus until it is killed, and never returns. */
const ENDLESS_RUNNER = 'state.event';
const MAX_RECENT_JOBS = 32;

/** Puts runs back together from facts. It does no I/O, and is told the time. */
export class Tracker {
  readonly work: OpenWork;
  readonly #listener: Listener;
  /** The last few jobs that found no place, in case their announcement was overtaken. */
  #unplaced: Job[] = [];

  constructor(settings: TrackerSettings, listener: Listener) {
    this.work = new OpenWork(settings, (limit) => listener.refused(limit));
    this.#listener = listener;
  }

  /** Takes in a fact that arrived at `now`, in milliseconds. */
  accept(fact: Fact, origin: Origin, now: number): void {
    const { work } = this;
    work.now = now;
    switch (fact.kind) {
      case 'started':
        return this.#started(fact, origin);
      case 'answered':
        return this.#answered(fact, origin);
      case 'ended':
        return this.#ended(fact, origin);
      case 'dispatched':
        dispatched(work, fact, origin.master);
        this.#unplaced = this.#unplaced.filter((job) => work.unsent.has(job) && !job.place);
        for (const job of this.#unplaced) if (job.start >= fact.at) match(work, job);
        return;
      case 'fired':
        return fired(work, fact, origin.master);
      case 'sighted':
        return this.#listener.sighted(fact, origin.master);
      case 'announced': {
        const run =
          work.jobs.get(fact.jid) ?? work.jobs.get(requireScope(work, fact.jid, origin.master, fact.at)?.owner ?? '');
        return run?.call.isOrchestration ? announced(work, run, fact) : undefined;
      }
    }
    const job = work.jobs.get(fact.jid) ?? work.jobs.get(work.scopes.get(fact.jid)?.owner ?? '');
    if (fact.kind === 'batched') {
      if (!job && !fact.over) work.notes.set(fact.jid, { batch: fact.nodes });
      if (job && fact.over) job.batch = undefined;
      if (job) work.hear(job, job.end);
    } else if (fact.kind !== 'progressed') {
      if (job) polled(work, job, fact);
    } else if (job?.call.client === 'minion') {
      progressed(work, job, fact);
      if (fact.event) attach(work, job, fact.event, true);
    } else if (fact.event && !work.closed.has(fact.jid)) {
      // The progress of salt-call and of scheduled jobs carries a jid that their return does not.
      fired(
        work,
        { kind: 'fired', at: fact.at, event: fact.event, jids: job ? [fact.jid] : [], fromMinion: true },
        origin.master,
      );
    }
  }

  /** Sends what has become due by `now`. It gives false if `isTimeUp` made it leave some of that for the next tick. */
  tick(now: number, isTimeUp: () => boolean = () => false): boolean {
    this.work.now = now;
    return releaseDue(this.work, this.#listener, isTimeUp);
  }

  /** Ends everything, because no more events will come. */
  finish(reason: string): void {
    const { work } = this;
    const isTop = (job: Job): boolean => work.unsent.has(job) && !work.parentOf(job);
    // Runs go first, since each hands on the jobs that only might have been its own.
    for (const wanted of [(job: Job) => job.call.isOrchestration, () => true]) {
      for (const job of [...work.unsent]) if (wanted(job) && isTop(job)) closeTrace(work, job, reason, this.#listener);
    }
  }

  /** Notes that events of a master were missed, and gives the jids that were open then. */
  gap(master: string): string[] {
    const open = [...this.work.unsent].filter((job) => job.master === master && !isFinished(job));
    for (const job of open) {
      job.gap = true;
      if (job.call.isOrchestration) blind(this.work, job);
      this.work.touch(job);
    }
    return open.map((job) => job.jid);
  }

  /** The top-level orchestrations and state runs that are open. */
  openTraces(): Trace[] {
    const { work } = this;
    return [...work.unsent]
      .filter((job) => (job.call.isOrchestration || job.call.runsStates || job.calls.length > 0) && !work.parentOf(job))
      .map((job) => {
        const root = work.rootOf(job);
        return { root, traceId: traceIdOf(root), tree: buildTree(work, job, undefined) };
      });
  }

  /** The jids of the top-level runs that are at work on each node that a pillar names, oldest first. */
  activeNodes(): Map<string, string[]> {
    const active = new Map<string, string[]>();
    for (const job of this.work.unsent) {
      const { node } = job.call;
      if (node === undefined || job.verdict) continue;
      const { jid, dry } = this.work.rootOf(job);
      if (!dry && !active.get(node)?.push(jid)) active.set(node, [jid]);
    }
    return active;
  }

  #started(fact: Started, origin: Origin): void {
    const { work } = this;
    const { jid, at, call } = fact;
    const known = work.jobs.get(jid);
    if (known ? known.sent : work.closed.has(jid) || call.function === ENDLESS_RUNNER) return;
    const job = known ?? work.open(jid, origin.master, call, at);
    if (!job || job.call.client !== call.client) return;
    const first = !job.published;
    if (first) {
      const { metadata, traceParent } = job.call;
      job.call = { ...call, metadata: call.metadata ?? metadata, traceParent: call.traceParent ?? traceParent };
      Object.assign(job, {
        published: true,
        start: Math.min(at, job.start),
        saltSpan: fact.saltSpan,
        origin: undefined,
      });
      job.batch = work.notes.get(jid)?.batch;
      work.index(job);
    }
    const before = job.nodes.size;
    for (const node of fact.nodes) partOf(work, job, node, Math.max(at, job.start));
    if (first || job.nodes.size > before) {
      work.hear(job, at);
      this.#listener.started(job, job.nodes.size - before, first);
    }
    if (first && origin.stored && call.isOrchestration) blind(work, job);
    this.#place(job, origin);
  }

  #place(job: Job, origin: Origin): void {
    const { work } = this;
    if (!job.place) placeAsNoted(work, job);
    if (job.call.isOrchestration) enterScope(work, job, origin.stored);
    if (job.revival) return;
    match(work, job);
    if (!job.place && this.#unplaced.push(job) > MAX_RECENT_JOBS) this.#unplaced.shift();
  }

  #answered(fact: Answered, origin: Origin): void {
    const { work } = this;
    const { jid, node, at } = fact;
    let job = work.jobs.get(jid);
    if (fact.echo) return job && polled(work, job, { kind: 'alive', jid, at, nodes: [node] });
    if (!job) {
      if (work.closed.has(jid)) return this.#answeredAfterClose(fact);
      job = work.open(jid, origin.master, fact.call(), (fact.origin ? at : presumedStart(jid, at)) ?? at);
      if (!job) return;
      Object.assign(job, { origin: fact.origin, schedule: fact.schedule });
      placeAsNoted(work, job);
    }
    if (job.call.client !== 'minion') return;
    const known = job.nodes.get(node);
    const wasGivenUp = known?.verdict?.result === 'no_return';
    if (known?.late || (known?.verdict && !wasGivenUp)) return;
    if (wasGivenUp || job.sent) return this.#answeredLate(job, fact);

    if (!known && job.published) job.openEnded = true;
    const part = known ?? partOf(work, job, node, job.start);
    if (!part) return;
    // `salt --metadata` shows only in returns. Under a step, that is no place for a minion to change it.
    if (fact.metadata && !job.call.metadata && !job.place) Object.assign(job.call, fact.metadata());
    takeAnswer(work, job, part, fact.answer, at);
    work.hear(job, at);
    if (!job.published) {
      claimLoose(work, job, { start: part.start, end: at }, (loose) => loose.fromMinion && loose.event.node === node);
    }
    this.#listener.answered(job, part);
  }

  #answeredLate(job: Job, { jid, node, answer, at }: Answered): void {
    const { work } = this;
    const part = partOf(work, job, node, job.start);
    if (!part) return;
    giveUp(work, job, job.end);
    part.late = reduceAnswer(work, job, answer, part.start, Math.max(at, part.start)).result;
    work.touch(job);
    work.touchNode(job, part);
    if (!job.sent) return;
    const metadata = inherit(work.inherited(job), job.call.metadata);
    this.#listener.sendLate({ root: work.rootOf(job), jid, node, start: part.start, result: part.late, metadata });
  }

  #answeredAfterClose({ jid, node, answer, at }: Answered): void {
    const closed = this.work.closed.get(jid)!;
    if (closed.answered.includes(`\n${node}\n`) || !(closed.traced || isBad(answer.verdict.result))) return;
    const { root, start, metadata } = closed;
    this.work.close({ ...closed, answered: `${closed.answered}${node}\n` });
    const { result } = reduceAnswer(this.work, undefined, answer, start, Math.max(at, start));
    this.#listener.sendLate({ root, jid, node, start, result, metadata });
  }

  #ended({ jid, at, call, report }: Ended, origin: Origin): void {
    const { work } = this;
    const closed = work.closed.get(jid);
    const job =
      work.jobs.get(jid) ??
      (closed ? revive(work, closed, Infinity) : work.open(jid, origin.master, call, presumedStart(jid, at) ?? at));
    if (!job || job.verdict || job.call.client === 'minion') return;
    if (!job.published) {
      job.call = { ...call, metadata: inherit(job.call.metadata, call.metadata) };
      job.gap = !origin.stored || undefined;
      this.#place(job, origin);
    }
    work.hear(job, at);
    if (!call.isOrchestration) {
      job.verdict = report.verdict;
      return;
    }
    settleRun(work, job, report, at);
    // A step that fires an event on the master is often named after its tag. A run may also have used only its
    // made-up jid in events, and never in a step's announcement.
    const names = new Set(job.steps.map((step) => step.name));
    const isOwnJid = (other: string): boolean => !job.scope && (presumedStart(other, at) ?? 0) >= job.start;
    claimLoose(
      work,
      job,
      job,
      (loose) => !loose.fromMinion && (names.has(loose.event.tag) || loose.jids.some(isOwnJid)),
    );
  }
}
