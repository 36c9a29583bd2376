import { atOnce, inLockstep, type Steps, takeSteps } from '../lockstep.ts';
import { checkDeadlines, isCompleteOnArrival, NOT_SEEN } from './completion/deadlines.ts';
import { canExportEarly } from './completion/early-export.ts';
import { finishTrace } from './completion/finish-trace.ts';
import type { Listener } from './listener.ts';
import type { CorrelationState } from './state/correlation-state.ts';
import { isFinished, type Job } from './state/records.ts';
import { closeTrace, discardTopJob, exportEarly } from './tree-building/export.ts';

/** Closing so many takes some tens of milliseconds. */
const MAX_IN_LOCKSTEP = 256;

/** Takes open jobs through the last stages: `completion` decides what is finished, and `tree-building` hands it to the listener. */
export class Closer {
  readonly #state: CorrelationState;
  readonly #listener: Listener;
  /** Jobs whose early export threw. They wait for their run, and are not tried again. */
  readonly #heldBack = new WeakSet<Job>();
  /** The jobs that the last tick had no time for, the oldest last. */
  #leftOfRound: Job[] | undefined;
  /** A large trace that has left the open jobs, and the steps that the listener has yet to take for it. */
  #closing: { jid: string; steps: Steps } | undefined;

  constructor(state: CorrelationState, listener: Listener) {
    this.#state = state;
    this.#listener = listener;
  }

  /** Whether a trace is no longer open, and the listener does not have all of it. No checkpoint may be taken then. */
  get isClosing(): boolean {
    return this.#closing !== undefined;
  }

  /** Goes on with that trace. It gives false if `isTimeUp` made it leave some. */
  readonly finishClosing = (isTimeUp: () => boolean = () => false): boolean => {
    const closing = this.#closing;
    if (!closing) return true;
    // A step may lead back here.
    this.#closing = undefined;
    try {
      if (!takeSteps(closing.steps, isTimeUp)) this.#closing = closing;
    } catch (error) {
      this.#listener.failed(closing.jid, error as Error);
    }
    return !this.#closing;
  };

  /** Finishes that trace if this jid is in it, since a late event of a run has to follow the run's end. */
  finishRunOf(jid: string): void {
    if (this.#closing && this.#state.exports.closed.peek(jid)?.root.jid === this.#closing.jid) this.finishClosing();
  }

  /** Exports what is due by `nowMillis`. It gives false if `isTimeUp` made it leave some for the next tick. */
  tick(nowMillis: number, isTimeUp: () => boolean = () => false): boolean {
    const state = this.#state;
    const { unsent } = state.exports;
    if (!this.finishClosing(isTimeUp)) return false;
    state.nowMillis = nowMillis;
    const runsMissingDispatches = state.jobs.missingDispatches();
    const before = unsent.size;
    const round = this.#leftOfRound ?? [...unsent].reverse();
    this.#leftOfRound = undefined;
    while (round.length > 0) {
      // Each tick exports something, however long it takes to get there.
      if (unsent.size < before && (isTimeUp() || !this.finishClosing(isTimeUp))) {
        this.#leftOfRound = round;
        return false;
      }
      const job = round.pop()!;
      if (!unsent.has(job)) continue;
      try {
        const due = checkDeadlines(state, job, runsMissingDispatches);
        if (due?.action === 'close') this.#beginClosing(job, due.reason);
        else if (due && !this.#heldBack.has(job) && canExportEarly(state, job)) exportEarly(state, job, this.#listener);
      } catch (error) {
        this.#onError(job, error);
      }
    }
    return !this.#closing || (!isTimeUp() && this.finishClosing(isTimeUp));
  }

  /** Prepares for a checkpoint: it ends what is closing, and closes the jobs that were complete on arrival without their grace. */
  closeCompleteJobs(): void {
    this.finishClosing();
    const complete = [...this.#state.exports.unasked].filter(isCompleteOnArrival);
    inLockstep(complete, (job) => this.#closeIfTop(job, NOT_SEEN));
  }

  /**
   * Closes some of the jobs that a minion began by itself and that are due, as the scheduled runs of a failing fleet are.
   * That is quicker than `tick`, which keeps their order.
   */
  closeDueJobsInLockstep(nowMillis: number): void {
    const state = this.#state;
    state.nowMillis = nowMillis;
    const due: Job[] = [];
    for (const job of state.exports.unasked) {
      if (due.length === MAX_IN_LOCKSTEP) break;
      try {
        const isAlone = job.links.calls.length === 0 && isFinished(job);
        if (isAlone && checkDeadlines(state, job, [])?.action === 'close') due.push(job);
      } catch (error) {
        this.#onError(job, error);
      }
    }
    inLockstep(due, (job) => this.#closeIfTop(job, NOT_SEEN));
  }

  /** Closes every trace, because no more events will come. */
  finish(reason: string): void {
    this.finishClosing();
    // Runs go first, since each lets go of the jobs that only might have been its own.
    const { unsent } = this.#state.exports;
    for (const job of [...unsent]) if (job.call.isOrchestration) atOnce(this.#closeIfTop(job, reason));
    for (const job of [...unsent]) atOnce(this.#closeIfTop(job, reason));
  }

  *#closeIfTop(job: Job, reason: string): Steps {
    try {
      if (this.#state.isOpenTop(job))
        yield* closeTrace(this.#state, finishTrace(this.#state, job, reason), this.#listener);
    } catch (error) {
      this.#onError(job, error);
    }
  }

  #beginClosing(top: Job, reason: string): void {
    const finished = finishTrace(this.#state, top, reason);
    const { jid } = this.#state.graph.rootOf(top);
    const steps = closeTrace(this.#state, finished, this.#listener);
    if (finished.isLarge) this.#closing = { jid, steps };
    else atOnce(steps);
  }

  /** A job that throws must not stop those behind it, at this tick, at the next, or after a restart. */
  #onError(job: Job, error: unknown): void {
    if (this.#state.graph.parentOf(job)) this.#heldBack.add(job);
    else discardTopJob(this.#state, job);
    this.#listener.failed(job.jid, error as Error);
  }
}
