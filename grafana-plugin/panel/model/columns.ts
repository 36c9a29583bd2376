import type { NodeRow } from '../../shared/api.ts';
import type { SortKey } from '../options.ts';

/** The columns that a node's row can have. */
export type ColumnName = 'node' | 'status' | 'run' | 'steps' | 'step' | 'states' | 'note' | 'time';

/** A column, with its CSS grid track. */
export interface Column {
  name: ColumnName;
  title: string;
  track: string;
  numeric?: boolean;
  sortKey?: SortKey;
}

/** Below this width, a row takes two lines. */
export const TWO_LINES_BELOW = 680;

/** What the nodes hold that decides their columns. */
export interface Contents {
  longestName: number;
  severalRuns: boolean;
  notes: boolean;
}

/** Scans the nodes for `chooseColumns`. `live` ones get notes sooner or later, so that column is always shown. */
export function contentsOf(nodes: NodeRow[], live: boolean): Contents {
  return {
    longestName: nodes.reduce((longest, { node }) => Math.max(longest, node.length), 0),
    severalRuns: nodes.some(({ run }) => run !== nodes[0]?.run),
    notes: live || nodes.some(({ reason, event, waitingFor }) => reason ?? event ?? waitingFor),
  };
}

/** The columns that fit a width. */
export function chooseColumns(width: number, { longestName, severalRuns, notes }: Contents): Column[] {
  const wide = width >= TWO_LINES_BELOW;
  const nameWidth = Math.round(Math.min(width * (wide ? 0.28 : 0.42), Math.max(84, 32 + longestName * 8)));
  const columns: (Column | false)[] = [
    { name: 'node', title: 'Node', track: `${nameWidth}px`, sortKey: 'node' },
    width >= 860 && { name: 'status', title: 'Status', track: '112px', sortKey: 'status' },
    severalRuns && width >= 960 && { name: 'run', title: 'Run', track: 'minmax(0, 1.1fr)' },
    { name: 'steps', title: 'Steps', track: 'minmax(0, 1.2fr)' },
    wide && { name: 'step', title: 'Current step', track: 'minmax(0, 1.9fr)', sortKey: 'step' },
    width >= 340 && { name: 'states', title: 'States', track: wide ? '64px' : '52px', numeric: true },
    wide && notes && { name: 'note', title: 'Latest', track: 'minmax(0, 2.4fr)' },
    { name: 'time', title: 'Time', track: '60px', numeric: true, sortKey: 'time' },
  ];
  return columns.filter((column) => column !== false);
}

/** The size of the grid's cells, and whether they have room for a name. */
export interface Cells {
  perLine: number;
  cellWidth: number;
  cellHeight: number;
  named: boolean;
}

/** The grid's cells: the largest that still show all nodes at once, with their names while those fit. */
export function chooseCells(count: number, width: number, height: number, longestName: number): Cells {
  const layout = (least: number, cellHeight: number, named: boolean) => {
    const perLine = Math.max(1, Math.floor(width / least));
    return { perLine, cellWidth: named ? Math.floor(width / perLine) : least, cellHeight, named };
  };
  const smallest = layout(18, 18, false);
  const larger = [
    layout(Math.min(260, Math.max(96, 44 + longestName * 7)), 34, true),
    ...[36, 30, 26, 22].map((size) => layout(size, size, false)),
  ];
  return larger.find(({ perLine, cellHeight }) => Math.ceil(count / perLine) * cellHeight <= height) ?? smallest;
}
