/** The open problems, for the thread that reads the bus, and word of each that opens, comes back or is resolved. */
import { firstSuspectText } from '../contract/wording/problems.ts';
import type { ProblemEvent } from '../history/problems/news.ts';
import type { BriefProblem } from '../history/problems/rows.ts';
import type { Store } from './store.ts';

export type { ProblemEvent };

const TOLD = 'problem-events';
/** Suspects are worked out for so long before a problem is told without them. */
const WEIGH_MILLIS = 1000;
/** A problem can also end as time passes. */
const IDLE_MILLIS = 30_000;
/** The pause after reading, as a multiple of the time that it took. */
const PAUSE_FACTOR = 10;

export class ProblemWatch {
  /** By id. */
  open: ReadonlyMap<string, BriefProblem> = new Map();
  /** What one of these saves goes to disk together with the note that it was told. So it is told once, also across a crash. */
  readonly listeners: ((event: ProblemEvent) => void)[] = [];
  readonly #store: Pick<Store, 'history' | 'saveNote'>;
  #told: number;
  #version = -1;
  #revision = '';
  /** When there is more to do, though history has not changed. */
  #dueAt = Infinity;
  #notBefore = 0;

  constructor(store: Pick<Store, 'history' | 'note' | 'saveNote'>) {
    this.#store = store;
    this.#told = store.note<number>(TOLD) ?? 0;
  }

  /** An open problem's first suspect in words, if it has any. */
  suspectOf(id: string): string | undefined {
    const problem = this.open.get(id);
    return problem?.suspects[0] && firstSuspectText(problem);
  }

  /** Asks the writer, unless nothing has changed or it is too soon. */
  async refresh(): Promise<void> {
    const { history } = this.#store;
    const { version } = history;
    if (performance.now() < this.#notBefore || (version === this.#version && Date.now() < this.#dueAt)) return;
    this.#notBefore = Infinity;
    let pause = 0;
    try {
      // Returns that wait to be indexed go first, and half of an import shows problems that the other half ends.
      const isImporting = history.gaps.imports.size > 0;
      const until = isImporting || history.backlog.length > 0 ? 0 : performance.now() + WEIGH_MILLIS;
      let due = 0;
      while (due <= Date.now() && performance.now() < until) due = (await history.weighProblems()) ?? Infinity;
      const started = performance.now();
      const news = await history.problemNews(this.#told, this.#revision);
      pause = PAUSE_FACTOR * (news?.millis ?? 0) - (performance.now() - started);
      [this.#version, this.#dueAt] = [version, news?.hasMore ? 0 : Math.min(due, Date.now() + IDLE_MILLIS)];
      if (!news) return;
      const open = news.open.filter(({ id, imported }) => !isImporting || !imported || this.open.has(id));
      this.open = new Map(open.map((problem) => [problem.id, problem]));
      this.#revision = isImporting || news.hasMore ? '' : news.revision;
      for (const event of news.events) {
        this.#store.saveNote(TOLD, (this.#told = event.id));
        for (const listener of this.listeners) listener(event);
      }
    } finally {
      this.#notBefore = performance.now() + pause;
    }
  }
}
