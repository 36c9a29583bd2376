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

let ranks = new Map<string, number>();

/** Each name's place in order. Collating is slow, and the names seldom change from one update to the next. */
function ranksOf(nodes: NodeRow[]): Map<string, number> {
  if (nodes.some(({ node }) => !ranks.has(node))) {
    const names = nodes.map(({ node }) => node).sort(compareNames);
    ranks = new Map(names.map((name, rank) => [name, rank]));
  }
  return ranks;
}

function searchable(row: NodeRow): string {
  const { node, step, reason, lastState, event, orchestration, master } = row;
  return [node, step, reason, lastState, event?.name, orchestration, master].join('\n').toLowerCase();
}

/** Searches, filters and sorts. Every word of the search has to match, and nodes that tie are in order of name. */
export function arrange(nodes: NodeRow[], { search, statuses, sort }: Arrangement, now: number): NodeRow[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = nodes.filter((row) => {
    if (statuses.length > 0 && !statuses.includes(row.status)) return false;
    const text = words.length > 0 ? searchable(row) : '';
    return words.every((word) => text.includes(word));
  });
  const millis = ({ startTime, endTime }: NodeRow): number => (startTime === null ? -1 : (endTime ?? now) - startTime);
  const rank = ranksOf(nodes);
  const compare: Record<SortKey, (a: NodeRow, b: NodeRow) => number> = {
    status: (a, b) => URGENCY[a.status] - URGENCY[b.status],
    node: (a, b) => rank.get(a.node)! - rank.get(b.node)!,
    step: (a, b) => (a.step === b.step ? 0 : compareNames(a.step ?? '', b.step ?? '')),
    time: (a, b) => millis(b) - millis(a),
  };
  const primary = compare[sort.key];
  return shown.sort(compare.node).sort(sort.reversed ? (a, b) => primary(b, a) : primary);
}
