/** The types of `/api/v1`. The Grafana plugins and the commands import them, so this file pulls in no code. */
export type { Findings, OutcomeKind, RunDetail } from '../findings/views.ts';
export type { NodeEvent, NodeRow, RunSummary, Status, StepView } from '../progress/views.ts';
export type { Filters } from './parameters.ts';
export type {
  ErrorResponse,
  FinishedRunsResponse,
  NodeResponse,
  NodesResponse,
  RunsResponse,
  StatusResponse,
} from './responses.ts';

/** With this in `A-IM`, `/api/v1/nodes` may respond with 226: only the rows that changed, in a map by position. */
export type ChangedRows = 'changed-rows';
