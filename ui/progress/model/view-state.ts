import type { NodeEvent } from '../../../exporter/src/contract/types.ts';
import type { Zoom } from '../timeline/scale.ts';
import type { NodeLayout } from '../view-options.ts';
import type { Arrangement } from './arrange.ts';

/** All that a viewer can change in a `ProgressView`. What is undefined is at its default, so `{}` is the first view. */
export interface ViewState extends Partial<Arrangement> {
  layout?: NodeLayout;
  /** The node that is open. */
  node?: string;
  /** The open node's master, only where two masters have a minion of that name. */
  master?: string;
  /** Which of the open node's events show. */
  level?: NodeEvent['level'];
  /** The ID of a state among those events, which is marked and scrolled to. */
  state?: string;
  /** The timeline's window, in whole milliseconds since the run's start. */
  zoom?: Zoom;
  /** Show what differs from the last good run, in place of the nodes. */
  compare?: boolean;
}

/** A zoom as it is in an address. */
export const zoomText = (zoom: ViewState['zoom']): string | undefined => zoom && `${zoom.from}..${zoom.to}`;

/** The zoom in a text, if that is valid. */
export function zoomIn(text = ''): ViewState['zoom'] {
  const [from = 0, to = 0] = /^(-?\d+)\.\.(-?\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  return from < to ? { from, to } : undefined;
}

/** Browsers ignore or refuse changes of the address that come as fast as a mouse wheel's events. */
export const REPLACE_AFTER_MILLIS = 300;

/** Changes some of a `ViewState`. A property that is given as undefined goes back to its default. */
export type ChangeView = (change: ViewState) => void;
