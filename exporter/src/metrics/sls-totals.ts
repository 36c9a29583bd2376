/** The results and time of states in real runs, by the SLS file that they are in. */
import type { StateList } from '../salt/facts.ts';
import type { StateRun } from '../trees/state-run.ts';
import type { Scrape } from './exposition.ts';
import { CAPS, type LabelLimits, OTHER } from './label-limits.ts';
import { deleteMatching, LabelPool } from './label-pool.ts';

const OUTCOMES = ['changed', 'unchanged', 'failed', 'blocked', 'skipped'] as const;
const RESULTS = ['success', 'failure', 'skip'] as const;
/** An SLS is marked as in use this often, and not for each return. Only a name unused for a day is evicted. */
const REUSE_MILLIS = 60_000;

type StateOutcome = (typeof OUTCOMES)[number];

interface Totals {
  labels: { master: string; sls: string };
  states: Record<StateOutcome, number>;
  results: Record<(typeof RESULTS)[number], number>;
  micros: number;
}

interface SlsFile {
  totals: Totals;
  /** How many states it has. */
  size: number;
  /** In the return that is being counted. */
  result: keyof Totals['results'];
}

/** The SLS files of a list of states, as one master counts them. */
interface Sections {
  usedMillis: number;
  files: SlsFile[];
  /** By the position of a state. */
  fileOf: SlsFile[];
}

/** Counts every state of every return, whatever the trace budget keeps. */
export class SlsTotals {
  readonly #limits: LabelLimits;
  readonly #totals = new Map<string, Totals>();
  /** Apart from the pool of jobs' SLS, so that the many files of a highstate do not crowd those out. */
  readonly #pool = new LabelPool(CAPS.sls, (labels) => deleteMatching(this.#totals, labels));
  readonly #sections = new Map<string, WeakMap<StateList, Sections>>();

  constructor(limits: LabelLimits) {
    this.#limits = limits;
  }

  add(stateRun: StateRun): void {
    if (stateRun.dry || stateRun.repeat) return;
    const { list, durations, details } = stateRun.results;
    const { files, fileOf } = this.#sectionsOf(stateRun.master, list);
    for (let index = 0; index < fileOf.length; index++)
      if (durations[index]! > 0) fileOf[index]!.totals.micros += durations[index]!;
    for (let at = 0; at < details.length; at++) {
      const { index, verdict } = details[at]!;
      // In a real run, only a state with its own `test: True` would change something.
      const outcome = verdict.outcome === 'would_change' ? 'skipped' : (verdict.outcome as StateOutcome);
      const file = fileOf[index]!;
      file.totals.states[outcome]++;
      file.totals.states.unchanged--;
      if (outcome === 'failed') file.result = 'failure';
      else if (outcome === 'blocked' && file.result === 'success') file.result = 'skip';
    }
    for (let at = 0; at < files.length; at++) {
      const file = files[at]!;
      file.totals.states.unchanged += file.size;
      file.totals.results[file.result]++;
      file.result = 'success';
    }
  }

  collect(scrape: Scrape): void {
    for (const { labels, states, results, micros } of this.#totals.values()) {
      for (const result of RESULTS) scrape.add('salt_sls_results_total', { ...labels, result }, results[result]);
      for (const outcome of OUTCOMES) scrape.add('salt_sls_states_total', { ...labels, outcome }, states[outcome]);
      scrape.add('salt_sls_duration_seconds_total', labels, Math.round(micros) / 1e6);
    }
  }

  #sectionsOf(master: string, list: StateList): Sections {
    const nowMillis = this.#limits.now();
    const sections = this.#sections.get(master) ?? this.#sections.set(master, new WeakMap()).get(master)!;
    const known = sections.get(list);
    if (known && nowMillis - known.usedMillis < REUSE_MILLIS) return known;
    const bySls = new Map<string, SlsFile>();
    const fileOf = list.states.map(({ sls = '' }) => {
      if (!bySls.has(sls)) {
        const fits = this.#pool.use({ sls }, nowMillis);
        if (!fits) this.#limits.fold('sls');
        bySls.set(sls, { totals: this.#seriesOf(master, fits ? sls : OTHER), size: 0, result: 'success' });
      }
      bySls.get(sls)!.size++;
      return bySls.get(sls)!;
    });
    const made = { usedMillis: nowMillis, files: [...bySls.values()], fileOf };
    sections.set(list, made);
    return made;
  }

  #seriesOf(master: string, sls: string): Totals {
    const key = `${master}\0${sls}`;
    let totals = this.#totals.get(key);
    if (!totals) {
      const states = { changed: 0, unchanged: 0, failed: 0, blocked: 0, skipped: 0 };
      totals = { labels: { master, sls }, states, results: { success: 0, failure: 0, skip: 0 }, micros: 0 };
      this.#totals.set(key, totals);
    }
    return totals;
  }
}
