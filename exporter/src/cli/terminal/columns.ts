import { widthOf } from './text.ts';

/** The space between two columns. */
export const GUTTER = '  ';

/** Widths for columns of plain text that together take at most `room`. The widest shrink first. */
export function shareWidth(columns: readonly (readonly string[])[], room: number): number[] {
  const widths = columns.map((cells) => cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 0));
  let left = Math.max(0, room);
  [...widths.keys()]
    .sort((a, b) => widths[a]! - widths[b]!)
    .forEach((column, rank) => {
      widths[column] = Math.min(widths[column]!, Math.floor(left / (widths.length - rank)));
      left -= widths[column];
    });
  return widths;
}
