import { useVirtualizer, type Virtualizer } from '@tanstack/react-virtual';
import {
  type ComponentProps,
  type KeyboardEvent,
  type MouseEvent,
  type RefObject,
  useEffect,
  useId,
  useMemo,
  useState,
} from 'react';
import type { NodeRow } from '../../../exporter/src/contract/types.ts';
import { indexOfKey, nodeKey } from '../model/progress.ts';
import { useViewActions } from './use-view-actions.ts';

interface Options {
  scroller: RefObject<HTMLDivElement | null>;
  nodes: NodeRow[];
  perLine: number;
  lineHeight: number;
  /** The height of the titles above the lines. */
  top: number;
  overscan: number;
}

interface GridState {
  virtualizer: Virtualizer<HTMLDivElement, Element>;
  /** The lines that are in the document. */
  inView: number[];
  cursor: number;
  /** The id of the element that has the cursor. */
  cursorId: string;
  openIndex: number;
  /** Puts the cursor on the node at this position, if there is one, and opens it. */
  open: (index: number) => void;
  setCursorKey: (key: string) => void;
  gridProps: ComponentProps<'div'>;
  /** For a line that holds one node. */
  rowProps: (index: number) => ComponentProps<'div'>;
}

/** The position of the node that an event is on, or -1. */
export const indexOfTarget = ({ target }: MouseEvent): number =>
  Number((target as Element).closest('[data-index]')?.getAttribute('data-index') ?? -1);

/** Lines of nodes, of which only those in view are drawn. The keyboard's cursor stays on its node when the order changes. */
export function useNodeGrid({ scroller, nodes, perLine, lineHeight, top, overscan }: Options): GridState {
  const { openKey, onOpen } = useViewActions();
  const [cursorKey, setCursorKey] = useState<string>();
  const cursor = useMemo(() => Math.max(0, indexOfKey(nodes, cursorKey)), [nodes, cursorKey]);
  const openIndex = useMemo(() => indexOfKey(nodes, openKey), [nodes, openKey]);
  const cursorId = useId();
  const count = Math.ceil(nodes.length / perLine);
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => lineHeight,
    overscan,
    scrollMargin: top,
    scrollPaddingStart: top,
  });
  useEffect(() => virtualizer.measure(), [virtualizer, lineHeight]);
  // A node may be opened from elsewhere, as by a link, and beside an open node the lines hold fewer cells.
  const isOpenListed = openIndex >= 0;
  useEffect(() => {
    if (!isOpenListed) return;
    const line = Math.floor(openIndex / perLine);
    const { startIndex = 0, endIndex = -1 } = virtualizer.range ?? {};
    setCursorKey(openKey);
    virtualizer.scrollToIndex(line, { align: line < startIndex - 1 || line > endIndex + 1 ? 'center' : 'auto' });
  }, [virtualizer, openKey, isOpenListed, perLine, lineHeight]);
  const inView = virtualizer.getVirtualItems().map(({ index }) => index);
  const linesPerPage = Math.max(1, Math.floor(((virtualizer.scrollRect?.height ?? 0) - top) / lineHeight) - 1);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== event.currentTarget || event.altKey || event.ctrlKey || event.metaKey) return;
    const moves: Record<string, number | undefined> = {
      ArrowDown: perLine,
      ArrowUp: -perLine,
      ...(perLine > 1 && { ArrowRight: 1, ArrowLeft: -1 }),
      PageDown: perLine * linesPerPage,
      PageUp: -perLine * linesPerPage,
      End: nodes.length,
      Home: -nodes.length,
      Enter: 0,
      ' ': 0,
    };
    const move = moves[event.key];
    const index = Math.min(nodes.length - 1, Math.max(0, cursor + (move ?? 0)));
    const row = nodes[index];
    if (move === undefined || !row) return;
    event.preventDefault();
    event.stopPropagation();
    setCursorKey(nodeKey(row));
    virtualizer.scrollToIndex(Math.floor(index / perLine));
    if (move === 0 || openKey !== undefined) onOpen(nodeKey(row));
  };
  const open = (index: number): void => {
    if (!nodes[index]) return;
    setCursorKey(nodeKey(nodes[index]));
    onOpen(nodeKey(nodes[index]));
  };
  const gridProps = {
    ref: scroller,
    role: 'grid',
    tabIndex: 0,
    onKeyDown,
    'aria-rowcount': count + Number(top > 0),
    'aria-activedescendant': inView.includes(Math.floor(cursor / perLine)) ? cursorId : undefined,
  };
  const rowProps = (index: number) => ({
    id: index === cursor ? cursorId : undefined,
    role: 'row',
    'aria-rowindex': index + 1 + Number(top > 0),
    'aria-selected': index === openIndex,
    'data-index': index,
    'data-node': nodes[index]!.node,
    'data-status': nodes[index]!.status,
    'data-cursor': index === cursor || undefined,
    style: { height: lineHeight, top: index * lineHeight },
  });
  return { virtualizer, inView, cursor, cursorId, openIndex, open, setCursorKey, gridProps, rowProps };
}
