import type { CorrelationState } from '../runs/state/correlation-state.ts';
import type { Fact, Polled, Returned } from '../salt/facts.ts';
import { jidAt } from '../sources/stored/timing.ts';

const MAX_JOBS = 1000;

/**
 * Tells the jobs that began before a master was first read, and still run. The import takes them for over, and the bus has
 * only their ends, so they are to be backfilled.
 */
export class EarlierJobs {
  readonly #state: CorrelationState;
  readonly #firstJid = jidAt(Date.now() * 1000);
  readonly #seen = new Set<string>();
  #last: string | undefined;

  constructor(state: CorrelationState) {
    this.#state = state;
  }

  isFirstSignOf(fact: Fact): fact is Returned | Polled {
    if (!(fact.kind === 'returned' ? !fact.origin : fact.kind === 'alive') || !('jid' in fact)) return false;
    const { jid = '' } = fact;
    if (jid === this.#last) return false;
    this.#last = jid;
    if (jid >= this.#firstJid || this.#seen.has(jid) || this.#seen.size >= MAX_JOBS) return false;
    const { graph, exports } = this.#state;
    return !graph.job(jid)?.seen.published && !exports.closed.has(jid) && Boolean(this.#seen.add(jid));
  }
}
