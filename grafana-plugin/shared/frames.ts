/** The data frames between the data source and the panel: one row for each item, one field for each property. */
import type { DataFrame, FieldType } from '@grafana/data';
import type {
  NodeEvent,
  NodeRow,
  Note,
  RunDetail,
  RunSummary,
  StatusResponse,
} from '../../exporter/src/contract/types.ts';
import type { SaltscopeQuery } from './query.ts';

/** What a row holds, by the name of its frame. `run` has one row at most: the run that all of `nodes` belong to. */
export interface FrameRows {
  nodes: NodeRow;
  runs: RunSummary;
  run: RunDetail;
  events: NodeEvent;
}

/** The `meta.custom.saltscope` of a frame: where it came from, and how far it can be trusted. */
export interface FrameOrigin {
  datasource: { type: string; uid: string };
  /** With its variables filled in. */
  query: SaltscopeQuery;
  /** When the exporter last responded, by the browser's clock. Null while it still responds. */
  staleSince: number | null;
  /** What to add to the browser's clock to get the exporter's. */
  skewMillis: number;
  disconnected: StatusResponse['sources'];
  /** What history lacks in the time of the run, or else of the listed runs. */
  notes: Note[];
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
  invented: 'other',
  metadata: 'other',
  nodeCounts: 'other',
  outcomeCounts: 'other',
  cause: 'string',
  stoppedEarly: 'boolean',
  stalledSince: 'time',
  nested: 'other',
  onlyNode: 'string',
  saltenv: 'string',
  rolledBackNodes: 'number',
  folded: 'other',
  untraced: 'boolean',
};

const COLUMNS: { [Name in keyof FrameRows]: Columns<FrameRows[Name]> } = {
  nodes: {
    node: 'string',
    status: 'string',
    outcome: 'string',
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
    cause: 'string',
    late: 'boolean',
    notReached: 'boolean',
    stderr: 'string',
    stderrOmitted: 'boolean',
    stoppedEarly: 'boolean',
    rolledBack: 'boolean',
    attempts: 'number',
    dry: 'boolean',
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

/** Rows, and the frame that holds the same. From one update to the next, few of a fleet's rows change. */
export interface FramedRows<Row> {
  rows: Row[];
  frame: DataFrame;
}

const valuesOf = (frame: DataFrame | undefined, key: string): unknown[] =>
  frame?.fields.find((field) => field.name === key)?.values ?? [];

/** Lays rows out as a frame, which has its fields even when it has no rows. Rows that `before` has are not read again. */
export function toFrame<Name extends keyof FrameRows>(
  name: Name,
  rows: FrameRows[Name][],
  before?: FramedRows<FrameRows[Name]>,
): DataFrame {
  const columns: Columns<FrameRows[Name]> = COLUMNS[name];
  const changed: number[] = [];
  rows.forEach((row, index) => row !== before?.rows[index] && changed.push(index));
  const fields = (Object.keys(columns) as (keyof FrameRows[Name] & string)[]).map((key) => {
    const earlier = valuesOf(before?.frame, key);
    const isSame = earlier.length === rows.length && changed.every((index) => earlier[index] === rows[index]![key]);
    const values = isSame ? earlier : earlier.slice(0, rows.length);
    if (!isSame) for (const index of changed) values[index] = rows[index]![key];
    return { name: key, type: columns[key] as FieldType, config: {}, values };
  });
  return { name, length: rows.length, fields };
}

/**
 * Reads rows back. A field that a transformation or another data source left out reads as null. A row with the values
 * that it had in `before` is the same object.
 */
export function fromFrame<Name extends keyof FrameRows>(
  name: Name,
  frame: DataFrame,
  before?: FramedRows<FrameRows[Name]>,
): FrameRows[Name][] {
  const keys = Object.keys(COLUMNS[name]);
  const columns = keys.map((key) => valuesOf(frame, key));
  const rows: unknown[] = before?.rows.slice(0, frame.length) ?? [];
  keys.forEach((key, column) => {
    const [values, earlier] = [columns[column]!, valuesOf(before?.frame, key)];
    if (values === earlier) return;
    for (let index = 0; index < rows.length; index++) if (values[index] !== earlier[index]) rows[index] = undefined;
  });
  const blank = Object.fromEntries(keys.map((key) => [key, null]));
  for (let index = 0; index < frame.length; index++) {
    if (rows[index]) continue;
    const row: Record<string, unknown> = (rows[index] = { ...blank });
    keys.forEach((key, column) => (row[key] = columns[column]![index] ?? null));
  }
  return rows as FrameRows[Name][];
}

/** The rows of every frame of that name. */
export function rowsNamed<Name extends keyof FrameRows>(name: Name, frames: DataFrame[]): FrameRows[Name][] {
  return frames.filter((frame) => frame.name === name).flatMap((frame) => fromFrame(name, frame));
}

/** Where a frame came from, if that is Saltscope's data source. */
export function originOf(frame: DataFrame): FrameOrigin | undefined {
  return frame.meta?.custom?.saltscope as FrameOrigin | undefined;
}
