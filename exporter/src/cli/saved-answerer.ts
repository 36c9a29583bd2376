import type { Answers, Question, ValidQuery } from '../contract/questions/table.ts';
import type { RunResponse } from '../contract/types.ts';
import { Failure } from '../failure.ts';
import type { WholeRun } from '../reports/run-report.ts';
import type { Settings } from '../settings/table.ts';
import type { Answerer } from './answerer.ts';
import type { RunChoice } from './chosen-runs.ts';
import { explainSaved, readsOnlyChosen } from './explain-saved.ts';
import type { SavedHistory } from './history/saved.ts';
import { nameOfPath } from './paths.ts';
import type { ProblemAnswer } from '../contract/problems.ts';

type Asked = [question: Question, query: object];

/** Answers from saved runs. In a comparison of two paths, each stands for the last run there. */
export class SavedAnswerer implements Answerer {
  readonly #paths: string[];
  readonly #settings: Settings;
  readonly #lastRuns = new Map<string, string | undefined>();
  #history: SavedHistory | undefined;
  /** Of a job cache, only the chosen runs were read, which show neither when a problem began nor its spread. */
  #isPartial = false;
  /** So all of it is read for a run that has a problem. */
  #whole: SavedAnswerer | undefined;

  constructor(paths: string[], settings: Settings) {
    this.#paths = paths;
    this.#settings = settings;
  }

  async ask<Q extends Question>(question: Q, query: ValidQuery<Q>): Promise<Answers[Q]> {
    const history = await this.#read([question, query]);
    const { a = '', b = '' } = query as { a?: string; b?: string };
    const empty = [a, b].find((path) => this.#lastRuns.has(path) && this.#lastRuns.get(path) === undefined);
    if (empty !== undefined) throw new Failure(`${nameOfPath(empty)} has no orchestration or state run`);
    const jids = this.#lastRuns.has(a) &&
      this.#lastRuns.has(b) && { a: this.#lastRuns.get(a), b: this.#lastRuns.get(b) };
    return history.ask(question, { ...query, ...jids });
  }

  async runs(choice: RunChoice): Promise<RunResponse[]> {
    this.#isPartial = readsOnlyChosen(this.#paths[0]!, choice.ids);
    const { input } = (this.#history = await this.#newHistory());
    // Only a problem is asked for afterwards, and that needs no run but those with steps.
    const trace: typeof input.trace = (closed) => void (closed.trace.tree.kind !== 'job' && input.trace(closed));
    return explainSaved(this.#paths[0]!, choice, this.#settings, { ...input, trace });
  }

  async problem(id: string): Promise<ProblemAnswer | undefined> {
    if (!this.#isPartial) return (await this.#read()).problem(id);
    this.#whole ??= new SavedAnswerer(this.#paths, { ...this.#settings, jid: [], since: undefined, until: undefined });
    return this.#whole.problem(id);
  }

  async wholeRuns(choice: RunChoice): Promise<WholeRun[]> {
    const history = (this.#history = await this.#newHistory());
    this.#isPartial = readsOnlyChosen(this.#paths[0]!, choice.ids);
    const whole: WholeRun[] = [];
    for (const run of await explainSaved(this.#paths[0]!, choice, this.#settings, history.input)) {
      const stored = await history.run(run.jid);
      whole.push({ run, rows: await stored.rows(), timeline: await stored.timeline() });
    }
    return whole;
  }

  externalUrl(): Promise<null> {
    return Promise.resolve(null);
  }

  /** With a question, it keeps only what that needs. */
  async #read(asked?: Asked): Promise<SavedHistory> {
    if (this.#history) return this.#history;
    this.#history = await this.#newHistory(asked);
    for (const path of this.#paths) this.#lastRuns.set(path, await this.#history.read(path));
    return this.#history;
  }

  async #newHistory(asked?: Asked): Promise<SavedHistory> {
    const { SavedHistory, needsRuns } = await import('./history/saved.ts');
    return new SavedHistory(this.#settings, !asked || needsRuns(...asked));
  }
}
