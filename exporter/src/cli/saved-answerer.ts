/** Answers from saved runs, with the exporter's own store in memory. "Now" is the time of their last event. */
import { answer, findRun } from '../api/questions.ts';
import { RunFinder } from '../api/run-finder.ts';
import { newestFirst } from '../api/run-ids.ts';
import { Baselines } from '../baselines/baselines.ts';
import type { ProblemAnswer } from '../contract/problems.ts';
import { QueryError } from '../contract/queries.ts';
import type { Answers, Question, ValidQuery } from '../contract/questions/table.ts';
import type { RunResponse } from '../contract/responses.ts';
import type { RunSummary } from '../contract/runs.ts';
import { badUsage, Failure } from '../failure.ts';
import { Fleet } from '../fleet/fleet.ts';
import { fleetOutput } from '../pipeline/fleet-output.ts';
import { jobsOutput } from '../pipeline/jobs-output.ts';
import type { ClosedTrace } from '../pipeline/outputs.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import { currentOrLast, LastRunsOfNodes, type NodeInRun } from '../progress/latest-runs.ts';
import { viewOf } from '../progress/live-runs.ts';
import type { WholeRun } from '../reports/run-report.ts';
import type { Settings } from '../settings/table.ts';
import { openMemoryStore } from '../store/memory.ts';
import { jobsInRun } from '../trees/state-run.ts';
import { isRun } from '../trees/tree.ts';
import type { Answerer } from './answerer.ts';
import type { RunChoice } from './chosen-runs.ts';
import { explainSaved, readsOnlyChosen } from './explain-saved.ts';
import { inFlagWords } from './history/flags.ts';
import { nameOfPath } from './paths.ts';
import { readSavedRuns, type SavedRunsOutput } from './saved-runs.ts';
import { progress } from './terminal/progress.ts';

/** So many runs and state runs wait for the database at most. */
const BATCH_SIZE = 200;
/** These are answered from the states alone, unless they ask for a run. That saves half of the time. */
const OF_STATES: readonly Question[] = ['changes', 'drift', 'states', 'packages'];

/** In a comparison of two paths, each stands for the last run there. */
export class SavedAnswerer implements Answerer {
  readonly #paths: string[];
  readonly #settings: Settings;
  readonly #store = openMemoryStore();
  readonly #baselines = new Baselines();
  readonly #fleet: Fleet;
  /** Each node's last run of each name, which is what `last` chooses from for a node. */
  readonly #lastRuns = new LastRunsOfNodes();
  /** By path, the run that started last. */
  readonly #newest = new Map<string, RunSummary>();
  /** One for each path that has been read. */
  readonly #clocks: { nowMillis: number }[] = [];
  #waiting = 0;
  /** Of a job cache, only the chosen runs were read, which show neither when a problem began nor its spread. */
  #isPartial = false;
  /** So all of it is read for a run that has a problem. */
  #whole: SavedAnswerer | undefined;

  constructor(paths: string[], settings: Settings) {
    this.#paths = paths;
    this.#settings = settings;
    const sources = { history: this.#store.history, now: () => this.#now() };
    this.#fleet = new Fleet({ nodeExpiryMillis: Infinity, metadataLabels: [] }, sources);
    this.#fleet.addMaster(settings.master);
    this.#fleet.listening.restore([[settings.master, { since: 0, until: Infinity }]]);
  }

  async ask<Q extends Question>(question: Q, query: ValidQuery<Q>): Promise<Answers[Q]> {
    const { a = '', b = '', run } = query as { a?: string; b?: string; run?: string[] };
    await this.#read(!OF_STATES.includes(question) || !!run?.length);
    const paths = [a, b].filter((each) => this.#paths.includes(each));
    const empty = paths.find((path) => !this.#newest.has(path));
    if (empty !== undefined) throw new Failure(`${nameOfPath(empty)} has no orchestration or state run`);
    const jids = paths.length === 2 && { a: this.#newest.get(a)!.jid, b: this.#newest.get(b)!.jid };
    const sources = { runFinder: this.#runFinder(), history: this.#store.history, fleet: this.#fleet };
    try {
      return await progress.during('Answering', () => answer(sources, question, { ...query, ...jids }));
    } catch (error) {
      if (!(error instanceof QueryError)) throw error;
      if (error.kind === 'invalid') throw badUsage(inFlagWords(error.message));
      if (error.kind === 'timeout') throw new Failure(inFlagWords(error.message));
      const where = this.#paths.map(nameOfPath).join(' and ');
      throw new Failure(`in ${where}, ${error.message}`, '"saltscope runs PATH" lists the runs there.');
    }
  }

  runs(choice: RunChoice): Promise<RunResponse[]> {
    // Only a problem is asked for afterwards, and that needs no run but those with steps.
    return this.#choose(choice, (closed) => closed.trace.tree.kind !== 'job' && this.#addRun(closed));
  }

  async wholeRuns(choice: RunChoice): Promise<WholeRun[]> {
    const whole: WholeRun[] = [];
    for (const run of await this.#choose(choice, (closed) => this.#addRun(closed))) {
      const stored = await findRun(this.#runFinder(), run.jid);
      whole.push({ run, rows: await stored.rows(), timeline: await stored.timeline() });
    }
    return whole;
  }

  async problem(id: string): Promise<ProblemAnswer | undefined> {
    if (this.#isPartial) {
      this.#whole ??= new SavedAnswerer(this.#paths, {
        ...this.#settings,
        jid: [],
        since: undefined,
        until: undefined,
      });
      return this.#whole.problem(id);
    }
    await this.#read(true);
    return this.#store.history.problem(id);
  }

  externalUrl(): Promise<null> {
    return Promise.resolve(null);
  }

  async #choose(choice: RunChoice, trace: SavedRunsOutput['trace']): Promise<RunResponse[]> {
    this.#isPartial = readsOnlyChosen(this.#paths[0]!, choice.ids);
    const runs = await explainSaved(this.#paths[0]!, choice, this.#settings, { ...this.#input(true), trace });
    await this.#finish();
    return runs;
  }

  /** Reads every path, unless something has been read. */
  async #read(keepsRuns: boolean): Promise<void> {
    if (this.#clocks.length > 0) return;
    const link = ({ trace }: ClosedTrace): void => this.#store.history.link(isRun(trace.tree) ? jobsInRun(trace) : []);
    for (const path of this.#paths) {
      const trace = (closed: ClosedTrace): void => {
        const [run, newest] = [this.#addRun(closed), this.#newest.get(path)];
        if (run && (!newest || newestFirst(run, newest) < 0)) this.#newest.set(path, run);
      };
      const output = keepsRuns
        ? { baselines: this.#baselines, trace, updated: trace }
        : { skipsAnalysis: true, trace: link };
      await readSavedRuns(path, this.#settings, { ...this.#input(keepsRuns), ...output });
      await this.#finish();
    }
  }

  #input(keepsRuns: boolean): SavedRunsOutput {
    const [{ history }, fleet] = [this.#store, this.#fleet];
    const jobs = jobsOutput(history);
    const opened = (pipeline: Pipeline): void => {
      // Only their stamps say in which order the events of several paths happened.
      const isFirst = this.#clocks.push(pipeline.tracker.state) === 1;
      pipeline.addOutputs(
        keepsRuns ? jobs : { ...jobs, returnedLate: undefined, traceClosed: undefined },
        {
          ...fleetOutput(fleet),
          nodeReturned: (job, part) => fleet.answered(job, isFirst ? part : { ...part, stored: true }),
          stateRunEnded: (ended) => {
            const stateRun = isFirst ? ended : { ...ended, live: false };
            fleet.stateRunEnded(stateRun);
            history.add(stateRun);
            this.#waiting++;
          },
        },
        { stage: 'history', traceClosed: () => this.#waiting++ },
      );
    };
    return { opened, drained: async () => (this.#waiting >= BATCH_SIZE ? this.#commit() : undefined) };
  }

  #addRun({ trace, findings }: ClosedTrace): RunSummary | undefined {
    if (!findings) return undefined;
    const view = viewOf(trace);
    this.#store.runs.add(view, findings, Date.now());
    this.#waiting++;
    this.#lastRuns.add(view);
    return view.summary;
  }

  #now(): number {
    return this.#clocks.reduce((latest, { nowMillis }) => Math.max(latest, nowMillis), 0);
  }

  async #finish(): Promise<void> {
    await this.#commit();
    await this.#store.history.ageProblems(this.#now());
  }

  #commit(): Promise<void> {
    this.#waiting = 0;
    return this.#store.commit();
  }

  #runFinder(): RunFinder {
    const nodes = (wanted?: (run: RunSummary) => boolean, older: NodeInRun[] = []): NodeInRun[] =>
      currentOrLast(older, this.#lastRuns.all(wanted));
    const { runs, history } = this.#store;
    return new RunFinder({ version: 0, baselines: this.#baselines, open: () => [], nodes }, runs, history);
  }
}
