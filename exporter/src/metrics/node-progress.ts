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
  scrape.forEachNode(nodes.slice(0, CAPS.node), ({ row }) => {
    const labels = nodeLabels(row.master, row.node);
    const run = `orchestration=${quotedLabel(row.orchestration)},run=${quotedLabel(row.run)},trace_id="${row.traceId}"`;
    scrape.write('salt_node_info', `${labels},${run},step=${quotedLabel(row.step ?? '')},status="${resultOf(row)}"`, 1);
    if (hasDetail(row)) scrape.write('salt_node_detail_info', `${labels},${detailLabels(row)}`, 1);
    if (row.attempts > 1) scrape.write('salt_node_step_attempts', labels, row.attempts);
    scrape.write('salt_node_states_done', labels, row.statesDone);
    scrape.write('salt_node_states_planned', labels, row.statesTotal);
    scrape.write(
      'salt_node_steps_done',
      labels,
      row.segments.filter(({ status }) => status !== 'waiting' && status !== 'running').length,
    );
    scrape.write('salt_node_steps_planned', labels, row.segments.length);
    scrape.write('salt_node_start_timestamp_seconds', labels, epochSeconds(row.startTime));
    scrape.write('salt_node_end_timestamp_seconds', labels, epochSeconds(row.endTime));
  });
}
