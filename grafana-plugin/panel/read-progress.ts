/** From data frames to what the panel shows. */
import type { DataFrame } from '@grafana/data';
import { OUTCOME_KINDS } from '../../exporter/src/contract/outcome-kinds.ts';
import { withOutcome } from '../../exporter/src/contract/outcomes.ts';
import type { NodeRow, RunSummary } from '../../exporter/src/contract/types.ts';
import { fromFrame, originOf, rowsNamed, type FrameOrigin, type FramedRows } from '../shared/frames.ts';
import { toStatus } from '../../ui/shared/statuses.ts';
import { joinGauges } from './gauges.ts';
import { runsOfNodes } from './node-runs.ts';
import { nodeKey, type Progress } from '../../ui/progress/model/progress.ts';
import type { DisconnectedMaster } from '../../ui/progress/model/stale-text.ts';

/** Progress, with the frames that it was read from. */
export interface FramedProgress extends Progress {
  /** What `nodes` were read from, unless that was Prometheus. */
  tables: FramedRows<NodeRow>[];
  /** Set when the frames are from Saltscope's data source, which can be asked for more. */
  origin: FrameOrigin | undefined;
  /** When Prometheus took its samples. */
  sampledTime: number | undefined;
  /** Whether Prometheus has a current sample of the exporter, if it was asked. */
  isScraped: boolean | undefined;
  /** The masters that the exporter is not connected to. */
  disconnected: DisconnectedMaster[];
}

function isNodeTable(frame: DataFrame): boolean {
  return ['node', 'status'].every((name) => frame.fields.some((field) => field.name === name));
}

function readNodes(frame: DataFrame, before: FramedRows<NodeRow> | undefined): FramedRows<NodeRow> {
  const rows = fromFrame('nodes', frame, before);
  rows.forEach((row: Partial<NodeRow>, index) => {
    if (row === before?.rows[index]) return;
    // Any table with a node and a status will do, and it may lack the rest.
    row.node = String(row.node ?? '');
    row.status = toStatus(row.status);
    row.run = String(row.run ?? '');
    row.orchestration ??= '';
    row.master ??= '';
    if (!Array.isArray(row.segments)) row.segments = [];
    if (!OUTCOME_KINDS.includes(row.outcome!)) withOutcome(row as NodeRow);
  });
  // Grafana's streaming data sources write to the same arrays again. Saltscope's never does.
  const fields = originOf(frame)
    ? frame.fields
    : frame.fields.map((field) => ({ ...field, values: field.values.slice() }));
  return { rows, frame: { ...frame, fields } };
}

/**
 * Reads the frames, keeping to the run with this `id` where they hold several. Undefined if they are of no known shape. A node
 * that is as it was `before` is the same object, so that its row is not drawn again.
 */
export function progressInFrames(frames: DataFrame[], id = '', before?: FramedProgress): FramedProgress | undefined {
  const gauges = joinGauges(frames);
  const tables = frames
    .filter((frame) => frame.name !== 'runs' && frame.name !== 'run' && isNodeTable(frame))
    .map((frame, index) => readNodes(frame, before?.tables[index]));
  if (!gauges && tables.length === 0) return undefined;
  const all = gauges?.nodes ?? ([] as NodeRow[]).concat(...tables.map(({ rows }) => rows));
  // Two queries may both hold a node.
  const unique = tables.length > 1 ? [...new Map(all.map((row) => [nodeKey(row), row])).values()] : all;
  const origin = frames.map(originOf).find(Boolean);
  const details = rowsNamed('run', frames);
  // The exporter also finds a run by its trace id, and by the jid of a job inside it.
  const chosen = id && origin?.query.run === id ? (details[0]?.jid ?? id) : id;
  const nodes = chosen ? unique.filter(({ run }) => run === chosen) : unique;
  const listed = frames.some(({ name }) => name === 'runs');
  const runs = listed ? rowsNamed('runs', frames) : runsOfNodes(unique);
  const holdsAll = ({ jid }: RunSummary): boolean => (!chosen || jid === chosen) && nodes.every((n) => n.run === jid);
  const run = details.find(holdsAll) ?? (nodes.length > 0 ? runs.find(holdsAll) : undefined);
  const { sampledTime, isScraped, disconnected = origin?.disconnected ?? [] } = gauges ?? {};
  return { nodes, tables, runs, run, origin, sampledTime, isScraped, disconnected };
}
