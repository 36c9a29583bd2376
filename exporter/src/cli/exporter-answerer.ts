import { setTimeout as sleep } from 'node:timers/promises';
import { isTraceId, LAST } from '../api/run-ids.ts';
import type { PageFilters } from '../contract/page-links.ts';
import type { Answers, Question, ValidQuery } from '../contract/questions/table.ts';
import type { RunResponse, RunSummary } from '../contract/types.ts';
import { BAD_USAGE, Failure } from '../failure.ts';
import type { WholeRun } from '../reports/run-report.ts';
import type { Settings } from '../settings/table.ts';
import type { Answerer } from './answerer.ts';
import type { RunChoice } from './chosen-runs.ts';
import { ExporterClient, Rejected } from './exporter-client.ts';
import { inFlagWords } from './history/flags.ts';
import { withFlagsText } from './run-filters.ts';
import { progress } from './terminal/progress.ts';
import type { ProblemAnswer } from '../contract/problems.ts';

/** A run that ended longer ago than this is taken to be closed. It also covers a master whose clock is ahead. */
const RECENT_MILLIS = 30_000;
const MAX_WAIT_MILLIS = 10_000;
const POLL_MILLIS = 250;

const waitingFor = <T>(request: () => Promise<T>): Promise<T> => progress.during('Waiting for the exporter', request);

/** Answers from the running exporter. */
export class ExporterAnswerer implements Answerer {
  readonly #client: ExporterClient;

  constructor(settings: Settings) {
    this.#client = new ExporterClient(settings);
  }

  async ask<Q extends Question>(question: Q, query: ValidQuery<Q>, typed: PageFilters = query): Promise<Answers[Q]> {
    try {
      return await waitingFor(() => this.#client.ask(question, typed));
    } catch (error) {
      if (!(error instanceof Rejected)) throw error;
      const { message, code, status } = error.reason;
      const fix = 'For a run that it did not see, or no longer keeps, add the job cache: /var/cache/salt/master/jobs';
      throw new Failure(inFlagWords(message), status === 404 ? fix : undefined, code === 'invalid' ? BAD_USAGE : 1);
    }
  }

  async runs({ ids, filters }: RunChoice): Promise<[RunResponse]> {
    const [id, client] = [ids[0]!, this.#client];
    // A caller may choose any text as a jid, but such a word is more often a file's name with a slip in it.
    const doubt = id === LAST || isTraceId(id) || /^\d{20}/.test(id) ? '' : `there is no file ${id}, and `;
    const run = await waitingFor(() => client.run(id, filters)).catch((error: unknown) => {
      throw error instanceof Failure ? new Failure(doubt + error.message, error.fix, error.exitCode) : error;
    });
    if (run) return [run];
    if (id === LAST) throw new Failure(`the exporter at ${client.address} knows no run${withFlagsText(filters)}`);
    throw new Failure(
      `${doubt}the exporter at ${client.address} knows no run ${id}`,
      `For one that it did not see, or no longer keeps, try the job cache: saltscope explain /var/cache/salt/master/jobs --jid ${id}`,
    );
  }

  async wholeRuns(choice: RunChoice): Promise<WholeRun[]> {
    const [found] = await this.runs(choice);
    await progress.during('Waiting for the run to close', () => this.#waitUntilClosed(found));
    const [client, { jid }] = [this.#client, found];
    const [run = found, rows, timeline] = await waitingFor(() =>
      Promise.all([client.run(jid), client.nodes(jid), client.timeline(jid)]),
    );
    return [{ run, rows, timeline }];
  }

  problem(id: string): Promise<ProblemAnswer | undefined> {
    return waitingFor(() => this.#client.problem(id));
  }

  externalUrl(): Promise<string | null> {
    return this.#client.externalUrl();
  }

  /** History only knows for certain which jobs were a run's once that has closed, which is `--grace` after its end. */
  async #waitUntilClosed({ jid, endTime, kind }: RunSummary): Promise<void> {
    if (endTime === null || kind === 'job') return;
    let cursor = String(endTime - RECENT_MILLIS);
    const exportersNow = Number((await this.#client.finishedRuns()).next);
    if (exportersNow - endTime > RECENT_MILLIS) return;
    for (const deadline = Date.now() + MAX_WAIT_MILLIS; Date.now() < deadline; await sleep(POLL_MILLIS)) {
      const { runs, next } = await this.#client.finishedRuns(cursor);
      if (runs.some((run) => run.jid === jid)) return;
      cursor = next;
    }
  }
}
