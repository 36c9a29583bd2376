/**
 * Keeps each problem's evidence up to date between the writer's batches, until later runs can no longer change it.
 *
 * Flaky states open problems all day, and on a large fleet each takes a second. So the work has a budget of time, and the
 * more nodes a problem has just reached, the more of the budget it may use. What is left undone, a question works out.
 */
import type { Sql } from '../sql.ts';
import { JOB_CLOSINGS } from '../jobs/schema.ts';
import { lastStateRunId } from '../tables/state-runs.ts';
import { weigh, type Weighed } from './evidence.ts';

const STEP_MILLIS = 50;
/** While a problem still spreads, the pause before it is looked at again doubles between these. */
const PAUSE_MILLIS = { least: 1000, most: 600_000 };
/** The budget grows by this share of the time that passes, up to `FULL_MILLIS`. */
const SHARE = 0.02;
const FULL_MILLIS = 10_000;

/** `status` changes when it opens, comes back or is resolved. */
type Unsettled = [id: number, status: string, openNodes: number];

/** How a problem and history were when it was last looked at. */
interface Look {
  history: string;
  status: string;
  openNodes: number;
  pause: number;
  due: number;
}

/** Changes when an episode of the problem begins or ends. */
const stampOf = (sql: Sql, id: number): string =>
  sql.value<string>(
    "SELECT concat_ws(' ', since, resolved_at, open_nodes, last_seen) FROM history_problems WHERE id = ?",
    [id],
  ) ?? '';

export class EvidenceWriter {
  /** How often it has saved some. */
  saved = 0;
  readonly #sql: Sql;
  readonly #timer: () => number;
  readonly #looks = new Map<number, Look>();
  #budget = { millis: FULL_MILLIS, at: Infinity };
  #current: { id: number; stamp: string; look: Look; steps: Generator<number, Weighed> } | undefined;

  /** `timer` measures the work, in milliseconds. */
  constructor(sql: Sql, timer = (): number => performance.now()) {
    this.#sql = sql;
    this.#timer = timer;
  }

  /** Takes one short step, and says when the next is due: `now`, later, or not until history changes. */
  step(now: number): number | undefined {
    const { millis, at } = this.#budget;
    this.#budget = { millis: Math.min(millis + SHARE * Math.max(0, now - at), FULL_MILLIS), at: now };
    const started = this.#timer();
    const history = `${lastStateRunId(this.#sql)} ${JOB_CLOSINGS.latest(this.#sql)}`;
    const next = this.#choose(history, now);
    if (typeof next === 'number') return next === Infinity ? undefined : next;
    try {
      this.#work(next, history, now, started + STEP_MILLIS);
    } finally {
      this.#budget.millis -= this.#timer() - started;
    }
    return now;
  }

  /** Of the problems that are due, the one with the most new nodes. With none, when the first is due. */
  #choose(history: string, now: number): Unsettled | number {
    const unsettled = this.#sql.collect<Unsettled>(
      "json_array(id, concat_ws(' ', since, resolved_at), open_nodes)",
      'history_problems WHERE settled_until IS NULL',
    );
    const ids = new Set(unsettled.map(([id]) => id));
    for (const id of this.#looks.keys()) if (!ids.has(id)) this.#looks.delete(id);
    let [chosen, most, firstDue]: [Unsettled | undefined, number, number] = [undefined, -1, Infinity];
    for (const problem of unsettled) {
      const [id, status, openNodes] = problem;
      const [look, isCurrent] = [this.#looks.get(id), id === this.#current?.id];
      const isNews = look?.status !== status;
      const newNodes = Math.max(0, openNodes - (isNews ? 0 : look.openNodes));
      const lacking = FULL_MILLIS / (2 + newNodes) - this.#budget.millis;
      const wanted = isNews || isCurrent ? now : look.history === history ? Infinity : look.due;
      const due = lacking > 0 ? Math.max(wanted, now + (lacking + STEP_MILLIS) / SHARE) : wanted;
      // Work that has begun is given up only for a problem with twice as many.
      const rank = isCurrent ? 2 * newNodes + 1 : newNodes;
      if (due <= now && rank > most) [chosen, most] = [problem, rank];
      firstDue = Math.min(firstDue, due);
    }
    return chosen ?? firstDue;
  }

  #work([id, status, openNodes]: Unsettled, history: string, now: number, until: number): void {
    const sql = this.#sql;
    let current = this.#current;
    if (current?.id !== id) {
      const last = this.#looks.get(id);
      const doubled = last?.status === status ? 2 * last.pause : 0;
      const pause = Math.min(Math.max(doubled, PAUSE_MILLIS.least), PAUSE_MILLIS.most);
      const look = { history, status, openNodes, pause, due: now + pause };
      current = { id, stamp: stampOf(sql, id), look, steps: weigh(sql, id) };
    }
    // If a step throws, as when retention has just removed what it reads, the problem waits for its next turn.
    this.#current = undefined;
    let result: IteratorResult<number, Weighed>;
    try {
      do result = current.steps.next();
      while (!result.done && this.#timer() < until);
    } catch (error) {
      this.#looks.set(id, current.look);
      throw error;
    }
    if (!result.done) return void (this.#current = current);
    this.#looks.set(id, current.look);
    this.saved++;
    const { settledUntil, ...evidence } = result.value;
    const settled = stampOf(sql, id) === current.stamp ? (settledUntil ?? null) : null;
    sql.run('UPDATE history_problems SET evidence = ?, settled_until = ? WHERE id = ?', [
      JSON.stringify(evidence),
      settled,
      id,
    ]);
  }
}
