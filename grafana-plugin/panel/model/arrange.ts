import type { NodeRow, Status } from '../../shared/api.ts';
import { STATUSES } from '../../shared/statuses.ts';
import type { SortKey } from '../options.ts';

/** An order, which `reversed` turns around. */
export interface Sort {
  key: SortKey;
  reversed: boolean;
}

/** Which nodes to show, and in what order. No `statuses` means all of them. */
export interface Arrangement {
  search: string;
  statuses: Status[];
  sort: Sort;
}

const compareNames = new Intl.Collator('en', { numeric: true }).compare;
const URGENCY = Object.fromEntries(STATUSES.map((status, index) => [status, index])) as Record<Status, number>;

let collated = { names: [] as string[], ranks: new Map<string, number>(), order: [] as number[] };

/** The nodes in order of name. Collating is slow, and the names seldom change from one update to the next. */
function byName(nodes: NodeRow[]): NodeRow[] {
  if (nodes.length !== collated.names.length || nodes.some(({ node }, index) => node !== collated.names[index])) {
    const names = nodes.map(({ node }) => node);
    const ranks = names.every((name) => collated.ranks.has(name))
      ? collated.ranks
      : new Map(names.toSorted(compareNames).map((name, rank) => [name, rank]));
    const places = names.map((name) => ranks.get(name)!);
    collated = { names, ranks, order: [...names.keys()].sort((a, b) => places[a]! - places[b]!) };
  }
  return collated.order.map((index) => nodes[index]!);
}

function searchable(row: NodeRow): string {
  const { node, step, reason, lastState, event, orchestration, master } = row;
  return [node, step, reason, lastState, event?.name, orchestration, master].join('\n').toLowerCase();
}

/** Searches, filters and sorts. Every word of the search has to match, and nodes that tie are in order of name. */
export function arrange(nodes: NodeRow[], { search, statuses, sort }: Arrangement, now: number): NodeRow[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (row: NodeRow): boolean => {
    if (statuses.length > 0 && !statuses.includes(row.status)) return false;
    const text = words.length > 0 ? searchable(row) : '';
    return words.every((word) => text.includes(word));
  };
  const shown = statuses.length + words.length > 0 ? byName(nodes).filter(matches) : byName(nodes);
  if (sort.key === 'node') return sort.reversed ? shown.reverse() : shown;
  const millis = ({ startTime, endTime }: NodeRow): number => (startTime === null ? -1 : (endTime ?? now) - startTime);
  const compare = {
    status: (a, b) => (a.status === b.status ? 0 : URGENCY[a.status] - URGENCY[b.status]),
    step: (a, b) => (a.step === b.step ? 0 : compareNames(a.step ?? '', b.step ?? '')),
    time: (a, b) => millis(b) - millis(a),
  } satisfies Record<typeof sort.key, (a: NodeRow, b: NodeRow) => number>;
  const primary = compare[sort.key];
  return shown.sort(sort.reversed ? (a, b) => primary(b, a) : primary);
}
