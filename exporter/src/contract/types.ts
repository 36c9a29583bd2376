/** The types of `/api/v1`. The Grafana plugins and the commands import them, so this file pulls in no code. */

export type { Findings, OutcomeKind, RunDetail } from './findings.ts';
export type { RunTimeline, TimelineBar, TimelineMark, TimelineNode, TimelineStep } from './timeline.ts';
export type { NodeEvent, NodeRow, RunSummary, Status, StepView } from './runs.ts';
export type { Answers, Question, RowOf } from './questions/table.ts';
export type { Note } from './history.ts';
export type {
  ErrorResponse,
  FinishedRunsResponse,
  NamesResponse,
  NodeResponse,
  NodesResponse,
  RunResponse,
  RunsResponse,
  StatusResponse,
  StepsResponse,
} from './responses.ts';

/** With this in `A-IM`, `/api/v1/nodes` and a timeline may respond with 226: only the rows that changed, in a map by position. */
export type ChangedRows = 'changed-rows';
