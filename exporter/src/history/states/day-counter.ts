/** Counts the wanted records of a window into histograms. From a day's totals it takes the others away, if they are fewer. */
import type { Micros } from '../../salt/clock.ts';
import { DAY, dayOf } from '../tables/blocks.ts';
import { type DayTotals, OTHER_CONTEXTS, readDay, readHistograms } from './days.ts';
import type { Histograms } from './histograms.ts';
import type { StateRunRecord } from '../tables/records.ts';
import type { Sql } from '../sql.ts';
import type { Tally } from './tally.ts';

/** The records that one of a day's totals covers. */
interface Share {
  /** The histograms already have those up to this id. */
  addedUntil: number;
  /** How many more of them were wanted than not. */
  lead: number;
}

export class DayCounter {
  readonly #sql: Sql;
  readonly #window: { from: Micros; to: Micros };
  readonly #histograms: Histograms;
  readonly #isWanted: (record: StateRunRecord) => boolean;
  #day = NaN;
  #totals: DayTotals | undefined;
  /** By the context of the totals. */
  #shares = new Map<number, Share>();
  #dayBefore = new Map<number, Share>();

  constructor(
    sql: Sql,
    window: { from: Micros; to: Micros },
    histograms: Histograms,
    isWanted: (record: StateRunRecord) => boolean,
  ) {
    this.#sql = sql;
    this.#window = window;
    this.#histograms = histograms;
    this.#isWanted = isWanted;
  }

  /** Adds all records of the hour that begins at `start`, and the wanted ones to `tally`. Hours have to come in order. */
  addHour(start: Micros, records: readonly StateRunRecord[], tally: Pick<Tally, 'add'>): void {
    if (dayOf(start) !== this.#day) this.#beginDay(dayOf(start));
    let context = -1;
    let share: Share | undefined;
    for (let at = 0; at < records.length; at++) {
      const record = records[at]!;
      if (!share || record.context !== context) share = this.#shareOf((context = record.context), records);
      const wanted = this.#isWanted(record);
      share.lead += wanted ? 1 : -1;
      if (wanted !== record.id <= share.addedUntil) this.#histograms.add(record, wanted ? 1 : -1);
      if (wanted) tally.add(record);
    }
  }

  #beginDay(day: number): void {
    const isWhole = day * DAY >= this.#window.from && (day + 1) * DAY - 1 <= this.#window.to;
    this.#day = day;
    this.#totals = isWhole ? readDay(this.#sql, day) : undefined;
    [this.#dayBefore, this.#shares] = [this.#shares, new Map<number, Share>()];
  }

  #totalsOf(context: number): number {
    return this.#totals?.contexts.includes(context) ? context : OTHER_CONTEXTS;
  }

  #shareOf(context: number, hour: readonly StateRunRecord[]): Share {
    const totals = this.#totalsOf(context);
    return this.#shares.get(totals) ?? this.#addShare(totals, hour);
  }

  #addShare(totals: number, hour: readonly StateRunRecord[]): Share {
    // One hour is a poor guide to a day, so the day before counts too.
    let lead = this.#dayBefore.get(totals)?.lead ?? 0;
    for (const record of hour) if (this.#totalsOf(record.context) === totals) lead += this.#isWanted(record) ? 1 : -1;
    const addedUntil = lead > 0 ? (this.#totals?.lastStateRun ?? 0) : 0;
    if (addedUntil > 0) this.#histograms.addEncoded(readHistograms(this.#sql, this.#day, totals));
    const share = { addedUntil, lead: 0 };
    this.#shares.set(totals, share);
    return share;
  }
}
