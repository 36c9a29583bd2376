/** Draws a time chart's axes and series with uPlot. */
import { colorManipulator, dateTimeFormat, type GrafanaTheme2 } from '@grafana/data';
import uPlot from 'uplot';
import type { ChartSeries, Lane, TimeWindow } from './series.ts';
import { DAY_MILLIS } from '../../exporter/src/contract/time-text.ts';

/** The room around the plot, in pixels. It is fixed, so that the cursor and the marks can be laid over it in CSS. */
export const INSET = { top: 8, right: 24, bottom: 24, left: 60 };
/** The share of a named lane that its values may take. Its name has the rest. */
const NAMED_LANE_FILL = 0.6;

export interface Plot {
  times: readonly number[];
  series: readonly ChartSeries[];
  lanes: Lane[];
  range: TimeWindow;
  intervalMillis: number;
  width: number;
  height: number;
  theme: GrafanaTheme2;
  timeZone: string;
}

function hatching(color: string, ground: string): CanvasPattern {
  const size = Math.round(6 * devicePixelRatio);
  const pen = Object.assign(document.createElement('canvas'), { width: size, height: size }).getContext('2d')!;
  Object.assign(pen, { fillStyle: color, strokeStyle: ground, lineWidth: devicePixelRatio });
  pen.fillRect(0, 0, size, size);
  pen.stroke(new Path2D(`M0 ${size}L${size} 0`));
  return pen.createPattern(pen.canvas, 'repeat')!;
}

function lookOf({ shape = 'bars', color, marked }: ChartSeries, ground: string): uPlot.Series {
  const line = { stroke: color, width: 2, dash: marked ? [6, 4] : undefined };
  const points = { show: true, size: marked ? 11 : 7, width: 2, stroke: color, fill: marked ? ground : color };
  if (shape === 'points') return { paths: () => null, points };
  if (shape === 'line') return { ...line, points: { ...points, size: 5 } };
  const fill = marked ? hatching(color, ground) : color;
  if (shape === 'bars')
    return { paths: uPlot.paths.bars!({ size: [0.8, 60] }), fill, width: 0, points: { show: false } };
  const paths = uPlot.paths.stepped!({ align: 1 });
  return { ...line, paths, fill: colorManipulator.alpha(color, 0.15), points: { show: false } };
}

/** Adds the canvas to an element. Each lane is one unit of a single scale, so its values are shares of its top. */
export function drawPlot(parent: HTMLElement, plot: Plot): uPlot {
  const { series, lanes, range, theme, timeZone, width, height } = plot;
  const fill = lanes[0]?.name === undefined ? 1 : NAMED_LANE_FILL;
  const laneOf = ({ lane }: ChartSeries): number => lanes.findIndex(({ name }) => name === lane);
  const placeOf = (lane: number, value: number): number => lanes.length - 1 - lane + (value / lanes[lane]!.top) * fill;
  // A single failure among thousands of runs still has to show.
  const least = (lane: number): number => (lanes[lane]!.top * 2 * lanes.length) / (height * fill);
  const data = series.map((each) => {
    const [lane, isBars] = [laneOf(each), (each.shape ?? 'bars') === 'bars'];
    if (isBars) return each.values.map((value) => (value ? placeOf(lane, Math.max(value, least(lane))) : null));
    return each.values.map((value) => (value === null ? null : placeOf(lane, value)));
  });
  const ticks = lanes.flatMap(({ top, format }, lane) =>
    [0, ...(lanes.length === 1 && top >= 2 ? [top / 2] : []), top].map((value) => ({
      place: placeOf(lane, value),
      text: value === 0 ? '0' : format(value),
    })),
  );
  const timeText = (time: number, step: number): string => {
    const isDay = step >= DAY_MILLIS || dateTimeFormat(time, { timeZone, format: 'HHmmss' }) === '000000';
    return dateTimeFormat(time, { timeZone, format: isDay ? 'MMM D' : step < 60_000 ? 'HH:mm:ss' : 'HH:mm' });
  };
  const axis: uPlot.Axis = {
    stroke: theme.colors.text.secondary,
    font: `11px ${theme.typography.fontFamily}`,
    grid: { stroke: theme.colors.border.weak, width: 1 },
    ticks: { show: false },
  };
  // No interval gets more than one label.
  const intervalPixels = (0.99 * (width - INSET.left - INSET.right) * plot.intervalMillis) / (range.to - range.from);
  const options: uPlot.Options = {
    ...{ width, height, ms: 1, padding: [INSET.top, INSET.right, 0, 0] },
    ...{ legend: { show: false }, cursor: { show: false } },
    ...(timeZone !== 'browser' && { tzDate: (time) => uPlot.tzDate(new Date(time), timeZone) }),
    // With a fraction of a millisecond, uPlot puts every tick just before its round time: 05:59 for 06:00.
    scales: { x: { range: [Math.floor(range.from), range.to] }, y: { range: [0, lanes.length] } },
    axes: [
      {
        ...axis,
        size: INSET.bottom,
        space: Math.max(70, intervalPixels),
        values: (_, at, _a, _s, step) => at.map((t) => timeText(t, step)),
      },
      {
        ...axis,
        size: INSET.left,
        splits: ticks.map(({ place }) => place),
        values: () => ticks.map(({ text }) => text),
      },
    ],
    series: [
      {},
      ...series.map((each) => ({
        ...lookOf(each, theme.colors.background.primary),
        fillTo: placeOf(laneOf(each), 0),
      })),
    ],
  };
  return new uPlot(options, [plot.times.map((time) => time + plot.intervalMillis / 2), ...data], parent);
}
