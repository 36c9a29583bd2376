import { css, cx } from '@emotion/css';
import { dateTimeFormat, type GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { type CSSProperties, type ReactElement, useMemo, useRef } from 'react';
import type { NodeRow } from '../../../exporter/src/contract/types.ts';
import { COLUMN } from '../components/look.ts';
import { useClock } from '../hooks/use-clock.ts';
import { useDashboard } from '../hooks/use-dashboard.ts';
import { useShortNames } from '../hooks/use-short-names.ts';
import { Controls, type Jump } from './Controls.tsx';
import { Head } from './Head.tsx';
import { guidesOf } from './lanes.ts';
import { Legend } from './Legend.tsx';
import { Overview } from './Overview.tsx';
import { Rows, type RowsHandle } from './Rows.tsx';
import { extentOf, fitted, type Zoom } from './scale.ts';
import { shapesStyle } from './ShapeList.tsx';
import type { BarSource } from './source.ts';
import { Tip } from './Tip.tsx';
import { useZoomGestures } from './use-zoom-gestures.ts';

const LEGEND_FROM = 800;
const SCROLLBAR_WIDTH = 12;
const NAME_CHARACTER_PIXELS = 7;
/** A name's icon and margins. */
const NAME_PADDING = 28;
const MIN_NAMES_WIDTH = 88;
/** More rows than this seldom fit on a screen. */
const OVERVIEW_ABOVE_NODES = 30;

export interface ChartProps {
  /** Searched, filtered and sorted. At least one. */
  nodes: NodeRow[];
  width: number;
  /** Undefined shows the whole run. */
  zoom: Zoom | undefined;
  onZoom: (zoom: Zoom | undefined) => void;
}

/** The axis, the steps, the rows and their controls. With `byClock`, the source has only each node's start and end. */
export function Chart(props: ChartProps & { source: BarSource; byClock: boolean }): ReactElement {
  const { nodes, source, byClock, width, zoom, onZoom } = props;
  const { timeline, partOf } = source;
  const styles = useStyles2(getStyles);
  const chart = useRef<HTMLDivElement>(null);
  const rows = useRef<RowsHandle>(null);
  const shortName = useShortNames(nodes);
  const longestName = useMemo(() => nodes.reduce((most, { node }) => Math.max(most, node.length), 0), [nodes]);
  const statuses = useMemo(() => new Set(byClock ? nodes.map(({ status }) => status) : []), [byClock, nodes]);
  const namesWidth = Math.round(
    Math.max(MIN_NAMES_WIDTH, Math.min(longestName * NAME_CHARACTER_PIXELS + NAME_PADDING, 260, width * 0.3)),
  );
  const plotWidth = Math.max(1, width - namesWidth - SCROLLBAR_WIDTH);

  const clock = useClock();
  // The master's clock may be ahead of ours.
  const now = timeline.end === undefined ? Math.max(timeline.latest, clock - timeline.startTime) : timeline.latest;
  const extent = extentOf(timeline, now);
  const { from, to } = (zoom && fitted(zoom, extent)) ?? { from: 0, to: extent };
  const { timeZone } = useDashboard();
  const clockAtZero = byClock
    ? Date.parse(dateTimeFormat(timeline.startTime, { timeZone, format: 'YYYY-MM-DDTHH:mm:ss.SSS[Z]' }))
    : undefined;
  const scene = useMemo(
    () => ({ timeline, now, scale: { from, to, width: plotWidth, clockAtZero } }),
    [timeline, now, from, to, plotWidth, clockAtZero],
  );
  const guides = useMemo(() => guidesOf(scene), [scene]);
  const show = (wanted?: Zoom): void => onZoom(wanted && fitted(wanted, extent));
  const { selection, handlers } = useZoomGestures(chart, namesWidth, scene.scale, show);
  const { onKeyDown, ...pointer } = handlers;

  const jumpTo = (name: string, node: string | undefined, at: () => number): Jump[] => {
    const go = (): void => {
      rows.current!.reveal(node!);
      if (at() < from || at() > to) show({ from: at() - (to - from) / 2, to: at() + (to - from) / 2 });
    };
    return node !== undefined && nodes.some((row) => row.node === node) ? [{ name, go }] : [];
  };
  const {
    firstFailure,
    stragglers: [worst],
  } = timeline;
  const endOfWorst = (): number =>
    timeline.nodes.find(({ node }) => node === worst!.node)!.bars.findLast(({ step }) => step === worst!.step)?.end ??
    now;
  const jumps = [
    ...jumpTo('First failure', firstFailure?.node, () => firstFailure!.at),
    ...jumpTo('Straggler', worst?.node, endOfWorst),
  ];

  const sizes = { '--names': `${namesWidth}px`, '--plot': `${plotWidth}px` } as CSSProperties;
  const shorten = (name: string): string =>
    shortName(name, Math.floor((namesWidth - NAME_PADDING) / NAME_CHARACTER_PIXELS));
  return (
    <div
      role="group"
      aria-label="Timeline"
      className={cx(styles.column, styles.whole, styles.shapes)}
      style={sizes}
      onKeyDown={onKeyDown}
    >
      <div ref={chart} className={cx(styles.column, styles.chart)} {...pointer}>
        <Head scene={scene} guides={guides} onZoom={show} />
        {timeline.nodes.length > OVERVIEW_ABOVE_NODES && <Overview scene={scene} guides={guides} />}
        <Rows {...{ nodes, partOf, scene, guides, shorten }} handle={rows} />
        {selection && <div className={styles.selection} style={{ ...selection, marginLeft: namesWidth }} />}
      </div>
      <Controls
        legend={<Legend timeline={timeline} statuses={statuses} />}
        narrow={width < LEGEND_FROM}
        jumps={jumps}
        scale={scene.scale}
        extent={extent}
        onZoom={show}
      />
      <Tip chart={chart} />
    </div>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  shapes: shapesStyle(theme),
  column: css(COLUMN, { flex: 1, minHeight: 0 }),
  // In a panel that is too low for this, what holds it scrolls.
  whole: css({ minHeight: 220 }),
  chart: css({ position: 'relative', overflow: 'hidden', userSelect: 'none', touchAction: 'pan-y' }),
  selection: css({
    position: 'absolute',
    top: 0,
    bottom: 0,
    borderInline: `1px solid ${theme.colors.primary.border}`,
    background: theme.colors.primary.transparent,
    pointerEvents: 'none',
  }),
});
