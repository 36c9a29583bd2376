/** Answers a question from saved runs, with the exporter's own store in memory. */
import { NotFound } from '../../api/errors.ts';
import { ANSWERS, type ValidQuery } from '../../api/questions.ts';
import { RunFinder } from '../../api/run-finder.ts';
import { newestFirst } from '../../api/run-ids.ts';
import type { Answers, Question } from '../../api/types.ts';
import { Baselines } from '../../baselines/baselines.ts';
import { BAD_USAGE, Failure } from '../../failure.ts';
import { QueryError } from '../../history/queries.ts';
import type { ClosedTrace } from '../../pipeline/outputs.ts';
import { currentOrLast, type NodeInRun } from '../../progress/latest-runs.ts';
import { lastRunKey, ownRows, viewOf } from '../../progress/live-runs.ts';
import type { RunSummary } from '../../progress/views.ts';
import type { Settings } from '../../settings/table.ts';
import { openMemoryStore } from '../../store/memory.ts';
import { nameOfPath } from '../paths.ts';
import { readSavedRuns } from '../saved-runs.ts';
import { inFlagWords } from './flags.ts';

/** So many runs and state runs wait for the database at most. */
const BATCH_SIZE = 200;

/** The history of some saved runs. */
export class SavedHistory {
  readonly #store = openMemoryStore();
  readonly #baselines = new Baselines();
  readonly #settings: Settings;
  /** Each node's last run of each name, which is what `last` chooses from for a node. */
  readonly #lastRows = new Map<string, NodeInRun>();
  readonly #names: string[] = [];

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Adds the runs at a path, and returns the jid of the one that started last. Throws `Failure`. */
  async read(path: string): Promise<string> {
    const store = this.#store;
    let newest: RunSummary | undefined;
    let waiting = 0;
    const addRun = ({ trace, findings }: ClosedTrace): void => {
      if (!findings) return;
      const view = viewOf(trace);
      store.runs.add(view, findings, Date.now());
      waiting++;
      if (!newest || newestFirst(view.summary, newest) < 0) newest = view.summary;
      for (const each of ownRows(view)) {
        const key = lastRunKey(each.run, each.row.node);
        if (newestFirst(each.run, this.#lastRows.get(key)?.run ?? each.run) <= 0) this.#lastRows.set(key, each);
      }
    };
    await readSavedRuns(path, this.#settings, {
      baselines: this.#baselines,
      trace: addRun,
      updated: addRun,
      stateRun(stateRun) {
        store.history.add(stateRun);
        waiting++;
      },
      async drained() {
        if (waiting < BATCH_SIZE) return;
        waiting = 0;
        await store.commit();
      },
    });
    await store.commit();
    if (!newest) throw new Failure(`${nameOfPath(path)} has no orchestration or state run`);
    this.#names.push(nameOfPath(path));
    return newest.jid;
  }

  /** Throws `Failure`. */
  async ask<Q extends Question>(question: Q, query: ValidQuery<Q>): Promise<Answers[Q]> {
    const nodes = (wanted?: (run: RunSummary) => boolean): NodeInRun[] =>
      currentOrLast([...this.#lastRows.values()].filter(({ run }) => wanted?.(run) !== false));
    const runFinder = new RunFinder(
      { version: 0, baselines: this.#baselines, open: () => [], nodes },
      this.#store.runs,
    );
    try {
      return await ANSWERS[question]({ runFinder, history: this.#store.history }, query);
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
}
