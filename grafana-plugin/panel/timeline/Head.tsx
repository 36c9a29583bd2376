import { css } from '@emotion/css';
import { dateTimeFormat, type GrafanaTheme2 } from '@grafana/data';
import { useStyles2 } from '@grafana/ui';
import React, { memo, type MouseEvent, type ReactElement } from 'react';
import { ELLIPSIS, focusRing } from '../components/look.ts';
import { formatTime, useDashboard } from '../hooks/use-dashboard.ts';
import { Guides } from './Guides.tsx';
import { type Guide, guideLabels, masterLanes, stepLanes } from './lanes.ts';
import { offsetText, pixelOf, ticksOf, type Zoom } from './scale.ts';
import { type Scene, type Shape, textPixels } from './shapes.ts';
import { ShapeList } from './ShapeList.tsx';

const LANE_HEIGHT = 20;
/** The half says that there are more. */
const LANES_IN_VIEW = 4.5;
const DAY_MILLIS = 86_400_000;

interface Props {
  scene: Scene;
  guides: readonly Guide[];
  /** The rows are of several runs, so the axis gives the time of day. */
  byClock: boolean;
  onZoom: (zoom: Zoom) => void;
}

/** The time axis, and below it the steps of the run as a whole. A click on a step zooms to it. */
export const Head = memo(function Head({ scene, guides, byClock, onZoom }: Props): ReactElement {
  const styles = useStyles2(getStyles);
  const { timeZone } = useDashboard();
  const { scale, timeline } = scene;
  const format = scale.to - scale.from > DAY_MILLIS ? 'MM-DD HH:mm' : 'HH:mm:ss';
  const ticks = ticksOf(scale).flatMap((time): Shape[] => {
    const text = byClock ? dateTimeFormat(timeline.startTime + time, { timeZone, format }) : offsetText(time);
    const [left, width] = [Math.round(pixelOf(scale, time)), textPixels(text) + 4];
    return left + width <= scale.width ? [{ kind: 'note', left, width, text }] : [];
  });
  const labels = guideLabels(guides, scene);
  const groups = Object.entries({ Steps: stepLanes(scene), Master: masterLanes(scene) });
  const laneCount = groups.reduce((count, [, lanes]) => count + lanes.length, 0);
  const lane = (name: string, shapes: Shape[], key: string, label?: string): ReactElement => (
    <div key={key} className={styles.lane}>
      <span>{name}</span>
      <div role={label ? 'img' : undefined} aria-label={label}>
        <ShapeList shapes={shapes} />
      </div>
    </div>
  );
  const described = (shapes: Shape[]): string =>
    shapes
      .flatMap(({ kind, tip }) => (kind === 'icon' || kind === 'note' ? [] : tip!.replaceAll('\n', ', ')))
      .join('. ');
  const zoomToStep = ({ target }: MouseEvent): void => {
    const [from, to] = (target as Element).closest('[data-zoom]')?.getAttribute('data-zoom')?.split(' ') ?? [];
    if (from && to) onZoom({ from: Number(from), to: Number(to) });
  };
  return (
    <div className={styles.head} onClick={zoomToStep}>
      <Guides guides={guides} scale={scale} />
      {lane(byClock ? '' : `From ${formatTime(timeline.startTime, timeZone)}`, ticks, 'axis')}
      {labels.length > 0 && lane('', labels, 'labels')}
      <div
        role="group"
        aria-label="Steps over time"
        tabIndex={laneCount > LANES_IN_VIEW ? 0 : undefined}
        className={styles.lanes}
      >
        {groups.flatMap(([name, lanes]) =>
          lanes.map((shapes, index) => lane(index === 0 ? name : '', shapes, `${name} ${index}`, described(shapes))),
        )}
      </div>
    </div>
  );
});

const getStyles = (theme: GrafanaTheme2) => ({
  head: css({
    position: 'relative',
    flex: 'none',
    paddingBottom: 3,
    borderBottom: `1px solid ${theme.colors.border.medium}`,
  }),
  lanes: css({
    maxHeight: LANES_IN_VIEW * LANE_HEIGHT,
    overflowX: 'hidden',
    overflowY: 'auto',
    scrollbarWidth: 'thin',
    '&:focus-visible': focusRing(theme),
  }),
  lane: css({
    display: 'flex',
    height: LANE_HEIGHT,
    '> span': {
      ...ELLIPSIS,
      flex: 'none',
      width: 'var(--names)',
      paddingLeft: 4,
      color: theme.colors.text.secondary,
      lineHeight: `${LANE_HEIGHT}px`,
    },
    '> div': { position: 'relative', flex: 'none', width: 'var(--plot)', overflow: 'hidden' },
  }),
});
