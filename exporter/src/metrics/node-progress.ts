/** Each node's progress in its current or last run, which is what the Grafana panel reads from Prometheus. */
import { resultOf } from '../contract/outcomes.ts';
import type { NodeRow } from '../contract/runs.ts';
import { type Scrape, quotedLabel } from './exposition.ts';
import { CAPS } from './label-limits.ts';
import { nodeLabels } from './node-series.ts';

const epochSeconds = (millis: number | null): number | null => millis && millis / 1000;

const hasDetail = (row: NodeRow): boolean =>
  row.cause !== null || row.late || row.notReached || row.rolledBack || row.stoppedEarly;

const detailLabels = (row: NodeRow): string =>
  `run=${quotedLabel(row.run)},status="${resultOf(row)}",cause=${quotedLabel(row.cause ?? '')},late="${row.late}",` +
  `not_reached="${row.notReached}",rolled_back="${row.rolledBack}",stopped_early="${row.stoppedEarly}",outcome="${row.outcome}"`;

/** Adds the gauges of these nodes. */
export function collectNodeProgress(scrape: Scrape, nodes: readonly { row: NodeRow }[]): void {
  const info = scrape.writer('salt_node_info');
  const detail = scrape.writer('salt_node_detail_info');
  const attempts = scrape.writer('salt_node_step_attempts');
  const statesDone = scrape.writer('salt_node_states_done');
  const statesPlanned = scrape.writer('salt_node_states_planned');
  const stepsDone = scrape.writer('salt_node_steps_done');
  const stepsPlanned = scrape.writer('salt_node_steps_planned');
  const start = scrape.writer('salt_node_start_timestamp_seconds');
  const end = scrape.writer('salt_node_end_timestamp_seconds');
  scrape.forEachNode(nodes.slice(0, CAPS.node), ({ row }) => {
    const labels = nodeLabels(row.master, row.node);
    const run = `orchestration=${quotedLabel(row.orchestration)},run=${quotedLabel(row.run)},trace_id="${row.traceId}"`;
    info(`${labels},${run},step=${quotedLabel(row.step ?? '')},status="${resultOf(row)}"`, 1);
    if (hasDetail(row)) detail(`${labels},${detailLabels(row)}`, 1);
    if (row.attempts > 1) attempts(labels, row.attempts);
    statesDone(labels, row.statesDone);
    statesPlanned(labels, row.statesTotal);
    stepsDone(labels, row.segments.filter(({ status }) => status !== 'waiting' && status !== 'running').length);
    stepsPlanned(labels, row.segments.length);
    start(labels, epochSeconds(row.startTime));
    end(labels, epochSeconds(row.endTime));
  });
}
