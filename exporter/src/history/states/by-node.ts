/**
 * Counts each state on each node, which is one row of the answer. A fleet has tens of thousands of them, so each figure is
 * one array over all rows. So is each code's count: a state has few of the codes, and the others then take no memory.
 */
import { QueryError } from '../../contract/queries.ts';
import { CHANGED, FAILED, type StateRunRecord } from '../tables/records.ts';
import { type Counted, figuresOf } from './figures.ts';
import { MAX_HISTOGRAMS as MAX_ROWS } from './histograms.ts';
import { FLAKY_AFTER, hasResult } from './tally.ts';
import type { WantedList, WantedLists } from './wanted-lists.ts';

const CODES = 256;

export class TallyByNode {
  readonly #wanted: WantedLists;
  readonly #rows: Omit<Counted, 'figures'>[] = [];
  /** The indexes in `#rows`, by state and then by node. */
  readonly #indexes = new Map<number, Map<number, number>>();
  /** By node: the list that it ran last, and the indexes in `#rows` of that list's states. */
  readonly #lastLists: (WantedList | undefined)[] = [];
  readonly #lastRows: number[][] = [];
  readonly #changes = new Int32Array(MAX_ROWS);
  readonly #failures = new Int32Array(MAX_ROWS);
  readonly #recoveries = new Int32Array(MAX_ROWS);
  /** The state run of the latest result if that was a failure, or else 0. */
  readonly #failedIn = new Uint32Array(MAX_ROWS);
  readonly #byCode = Array.from<Int32Array | undefined>({ length: CODES });

  constructor(wanted: WantedLists) {
    this.#wanted = wanted;
  }

  /** Adds real runs. Each node's have to come in order. */
  addAll(records: readonly StateRunRecord[], isWanted: (record: StateRunRecord) => boolean): void {
    for (let at = 0; at < records.length; at++) if (isWanted(records[at]!)) this.#add(records[at]!);
  }

  #add(record: StateRunRecord): void {
    const list = this.#wanted.of(record.list);
    if (this.#lastLists[record.node] !== list) this.#switchList(record.node, list);
    const rows = this.#lastRows[record.node]!;
    for (let at = 0; at < record.markCount; at++) {
      const mark = record.mark(at);
      const index = list.indexes[mark >>> 2]!;
      if (index < 0) continue;
      if (mark & CHANGED) this.#changes[rows[index]!]!++;
      if (!(mark & FAILED)) continue;
      this.#failures[rows[index]!]!++;
      this.#failedIn[rows[index]!] = record.id;
    }
    const { positions } = list;
    const byCode = this.#byCode;
    const failedIn = this.#failedIn;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at]!;
      const code = record.code(positions[at]!);
      if (!hasResult(code)) continue;
      (byCode[code] ??= new Int32Array(MAX_ROWS))[row]!++;
      if (failedIn[row] === 0 || failedIn[row] === record.id) continue;
      failedIn[row] = 0;
      this.#recoveries[row]!++;
    }
  }

  /** The wanted states that have a result on a node. */
  finish(): Counted[] {
    const codes = this.#byCode.flatMap((counts, code) => (counts ? code : []));
    const counts = new Int32Array(CODES);
    return this.#rows
      .map(({ state, row, group }, at) => {
        for (const code of codes) counts[code] = this.#byCode[code]![at]!;
        const flakyNodes = Number(this.#recoveries[at]! >= FLAKY_AFTER);
        const tally = { nodes: 1, changes: this.#changes[at]!, failures: this.#failures[at]!, flakyNodes };
        return { state, row, group, figures: figuresOf(tally, counts, codes) };
      })
      .filter(({ figures }) => figures.results > 0);
  }

  #switchList(node: number, list: WantedList): void {
    while (this.#lastLists.length <= node) this.#lastLists.push(undefined);
    while (this.#lastRows.length <= node) this.#lastRows.push([]);
    this.#lastLists[node] = list;
    this.#lastRows[node] = list.identities.map((state, at) => {
      const index = this.#indexes.get(state)?.get(node) ?? this.#addRow(state, node);
      this.#rows[index]!.row = list.rows[at]!;
      return index;
    });
  }

  #addRow(state: number, node: number): number {
    const index = this.#rows.push({ state, row: state, group: node }) - 1;
    if (index >= MAX_ROWS)
      throw new QueryError(
        'invalid',
        `the answer has more than ${MAX_ROWS} rows: narrow it with "node", "sls" or "state"`,
      );
    this.#indexes.set(state, (this.#indexes.get(state) ?? new Map<number, number>()).set(node, index));
    return index;
  }
}
