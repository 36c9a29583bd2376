import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { memo, type ReactElement, type RefObject, useImperativeHandle, useMemo, useRef } from 'react';
import type { NodeRow, TimelineNode } from '../../../exporter/src/contract/types.ts';
import { ELLIPSIS, flexRow, focusRing, NODE_SCROLLER, OVER_PLOT, PLOT } from '../components/look.ts';
import { NodeName } from '../components/NodeName.tsx';
import { StatusIcon } from '../components/StatusIcon.tsx';
import { indexOfTarget, useNodeGrid } from '../hooks/use-node-grid.ts';
import { nodeLabel, nodeLook } from '../model/outcomes.ts';
import { nodeKey } from '../model/progress.ts';
import { criticalLinks, type CriticalLink } from './critical-links.ts';
import { Guides } from './Guides.tsx';
import type { Guide } from './lanes.ts';
import { rowShapes } from './row-shapes.ts';
import { placeOf, type Scene } from './shapes.ts';
import { ShapeList } from './ShapeList.tsx';
import type { BarSource } from './source.ts';
import { rowText } from './texts.ts';

const ROW_HEIGHT = 24;
/** Where in its row the line under a critical bar is. */
const LINK_TOP = 22;

/** What the rows do on request. */
export interface RowsHandle {
  /** Scrolls to a node, and puts the keyboard's cursor on it. */
  reveal(node: string): void;
}

interface Props {
  nodes: NodeRow[];
  partOf: BarSource['partOf'];
  scene: Scene;
  guides: Guide[];
  shorten: (name: string) => string;
  handle: RefObject<RowsHandle | null>;
}

const Cells = memo(function Cells({
  row,
  name,
  partOf,
  scene,
}: { row: NodeRow; name: string } & Pick<Props, 'partOf' | 'scene'>) {
  const own: TimelineNode = partOf(row);
  return (
    <>
      <div role="rowheader" title={row.node}>
        <StatusIcon status={nodeLook(row)} label={nodeLabel(row)} expected={row.expected} size={14} />
        <NodeName node={row.node} shown={name} />
      </div>
      <div role="gridcell">
        <div role="img" aria-label={rowText(own, scene)}>
          <ShapeList shapes={rowShapes(own, scene)} />
        </div>
      </div>
    </>
  );
});

/** A row for each node. Only those in view are in the document. */
export function Rows({ nodes, partOf, scene, guides, shorten, handle }: Props): ReactElement {
  const styles = useStyles2(getStyles);
  const scroller = useRef<HTMLDivElement>(null);
  const grid = useNodeGrid({ scroller, nodes, perLine: 1, lineHeight: ROW_HEIGHT, top: 0, overscan: 4 });
  useImperativeHandle(handle, () => ({
    reveal(node) {
      const index = nodes.findIndex((row) => row.node === node);
      grid.setCursorKey(nodeKey(nodes[index]!));
      grid.virtualizer.scrollToIndex(index, { align: 'center' });
      scroller.current?.focus({ preventScroll: true });
    },
  }));
  const links = useMemo(() => criticalLinks(scene.timeline, nodes), [scene.timeline, nodes]);

  const renderLink = ({ fromRow, toRow, end, start }: CriticalLink, index: number): ReactElement | undefined => {
    const place = (grid.inView.includes(fromRow) || grid.inView.includes(toRow)) && placeOf(scene.scale, end, start);
    if (!place) return undefined;
    const [top, height] = [
      Math.min(fromRow, toRow) * ROW_HEIGHT + LINK_TOP,
      Math.abs(toRow - fromRow) * ROW_HEIGHT + 2,
    ];
    return <div key={index} data-link={toRow < fromRow ? 'up' : 'down'} style={{ ...place, top, height }} />;
  };
  return (
    <div
      {...grid.gridProps}
      aria-label="Nodes over time"
      aria-keyshortcuts="+ - 0 ArrowLeft ArrowRight"
      className={styles.scroller}
      onClick={(event) => grid.open(indexOfTarget(event))}
    >
      <div role="rowgroup" style={{ position: 'relative', height: nodes.length * ROW_HEIGHT }}>
        <Guides guides={guides} scale={scene.scale} />
        <div className={styles.links} aria-hidden>
          {links.map(renderLink)}
        </div>
        {grid.inView.map((index) => (
          <div key={nodeKey(nodes[index]!)} {...grid.rowProps(index)} className={styles.row}>
            <Cells row={nodes[index]!} name={shorten(nodes[index]!.node)} partOf={partOf} scene={scene} />
          </div>
        ))}
      </div>
    </div>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  scroller: css(NODE_SCROLLER, {
    flex: 3,
    minHeight: 2 * ROW_HEIGHT,
    touchAction: 'pan-y',
    '&:focus-visible [data-cursor], &:focus [data-cursor]': focusRing(theme),
  }),
  links: css(OVER_PLOT, {
    '> div': {
      position: 'absolute',
      boxSizing: 'border-box',
      border: `0 solid ${theme.colors.text.maxContrast}`,
      borderLeftWidth: 1,
    },
    '> [data-link=up]': { borderTopWidth: 1 },
    '> [data-link=down]': { borderBottomWidth: 1 },
  }),
  row: css({
    position: 'absolute',
    left: 0,
    right: 0,
    display: 'flex',
    contain: 'strict',
    cursor: 'pointer',
    '&:hover': { background: theme.colors.action.hover },
    '&[aria-selected=true]': { background: theme.colors.action.selected },
    '[role=rowheader]': {
      ...flexRow(4),
      flex: 'none',
      width: 'var(--names)',
      padding: '0 4px',
      fontSize: theme.typography.bodySmall.fontSize,
      '> :last-child': ELLIPSIS,
    },
    '[role=gridcell]': PLOT,
  }),
});
