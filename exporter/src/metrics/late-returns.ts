import type { LateReturn } from '../runs/listener.ts';
import type { Scrape } from './exposition.ts';
import { CAPS, type LabelLimits } from './label-limits.ts';
import type { LateCount } from './saved.ts';

const RETENTION_MILLIS = 24 * 3_600_000;

/** Counts each run's late returns, so that its alert can say that the work was done after all. */
export class LateReturns {
  readonly #limits: LabelLimits;
  #counts: LateCount[] = [];

  constructor(limits: LabelLimits) {
    this.#limits = limits;
  }

  add({ root: { master, jid: run }, result: { verdict } }: LateReturn, nowMillis: number): void {
    const { result } = verdict;
    const known = this.#counts.findLast((each) => each.run === run && each.master === master && each.result === result);
    if (known) known.count++;
    else this.#counts.push({ master, run, result, count: 1, knownMillis: nowMillis });
    for (; this.#counts.length > CAPS.run; this.#counts.shift()) this.#limits.fold('run');
  }

  collect(scrape: Scrape, nowMillis: number): void {
    this.#counts = this.#counts.filter(({ knownMillis }) => nowMillis - knownMillis < RETENTION_MILLIS);
    for (const { master, run, result, count } of this.#counts) {
      scrape.add('salt_run_late_returns', { master, run, result }, count);
    }
  }

  save(): LateCount[] {
    return this.#counts;
  }

  restore(saved: LateCount[]): void {
    this.#counts = saved;
  }
}
