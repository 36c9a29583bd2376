import { css, cx } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { useMemo, useRef, useState } from 'react';
import type { CSSProperties, MouseEvent, ReactElement } from 'react';
import type { NodeRow } from '../../../exporter/src/contract/types.ts';
import { indexOfTarget, useNodeGrid } from '../hooks/use-node-grid.ts';
import { useShortNames } from '../hooks/use-short-names.ts';
import { useSize } from '../hooks/use-size.ts';
import { useViewActions } from '../hooks/use-view-actions.ts';
import type { Sort } from '../model/arrange.ts';
import {
  chooseCells,
  chooseColumns,
  nameRoomInCell,
  nameRoomInRow,
  TWO_LINES_BELOW,
  type Contents,
} from '../model/columns.ts';
import { nodeLabel, nodeLook } from '../model/outcomes.ts';
import { nodeKey } from '../model/progress.ts';
import { stretchesOf } from '../model/stretches.ts';
import { ColumnHeads, HEADS_HEIGHT } from './ColumnHeads.tsx';
import { focusRing, NODE_SCROLLER } from './look.ts';
import { cellLineStyle, NodeCell } from './NodeCell.tsx';
import { lineStyle, NodeLine } from './NodeLine.tsx';
import { NodeTip } from './NodeTip.tsx';

const SCROLLBAR_WIDTH = 16;

interface Props {
  nodes: NodeRow[];
  contents: Contents;
  asGrid: boolean;
  width: number;
  sort: Sort;
  onSort: (sort: Sort) => void;
}

/** The nodes, as rows or as a grid of cells. Only those in view are in the document. */
export function NodeGrid({ nodes, contents, asGrid, width, sort, onSort }: Props): ReactElement {
  const { openKey } = useViewActions();
  const scroller = useRef<HTMLDivElement>(null);
  const lines = useRef<HTMLDivElement>(null);
  const height = useSize(scroller)?.height ?? 0;
  const [tip, setTip] = useState<{ index: number; x: number; y: number }>();

  const { longestName, severalRuns, notes } = contents;
  const columns = useMemo(
    () => chooseColumns(width, { longestName, severalRuns, notes }),
    [width, longestName, severalRuns, notes],
  );
  const shortName = useShortNames(nodes);
  const twoLines = width < TWO_LINES_BELOW;
  const cells = chooseCells(nodes.length, width - SCROLLBAR_WIDTH, height, longestName);
  const perLine = asGrid ? cells.perLine : 1;
  const lineHeight = asGrid ? cells.cellHeight : twoLines ? 48 : 32;
  const top = asGrid ? 0 : HEADS_HEIGHT;
  const lineCount = Math.ceil(nodes.length / perLine);
  const styles = useStyles2(getStyles, cells.named, cells.cellHeight);

  const grid = useNodeGrid({ scroller, nodes, perLine, lineHeight, top, overscan: asGrid ? 1 : 4 });
  const { cursor, cursorId, openIndex } = grid;

  const indexAt = (event: MouseEvent): number => {
    const element = (event.target as Element).closest('[data-index]');
    const first = indexOfTarget(event);
    if (!element?.ariaColSpan) return first;
    const column = Math.floor((event.clientX - element.getBoundingClientRect().left) / cells.cellWidth);
    return first + Math.max(0, Math.min(column, Number(element.ariaColSpan) - 1));
  };
  const showTip = (index: number): void => {
    if (!asGrid || index === tip?.index) return;
    const box = index >= 0 && lines.current?.getBoundingClientRect();
    const [column, line] = [(index % perLine) + 1, Math.floor(index / perLine) + 1];
    setTip(box ? { index, x: box.left + column * cells.cellWidth - 4, y: box.top + line * lineHeight - 4 } : undefined);
  };
  const tipRow = asGrid && tip && nodes[tip.index];
  const standsAlone = (index: number): boolean =>
    cells.named || index === cursor || index === openIndex || index === tip?.index;

  const renderLine = (line: number): ReactElement => {
    if (asGrid) {
      const place = { height: lineHeight, top: line * lineHeight };
      return (
        <div key={line} role="row" aria-rowindex={line + 1} className={styles.cells} style={place}>
          {stretchesOf(nodes, { index: line * perLine, count: perLine }, standsAlone).map(({ index, count }) => (
            <NodeCell
              key={index}
              id={index === cursor ? cursorId : undefined}
              index={index}
              count={count}
              node={nodes[index]!.node}
              status={nodeLook(nodes[index]!)}
              label={nodeLabel(nodes[index]!)}
              text={cells.named ? shortName(nodes[index]!.node, nameRoomInCell(cells.cellWidth)) : undefined}
              selected={index === openIndex}
            />
          ))}
        </div>
      );
    }
    const row = nodes[line]!;
    const name = shortName(row.node, nameRoomInRow(width, longestName));
    return (
      <div key={nodeKey(row)} {...grid.rowProps(line)} className={styles.line}>
        <NodeLine row={row} name={name} columns={columns} twoLines={twoLines} />
      </div>
    );
  };

  const sizes = {
    '--columns': columns.map(({ track }) => track).join(' '),
    '--cell-width': `${cells.cellWidth}px`,
  } as CSSProperties;
  return (
    <>
      <div
        {...grid.gridProps}
        aria-label="Nodes"
        className={styles.scroller}
        style={sizes}
        onKeyUp={() => showTip(openKey === undefined ? cursor : -1)}
        onMouseMove={(event) => showTip(indexAt(event))}
        onMouseLeave={() => setTip(undefined)}
        onBlur={() => setTip(undefined)}
        onScroll={() => setTip(undefined)}
        onClick={(event) => {
          setTip(undefined);
          grid.open(indexAt(event));
        }}
      >
        {!asGrid && <ColumnHeads columns={columns} sort={sort} onSort={onSort} />}
        <div ref={lines} role="rowgroup" style={{ position: 'relative', height: lineCount * lineHeight }}>
          {grid.inView.map(renderLine)}
        </div>
      </div>
      {tipRow && <NodeTip row={tipRow} x={tip.x} y={tip.y} />}
    </>
  );
}

function getStyles(theme: GrafanaTheme2, named: boolean, cellHeight: number) {
  const placed = css({ position: 'absolute', left: 0, right: 0, contain: 'strict' });
  return {
    scroller: css(NODE_SCROLLER, {
      flex: 1,
      minHeight: 0,
      '&:focus-visible [data-cursor]': focusRing(theme),
      '&:focus-visible [role=gridcell][data-cursor]': { outlineColor: theme.colors.text.maxContrast },
    }),
    line: cx(placed, lineStyle(theme)),
    cells: cx(placed, cellLineStyle(theme, { named, cellHeight })),
  };
}
