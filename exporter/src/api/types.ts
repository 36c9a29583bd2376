/** The answers of `/api/v1`. The Grafana plugins import these types, so this file pulls in no code. */
import type { NodeEvent, NodeRow, RunSummary } from '../progress/views.ts';

export type { Findings, NodeEvent, NodeRow, RunDetail, RunSummary, Status, StepView } from '../progress/views.ts';

/** The filters of `/api/v1/runs` and `/api/v1/nodes`. Each may repeat, and then matches any of its values. */
export interface Filters {
  orchestration?: string[];
  node?: string[];
  /** A run's status in `/runs`, and a node's in `/nodes`. */
  result?: string[];
  user?: string[];
  master?: string[];
  kind?: string[];
  /** `key=value`. Unlike the other filters, all of these have to match. */
  metadata?: string[];
  /** Runs that were under way at any time between these: milliseconds since the epoch, or RFC 3339. */
  from?: string;
  to?: string;
}

/** `GET /api/v1/runs?limit=`: running runs first, then the newest. */
export interface RunsAnswer {
  runs: RunSummary[];
}

/** `GET /api/v1/nodes?run=`: each node's current or last run, or every node of one run. */
export interface NodesAnswer {
  nodes: NodeRow[];
}

/** With this in `A-IM`, `/api/v1/nodes` may answer 226, with only the rows that changed, in a map by their position. */
export type ChangedRows = 'changed-rows';

/** `GET /api/v1/runs/<jid>/nodes/<node>` */
export interface NodeAnswer {
  node: NodeRow;
  events: NodeEvent[];
}

/** `GET /api/v1/status` */
export interface StatusAnswer {
  version: string;
  sources: { master: string; address: string; connected: boolean; error: string | null }[];
}

/** The body of every answer with a status of 400 or more. */
export interface ErrorAnswer {
  error: string;
}
