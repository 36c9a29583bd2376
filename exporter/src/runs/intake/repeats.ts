/**
 * Decides whether a return under a new jid is one that has been seen. A repeat under the same jid is told by its job,
 * open or closed.
 */
import { type Micros, SECOND } from '../../salt/clock.ts';
import type { Returned } from '../../salt/facts.ts';
import { isSameReturn, type StateRun } from '../../trees/state-run.ts';
import type { CorrelationState } from '../state/correlation-state.ts';
import { RecentReturns, wideHash } from './recent-returns.ts';

/** A minion keeps trying a master that is slow, and the masters' clocks differ. */
const OTHER_MASTER_WINDOW: Micros = 600 * SECOND;

/** The recent returns. They are not saved. */
export class Repeats {
  readonly #state: CorrelationState;
  /** A value has a bit for each master that has brought the return. */
  readonly #unasked = new RecentReturns();
  readonly #masters: string[] = [];
  /** A value is the hash of the jid, and negative for a copy. */
  readonly #asked = new RecentReturns();

  constructor(state: CorrelationState) {
    this.#state = state;
  }

  /** A minion with several masters sends each of them a return that nobody asked for, and each gives it a jid. */
  cameFromOtherMaster({ jid, node, at, origin, schedule, pid, result }: Returned, master: string): boolean {
    const mark = origin && (result.fingerprint?.() ?? pid);
    if (mark === undefined) return false;
    if (!this.#masters.includes(master)) this.#masters.push(master);
    const bit = 1 << this.#masters.indexOf(master);
    const key = wideHash(`${node}\0${schedule ?? ''}`);
    const { times, values } = this.#unasked;
    const known = this.#unasked.find(key, mark);
    // Without multiprocessing, each run has the same pid. A master that has it already is then bringing the next.
    if (known === undefined || values[known]! & bit || Math.abs(at - times[known]!) >= OTHER_MASTER_WINDOW) {
      this.#unasked.add(key, mark, at, bit);
      return false;
    }
    values[known]! |= bit;
    // A closed jid is saved, so a backfill after a restart does not take the copy for a new job.
    const root = { jid, name: '', master, dry: false };
    this.#state.exports.setClosed({ jid, root, traced: false, name: '', start: at, end: at, returned: `\n${node}\n` });
    return true;
  }

  /**
   * Sets `repeat` on a state run. A final return names no jid for the slices of a batch, so the copies in it get a
   * made-up one, and a backfill may also bring their originals.
   */
  marked(stateRun: StateRun): StateRun {
    const { node, fingerprint, time, copy, job } = stateRun;
    if (fingerprint === undefined || stateRun.scheduled) return stateRun;
    const [key, jid] = [wideHash(node), wideHash(job.jid)];
    const { times, values } = this.#asked;
    const known = this.#asked.find(key, fingerprint);
    const isRepeat =
      known !== undefined &&
      (Math.abs(values[known]!) === jid || isSameReturn({ time: times[known]!, copy: values[known]! < 0 }, stateRun));
    if (isRepeat) return { ...stateRun, repeat: true };
    this.#asked.add(key, fingerprint, time, copy ? -jid : jid);
    return stateRun;
  }
}
