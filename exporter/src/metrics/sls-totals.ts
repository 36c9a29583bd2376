/** The results and time of states in real runs, by the SLS file that they are in. */
import { LRUCache } from 'lru-cache';
import type { Micros } from '../salt/clock.ts';
import type { StateList } from '../salt/facts.ts';
import type { StateRun } from '../trees/state-run.ts';
import type { Scrape } from './exposition.ts';
import { CAPS, type LabelLimits, OTHER } from './label-limits.ts';
import { deleteMatching, LabelPool } from './label-pool.ts';

const OUTCOMES = ['changed', 'unchanged', 'failed', 'blocked', 'skipped'] as const;
const RESULTS = ['success', 'failure', 'skip'] as const;
/** A list's SLS names are marked as in use this often, and not for each return. Only a name unused for a day is evicted. */
const REUSE_MILLIS = 60_000;
const MAX_FINGERPRINTS = 20_000;
const DAY: Micros = 86_400e6;

type StateOutcome = (typeof OUTCOMES)[number];

interface Totals {
  labels: { master: string; sls: string };
  states: Record<StateOutcome, number>;
  results: Record<(typeof RESULTS)[number], number>;
  millis: number;
}

/** A list's states by SLS. */
interface Grouping {
  names: string[];
  sizes: number[];
  /** For each state, its position in `names`. */
  groupOf: Uint32Array;
  byMaster: Map<string, { totals: Totals[]; usedMillis: number }>;
}

function groupingOf({ states }: StateList): Grouping {
  const groups = new Map<string, number>();
  const sizes: number[] = [];
  const groupOf = Uint32Array.from(states, ({ sls = '' }) => {
    if (!groups.has(sls)) groups.set(sls, sizes.push(0) - 1);
    const group = groups.get(sls)!;
    sizes[group]!++;
    return group;
  });
  return { names: [...groups.keys()], sizes, groupOf, byMaster: new Map() };
}

/** Counts every state of every return, whatever the trace budget keeps. */
export class SlsTotals {
  readonly #limits: LabelLimits;
  readonly #totals = new Map<string, Totals>();
  /** Apart from the pool of jobs' SLS, so that the many files of a highstate do not crowd those out. */
  readonly #pool = new LabelPool(CAPS.sls, (labels) => deleteMatching(this.#totals, labels));
  readonly #groupings = new WeakMap<StateList, Grouping>();
  readonly #counted = new LRUCache<string, { jid: string; copy: boolean; time: Micros }>({
    maxSize: MAX_FINGERPRINTS,
    sizeCalculation: () => 1,
  });

  constructor(limits: LabelLimits) {
    this.#limits = limits;
  }

  add(stateRun: StateRun): void {
    if (stateRun.dry || this.#isRepeat(stateRun)) return;
    const { list, durations, notable } = stateRun.results;
    let grouping = this.#groupings.get(list);
    if (!grouping) this.#groupings.set(list, (grouping = groupingOf(list)));
    const { sizes, groupOf } = grouping;
    const totals = this.#totalsOf(grouping, stateRun.master);

    for (let index = 0; index < durations.length; index++) {
      if (durations[index]! > 0) totals[groupOf[index]!]!.millis += durations[index]!;
    }
    const unchanged = [...sizes];
    const results = sizes.map((): keyof Totals['results'] => 'success');
    for (const { index, verdict } of notable) {
      const group = groupOf[index]!;
      // In a real run, only a state with its own `test: True` would change something.
      const outcome = OUTCOMES.find((each) => each === verdict.outcome) ?? 'skipped';
      unchanged[group]!--;
      totals[group]!.states[outcome]++;
      if (outcome === 'failed') results[group] = 'failure';
      else if (outcome === 'blocked' && results[group] === 'success') results[group] = 'skip';
    }
    totals.forEach((each, group) => {
      each.states.unchanged += unchanged[group]!;
      each.results[results[group]!]++;
    });
  }

  collect(scrape: Scrape): void {
    for (const { labels, states, results, millis } of this.#totals.values()) {
      for (const result of RESULTS) scrape.add('salt_sls_results_total', { ...labels, result }, results[result]);
      for (const outcome of OUTCOMES) scrape.add('salt_sls_states_total', { ...labels, outcome }, states[outcome]);
      scrape.add('salt_sls_duration_seconds_total', labels, Math.round(millis * 1000) / 1e6);
    }
  }

  /** A return can come both itself and as the copy in its orchestration's final return, under a made-up jid. */
  #isRepeat({ master, node, fingerprint, job: { jid }, copy, time }: StateRun): boolean {
    if (fingerprint === undefined) return false;
    const key = `${master}\0${node}\0${fingerprint}`;
    const known = this.#counted.peek(key);
    if (known && (known.jid === jid || ((known.copy || copy) && Math.abs(time - known.time) < DAY))) return true;
    this.#counted.set(key, { jid, copy, time });
    return false;
  }

  #totalsOf({ names, byMaster }: Grouping, master: string): Totals[] {
    const nowMillis = this.#limits.now();
    const known = byMaster.get(master);
    if (known && nowMillis - known.usedMillis < REUSE_MILLIS) return known.totals;
    const totals = names.map((name) => {
      const fits = this.#pool.use({ sls: name }, nowMillis);
      if (!fits) this.#limits.fold('sls');
      return this.#seriesOf(master, fits ? name : OTHER);
    });
    byMaster.set(master, { totals, usedMillis: nowMillis });
    return totals;
  }

  #seriesOf(master: string, sls: string): Totals {
    const key = `${master}\0${sls}`;
    let totals = this.#totals.get(key);
    if (!totals) {
      const states = { changed: 0, unchanged: 0, failed: 0, blocked: 0, skipped: 0 };
      totals = { labels: { master, sls }, states, results: { success: 0, failure: 0, skip: 0 }, millis: 0 };
      this.#totals.set(key, totals);
    }
    return totals;
  }
}
