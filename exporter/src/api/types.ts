/** The types of `/api/v1`. The Grafana plugins and the commands import them, so this file pulls in no code. */
import type * as views from '../progress/views.ts';

/**
 * The plugin's frames need a column for every field, and have none for `invented` yet. To use it there, have
 * `grafana-plugin/shared/api.ts` export these two types from `progress/views.ts`.
 */
export type RunSummary = Omit<views.RunSummary, 'invented'>;
export type RunDetail = Omit<views.RunDetail, 'invented'>;

export type { Findings, NodeEvent, NodeRow, Status, StepView } from '../progress/views.ts';
export type { Filters } from './parameters.ts';
export type { ErrorResponse, NodeResponse, NodesResponse, RunsResponse, StatusResponse } from './responses.ts';
export type {
  ErrorResponse as ErrorAnswer,
  NodeResponse as NodeAnswer,
  NodesResponse as NodesAnswer,
  RunsResponse as RunsAnswer,
  StatusResponse as StatusAnswer,
} from './responses.ts';

/** With this in `A-IM`, `/api/v1/nodes` may respond with 226: only the rows that changed, in a map by position. */
export type ChangedRows = 'changed-rows';
