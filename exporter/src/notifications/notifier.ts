/** Decides which notifications there are, and when. What it has yet to tell outlasts a restart. */
import { realRuns } from '../baselines/real-runs.ts';
import type { ProblemRow } from '../contract/problems.ts';
import type { Effort } from '../contract/queries.ts';
import { runningSteps } from '../metrics/running.ts';
import type { ClosedTrace } from '../pipeline/outputs.ts';
import type { RunView } from '../progress/live-runs.ts';
import { toMillis } from '../progress/node-rows.ts';
import { summarise } from '../progress/summaries.ts';
import { toSeconds } from '../salt/clock.ts';
import { pause } from '../sources/retry.ts';
import type { Message } from './message.ts';
import type { LinkSettings, NotifyEvent } from './settings.ts';
import { problemChanged, runFinished, stepSlow, withSuspect } from './wording.ts';

/** The threshold of the alert `SaltStepSlow`. */
export const SLOW_STEP = { factor: 2, seconds: 30 };
/** A new problem has this long to spread, which leaves time to send it within the minute. */
const SPREAD_MILLIS = 45_000;
/** Of problems that are due together, so many have their suspects worked out first. */
const WITH_SUSPECTS = 3;
/** A message waits this long for the suspects to be worked out. */
const SUSPECTS_MILLIS = 5000;
const POLL_MILLIS = 250;
const MAX_TOLD = 1000;

type ProblemEvent = 'problem.opened' | 'problem.resolved';

/** What is kept through a restart. */
export interface NotifierNote {
  /** In order, each with the time at which it was noticed. */
  waiting: [event: ProblemEvent, id: string, at: number][];
  /** The ids of the latest messages on slow steps, and the jids of the latest runs whose failures were told. */
  told: string[];
}

export interface NotifierParts {
  events: readonly NotifyEvent[];
  links: LinkSettings;
  queue(message: Message): void;
  /** It has to reach the disk in the same write as the queued messages. */
  save(note: NotifierNote): void;
  problem(id: string, effort?: Effort): Promise<ProblemRow | undefined>;
}

export class Notifier {
  readonly #parts: NotifierParts;
  readonly #note: NotifierNote;

  constructor(parts: NotifierParts, note: NotifierNote = { waiting: [], told: [] }) {
    this.#parts = parts;
    this.#note = note;
  }

  /** The exporter of the cluster peer on which a run began tells of it. */
  runClosed({ trace, findings, rows, imported }: ClosedTrace): void {
    if (trace.tree.kind !== 'orchestration' || !findings || !rows || imported || trace.root.peer !== undefined) return;
    if (!this.#parts.events.includes('run.finished')) return;
    this.#parts.queue(runFinished(summarise(trace, rows), findings, this.#parts.links));
    if (findings.failures.length > 0) this.#remember(trace.root.jid);
  }

  /**
   * Tells of each step once. A step is timed by its run's events, since its end may be among those that are still to be
   * read. Only a stalled run has no time of its own.
   */
  checkSteps(open: readonly RunView[], wallMillis: number): void {
    for (const { trace, summary, rows, now = wallMillis * 1000 } of open) {
      const run = trace.root.peer === undefined && realRuns(trace.tree).find((each) => !each.run.verdict)?.run;
      for (const { orchestration, step, start, usual } of run ? runningSteps(run) : []) {
        const [seconds, usualSeconds] = [toSeconds(now - start), toSeconds(usual ?? Infinity)];
        if (seconds <= SLOW_STEP.factor * usualSeconds + SLOW_STEP.seconds) continue;
        const slow = { orchestration, step, startTime: toMillis(start), seconds, usualSeconds };
        const message = stepSlow(summary, slow, rows, this.#parts.links);
        if (this.#note.told.includes(message.id)) continue;
        this.#parts.queue(message);
        this.#remember(message.id);
      }
    }
  }

  problemChanged(event: ProblemEvent, id: string, now: number): void {
    const { waiting } = this.#note;
    if (!this.#parts.events.includes(event) || waiting.some((each) => each[0] === event && each[1] === id)) return;
    waiting.push([event, id, now]);
    this.#parts.save(this.#note);
  }

  /** Queues what is due of the problems, as they are now. If history cannot be read, all of it goes on waiting. */
  async checkProblems(now: number): Promise<void> {
    const resolved = new Set(this.#note.waiting.flatMap(([event, id]) => (event === 'problem.resolved' ? id : [])));
    const due = new Map<NotifierNote['waiting'][number], ProblemRow | undefined>();
    for (const each of [...this.#note.waiting]) {
      const [event, id, at] = each;
      // The clock may have been set back.
      const waited = Math.abs(now - at);
      if (waited < SPREAD_MILLIS && !resolved.has(id)) continue;
      const problem = await this.#parts.problem(id, due.size < WITH_SUSPECTS ? 'whole' : 'saved');
      const isEarly = event === 'problem.resolved' && problem?.compared === false && waited < SUSPECTS_MILLIS;
      if (!isEarly) due.set(each, problem);
    }
    if (due.size === 0) return;
    for (const [[event], problem] of due) {
      if (!problem) continue;
      // One that is back by now is not said to be resolved.
      const isNews =
        event === 'problem.opened' ? !this.#note.told.includes(problem.firstRun) : problem.status === 'resolved';
      if (isNews) this.#parts.queue(problemChanged(problem, this.#parts.links, event));
    }
    this.#note.waiting = this.#note.waiting.filter((each) => !due.has(each));
    this.#parts.save(this.#note);
  }

  /** Adds what is only known once a failed run is in history. A message is never held back for lack of that. */
  async complete(message: Message, signal: AbortSignal): Promise<Message> {
    if (message.problem === undefined) return message;
    for (const until = performance.now() + SUSPECTS_MILLIS; ; await pause(POLL_MILLIS, signal)) {
      const problem = await this.#parts.problem(message.problem).catch(() => undefined);
      if (problem?.compared) return withSuspect(message, problem);
      if (!problem || signal.aborted || performance.now() > until) return message;
    }
  }

  #remember(key: string): void {
    this.#note.told = [...this.#note.told, key].slice(-MAX_TOLD);
    this.#parts.save(this.#note);
  }
}
