/** From data frames to what the panel shows. */
import type { DataFrame } from '@grafana/data';
import type { NodeRow, RunDetail, RunSummary } from '../../shared/api.ts';
import { fromFrame, originOf, rowsNamed, type Origin } from '../../shared/frames.ts';
import { isBad, toStatus } from '../../shared/statuses.ts';
import { readGauges } from './gauges.ts';
import { runsOfNodes } from './node-runs.ts';

/** A run in the header. Without `steps`, all that is known of it comes from its nodes. */
export type ShownRun = RunSummary & Partial<Pick<RunDetail, 'steps' | 'findings'>>;

/** All that the panel knows. */
export interface Progress {
  nodes: NodeRow[];
  /** The runs to choose from. */
  runs: RunSummary[];
  /** The run that all of `nodes` belong to, if there is one. */
  run: ShownRun | undefined;
  /** Set when the frames are from Saltscope's data source, which can be asked for more. */
  origin: Origin | undefined;
  /** When Prometheus took its samples. */
  sampledTime: number | undefined;
}

/** What tells a node from every other: two masters may each have a minion of one name. */
export function nodeKey({ master, node }: Pick<NodeRow, 'master' | 'node'>): string {
  return `${master}/${node}`;
}

function isNodeTable(frame: DataFrame): boolean {
  return ['node', 'status'].every((name) => frame.fields.some((field) => field.name === name));
}

function readNodes(frame: DataFrame): NodeRow[] {
  const rows = fromFrame('nodes', frame);
  // Any table with a node and a status will do, and it may lack the rest.
  for (const row of rows as Partial<NodeRow>[]) {
    row.node = String(row.node ?? '');
    row.status = toStatus(row.status);
    row.run = String(row.run ?? '');
    row.orchestration ??= '';
    row.master ??= '';
    if (!Array.isArray(row.segments)) row.segments = [];
  }
  return rows;
}

/** Reads the frames, keeping to the `chosen` run where they hold several. Undefined if they are of no known shape. */
export function readProgress(frames: DataFrame[], chosen = ''): Progress | undefined {
  const gauges = readGauges(frames);
  const tables = frames.filter((frame) => frame.name !== 'runs' && frame.name !== 'run' && isNodeTable(frame));
  if (!gauges && tables.length === 0) return undefined;
  const all = gauges?.nodes ?? tables.flatMap(readNodes);
  // Two queries may both hold a node.
  const unique = tables.length > 1 ? [...new Map(all.map((row) => [nodeKey(row), row])).values()] : all;
  const nodes = chosen ? unique.filter(({ run }) => run === chosen) : unique;
  const listed = frames.some(({ name }) => name === 'runs');
  const runs = listed ? rowsNamed('runs', frames) : runsOfNodes(unique);
  const holdsAll = ({ jid }: RunSummary): boolean => (!chosen || jid === chosen) && nodes.every((n) => n.run === jid);
  const run = rowsNamed('run', frames).find(holdsAll) ?? (nodes.length > 0 ? runs.find(holdsAll) : undefined);
  return { nodes, runs, run, origin: frames.map(originOf).find(Boolean), sampledTime: gauges?.sampledTime };
}

/**
 * The runs outside the header that are running, that left a shown node failed, or that failed last. One that fails
 * before it reaches a node has no row, and would otherwise go unseen.
 */
export function runsToPointOut({ runs, run: shown, nodes }: Progress): RunSummary[] {
  const withFailedNode = new Set(nodes.filter(({ status }) => isBad(status)).map(({ run }) => run));
  const newest = runs.reduce((time, { startTime }) => (startTime > time ? startTime : time), 0);
  const matters = ({ jid, status, startTime }: RunSummary): boolean =>
    status === 'running' || withFailedNode.has(jid) || (isBad(status) && startTime === newest);
  return runs.filter((run) => run.jid !== shown?.jid && matters(run));
}
