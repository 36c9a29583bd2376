/** Answers a question from saved runs, with the exporter's own store in memory. */
import { NotFound } from '../../api/errors.ts';
import type { FoundRun } from '../../api/found-run.ts';
import { answer, findRun } from '../../api/questions.ts';
import { RunFinder } from '../../api/run-finder.ts';
import { newestFirst } from '../../api/run-ids.ts';
import type { Answers, Question, ValidQuery } from '../../contract/questions/table.ts';
import { Baselines } from '../../baselines/baselines.ts';
import { BAD_USAGE, Failure } from '../../failure.ts';
import { QueryError } from '../../contract/queries.ts';
import { jobsOutput } from '../../pipeline/jobs-output.ts';
import type { ClosedTrace } from '../../pipeline/outputs.ts';
import type { Pipeline } from '../../pipeline/pipeline.ts';
import { currentOrLast, LastRunsOfNodes, type NodeInRun } from '../../progress/latest-runs.ts';
import { viewOf } from '../../progress/live-runs.ts';
import type { RunSummary } from '../../contract/runs.ts';
import type { Settings } from '../../settings/table.ts';
import { openMemoryStore } from '../../store/memory.ts';
import { jobsInRun, type StateRun } from '../../trees/state-run.ts';
import { isRun } from '../../trees/tree.ts';
import { nameOfPath } from '../paths.ts';
import { readSavedRuns } from '../saved-runs.ts';
import { progress } from '../terminal/progress.ts';
import { inFlagWords } from './flags.ts';
import { SavedRunsFleet } from './saved-fleet.ts';
import type { ProblemAnswer } from '../../contract/problems.ts';

/** So many runs and state runs wait for the database at most. */
const BATCH_SIZE = 200;

/** These are answered from the states alone, unless they ask for a run. */
const OF_STATES: readonly Question[] = ['changes', 'drift', 'states', 'packages'];

/** Whether an answer needs jobs and runs to be analysed and stored, which takes half of the time. */
export const needsRuns = (question: Question, { run }: { run?: readonly string[] }): boolean =>
  !OF_STATES.includes(question) || !!run?.length;

/** The history of some saved runs. */
export class SavedHistory {
  readonly #store = openMemoryStore();
  readonly #baselines = new Baselines();
  readonly #settings: Settings;
  readonly #fleet: SavedRunsFleet;
  /** Each node's last run of each name, which is what `last` chooses from for a node. */
  readonly #lastRuns = new LastRunsOfNodes();
  readonly #names: string[] = [];
  readonly #clocks: { nowMillis: number }[] = [];
  readonly #keepsRuns: boolean;
  #waiting = 0;

  constructor(settings: Settings, keepsRuns = true) {
    this.#keepsRuns = keepsRuns;
    this.#settings = settings;
    this.#fleet = new SavedRunsFleet(settings.master, this.#store.history);
  }

  /** Takes what `readSavedRuns` gives. */
  readonly input = {
    trace: (closed: ClosedTrace): void => void this.#addRun(closed),
    stateRun: (stateRun: StateRun): void => {
      // Only their stamps say in which order the runs of several paths happened.
      this.#store.history.add(this.#names.length > 0 ? { ...stateRun, live: false } : stateRun);
      this.#waiting++;
    },
    opened: (pipeline: Pipeline): void => {
      this.#clocks.push(pipeline.tracker.state);
      const jobs = jobsOutput(this.#store.history);
      pipeline.addOutputs(
        this.#keepsRuns ? jobs : { ...jobs, returnedLate: undefined, traceClosed: undefined },
        this.#fleet.outputFor(pipeline),
        {
          stage: 'history',
          traceClosed: () => void this.#waiting++,
        },
      );
    },
    drained: async (): Promise<void> => {
      if (this.#waiting >= BATCH_SIZE) await this.#commit();
    },
  };

  /** Adds the runs at a path, and returns the jid of the one that started last, if it has a run. Throws `Failure`. */
  async read(path: string): Promise<string | undefined> {
    let newest: RunSummary | undefined;
    const trace = (closed: ClosedTrace): void => {
      const run = this.#addRun(closed);
      if (run && (!newest || newestFirst(run, newest) < 0)) newest = run;
    };
    const link = ({ trace }: ClosedTrace): void => this.#store.history.link(isRun(trace.tree) ? jobsInRun(trace) : []);
    await readSavedRuns(path, this.#settings, {
      ...this.input,
      ...(this.#keepsRuns
        ? { baselines: this.#baselines, trace, updated: trace }
        : { skipsAnalysis: true, trace: link }),
    });
    await this.#finish();
    this.#names.push(nameOfPath(path));
    return newest?.jid;
  }

  /** A run that `input` was given. */
  async run(jid: string): Promise<FoundRun> {
    if (this.#waiting > 0) await this.#commit();
    return findRun(this.#runFinder(), jid);
  }

  async problem(id: string): Promise<ProblemAnswer | undefined> {
    await this.#finish();
    return this.#store.history.problem(id);
  }

  /** Throws `Failure`. */
  async ask<Q extends Question>(question: Q, query: ValidQuery<Q>): Promise<Answers[Q]> {
    const runFinder = this.#runFinder();
    try {
      const sources = { runFinder, history: this.#store.history, fleet: this.#fleet };
      return await progress.during('Answering', () => answer(sources, question, query));
    } catch (error) {
      if (error instanceof NotFound) {
        throw new Failure(
          `in ${this.#names.join(' and ')}, ${error.message}`,
          '"saltscope runs PATH" lists the runs there.',
        );
      }
      if (!(error instanceof QueryError)) throw error;
      throw new Failure(inFlagWords(error.message), undefined, error.kind === 'invalid' ? BAD_USAGE : 1);
    }
  }

  #addRun({ trace, findings }: ClosedTrace): RunSummary | undefined {
    if (!findings) return undefined;
    const view = viewOf(trace);
    this.#store.runs.add(view, findings, Date.now());
    this.#waiting++;
    this.#lastRuns.add(view);
    return view.summary;
  }

  /** Writes what waits. "Now" is the time of the last event. */
  async #finish(): Promise<void> {
    await this.#commit();
    await this.#store.history.ageProblems(Math.max(0, ...this.#clocks.map(({ nowMillis }) => nowMillis)));
  }

  #commit(): Promise<void> {
    this.#waiting = 0;
    return this.#store.commit();
  }

  #runFinder(): RunFinder {
    const nodes = (wanted?: (run: RunSummary) => boolean, older: NodeInRun[] = []): NodeInRun[] =>
      currentOrLast(older, this.#lastRuns.all(wanted));
    return new RunFinder(
      { version: 0, baselines: this.#baselines, open: () => [], nodes },
      this.#store.runs,
      this.#store.history,
    );
  }
}
