/** The data frames between the data source and the panel: one row for each answer, one field for each property. */
import type { DataFrame, FieldType } from '@grafana/data';
import type { NodeEvent, NodeRow, RunDetail, RunSummary, StatusAnswer } from './api.ts';
import type { SaltscopeQuery } from './query.ts';

/** What a row holds, by the name of its frame. `run` has one row at most: the run that all of `nodes` belong to. */
export interface FrameRows {
  nodes: NodeRow;
  runs: RunSummary;
  run: RunDetail;
  events: NodeEvent;
}

/** The `meta.custom.saltscope` of a frame: where it came from, and how far it can be trusted. */
export interface Origin {
  datasource: { type: string; uid: string };
  /** With its variables filled in. */
  query: SaltscopeQuery;
  /** When the exporter last answered, by the browser's clock, once it no longer does. */
  staleSince: number | null;
  /** What to add to the browser's clock to get the exporter's. */
  skewMillis: number;
  disconnected: StatusAnswer['sources'];
}

type Columns<Row> = Record<keyof Row, `${FieldType}`>;

const RUN_COLUMNS: Columns<RunSummary> = {
  startTime: 'time',
  name: 'string',
  status: 'string',
  user: 'string',
  node: 'string',
  currentStep: 'string',
  reason: 'string',
  endTime: 'time',
  expectedEndTime: 'time',
  jid: 'string',
  traceId: 'string',
  kind: 'string',
  master: 'string',
  dry: 'boolean',
  gap: 'boolean',
  metadata: 'other',
  nodeCounts: 'other',
};

const COLUMNS: { [Name in keyof FrameRows]: Columns<FrameRows[Name]> } = {
  nodes: {
    node: 'string',
    status: 'string',
    step: 'string',
    statesDone: 'number',
    statesTotal: 'number',
    lastState: 'string',
    reason: 'string',
    waitingFor: 'string',
    startTime: 'time',
    endTime: 'time',
    orchestration: 'string',
    run: 'string',
    master: 'string',
    traceId: 'string',
    spanId: 'string',
    silent: 'boolean',
    expected: 'boolean',
    segments: 'other',
    event: 'other',
  },
  runs: RUN_COLUMNS,
  run: { ...RUN_COLUMNS, steps: 'other', findings: 'other' },
  events: {
    time: 'time',
    name: 'string',
    kind: 'string',
    level: 'string',
    status: 'string',
    outcome: 'string',
    seconds: 'number',
    reason: 'string',
    spanId: 'string',
  },
};

/** Lays rows out as a frame, which has its fields even when it has no rows. */
export function toFrame<Name extends keyof FrameRows>(name: Name, rows: FrameRows[Name][]): DataFrame {
  const columns: Columns<FrameRows[Name]> = COLUMNS[name];
  return {
    name,
    length: rows.length,
    fields: (Object.keys(columns) as (keyof FrameRows[Name] & string)[]).map((key) => ({
      name: key,
      type: columns[key] as FieldType,
      config: {},
      values: rows.map((row) => row[key]),
    })),
  };
}

/** Reads rows back. A field that a transformation or another data source left out reads as null. */
export function fromFrame<Name extends keyof FrameRows>(name: Name, frame: DataFrame): FrameRows[Name][] {
  const keys = Object.keys(COLUMNS[name]);
  const values = keys.map((key): unknown[] => frame.fields.find((field) => field.name === key)?.values ?? []);
  const blank = Object.fromEntries(keys.map((key) => [key, null]));
  return Array.from({ length: frame.length }, (_, index) => {
    const row: Record<string, unknown> = { ...blank };
    keys.forEach((key, column) => (row[key] = values[column]?.[index] ?? null));
    return row as unknown as FrameRows[Name];
  });
}

/** The rows of every frame of that name. */
export function rowsNamed<Name extends keyof FrameRows>(name: Name, frames: DataFrame[]): FrameRows[Name][] {
  return frames.filter((frame) => frame.name === name).flatMap((frame) => fromFrame(name, frame));
}

/** Where a frame came from, if that is Saltscope's data source. */
export function originOf(frame: DataFrame): Origin | undefined {
  return frame.meta?.custom?.saltscope as Origin | undefined;
}
