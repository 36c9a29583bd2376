import { OUTCOME_KINDS } from '../../../exporter/src/contract/outcome-kinds.ts';
import type { NodeRow, OutcomeKind } from '../../../exporter/src/contract/types.ts';
import { byName } from '../../../exporter/src/contract/wording/runs.ts';
import type { NodeSortKey } from '../view-options.ts';
import { kindsOf } from './outcomes.ts';
import { searchTests } from './search.ts';

/** An order, which `reversed` turns around. */
export interface Sort {
  key: NodeSortKey;
  reversed: boolean;
}

/** Which nodes to show, and in what order. No `kinds` means all of them. */
export interface Arrangement {
  search: string;
  kinds: OutcomeKind[];
  sort: Sort;
}

const URGENCY = Object.fromEntries(OUTCOME_KINDS.map((kind, index) => [kind, index])) as Record<OutcomeKind, number>;

let collated = { names: [] as string[], ranks: new Map<string, number>(), order: [] as number[] };

/** The nodes in order of name. Collating is slow, and the names seldom change from one update to the next. */
function inNameOrder(nodes: NodeRow[]): NodeRow[] {
  if (nodes.length !== collated.names.length || nodes.some(({ node }, index) => node !== collated.names[index])) {
    const names = nodes.map(({ node }) => node);
    const ranks = names.every((name) => collated.ranks.has(name))
      ? collated.ranks
      : new Map(names.toSorted(byName).map((name, rank) => [name, rank]));
    const places = names.map((name) => ranks.get(name)!);
    collated = { names, ranks, order: [...names.keys()].sort((a, b) => places[a]! - places[b]!) };
  }
  return collated.order.map((index) => nodes[index]!);
}

/** Searches, filters and sorts. Every word of the search has to match, and nodes that tie are in order of name. */
export function arrange(nodes: NodeRow[], { search, kinds, sort }: Arrangement, now: number): NodeRow[] {
  const tests = searchTests(search);
  if (kinds.length > 0) tests.push((row) => kindsOf(row).some((kind) => kinds.includes(kind)));
  const shown =
    tests.length > 0 ? inNameOrder(nodes).filter((row) => tests.every((test) => test(row))) : inNameOrder(nodes);
  if (sort.key === 'node') return sort.reversed ? shown.reverse() : shown;
  const millis = ({ startTime, endTime }: NodeRow): number => (startTime === null ? -1 : (endTime ?? now) - startTime);
  const compare = {
    status: (a, b) => URGENCY[a.outcome] - URGENCY[b.outcome],
    step: (a, b) => (a.step === b.step ? 0 : byName(a.step ?? '', b.step ?? '')),
    time: (a, b) => millis(b) - millis(a),
  } satisfies Record<typeof sort.key, (a: NodeRow, b: NodeRow) => number>;
  const primary = compare[sort.key];
  return shown.sort(sort.reversed ? (a, b) => primary(b, a) : primary);
}
