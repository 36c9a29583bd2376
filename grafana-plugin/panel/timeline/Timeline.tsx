import React, { type ReactElement } from 'react';
import type { NodeRow, RunTimeline } from '../../shared/api.ts';
import { Message } from '../components/Notices.tsx';

/** The part of a run that is in view, in whole milliseconds since its start. */
export interface Zoom {
  from: number;
  to: number;
}

export interface TimelineProps {
  /** Searched, filtered and sorted. At least one. */
  nodes: NodeRow[];
  /** The timeline of the run that all of `nodes` belong to. Without it, each node has one bar, from its start to its end. */
  timeline: RunTimeline | undefined;
  /** Why there is no `timeline`. */
  missing?: 'loading' | 'several runs' | 'no exporter' | 'old exporter' | { error: string };
  width: number;
  /** Undefined shows the whole run. */
  zoom: Zoom | undefined;
  onZoom: (zoom: Zoom | undefined) => void;
  openKey: string | undefined;
  onOpen: (key: string) => void;
}

/** A row for each node, a bar for each step, and time across. It fills the rest of a flex column. */
export function Timeline(_props: TimelineProps): ReactElement {
  return <Message title="Loading the timeline" />;
}
