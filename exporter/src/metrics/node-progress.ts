/** Each node's progress in its current or last run, which is what the Grafana panel reads from Prometheus. */
import type { NodeRow } from '../progress/views.ts';
import { CAPS } from './bounds.ts';
import { type Page, quoted } from './exposition.ts';
import { nodeLabels } from './fleet.ts';

const epochSeconds = (millis: number | null): number | null => millis && millis / 1000;

/** Adds the gauges of these nodes. */
export function collectNodeProgress(page: Page, nodes: readonly { row: NodeRow }[]): void {
  const info = page.writer('salt_node_info');
  const statesDone = page.writer('salt_node_states_done');
  const statesPlanned = page.writer('salt_node_states_planned');
  const stepsDone = page.writer('salt_node_steps_done');
  const stepsPlanned = page.writer('salt_node_steps_planned');
  const start = page.writer('salt_node_start_timestamp_seconds');
  const end = page.writer('salt_node_end_timestamp_seconds');
  for (const { row } of nodes.slice(0, CAPS.node)) {
    const labels = nodeLabels(row.master, row.node);
    const run = `orchestration=${quoted(row.orchestration)},run=${quoted(row.run)},trace_id="${row.traceId}"`;
    info(`${labels},${run},step=${quoted(row.step ?? '')},status="${row.status}"`, 1);
    statesDone(labels, row.statesDone);
    statesPlanned(labels, row.statesTotal);
    stepsDone(labels, row.segments.filter(({ status }) => status !== 'waiting' && status !== 'running').length);
    stepsPlanned(labels, row.segments.length);
    start(labels, epochSeconds(row.startTime));
    end(labels, epochSeconds(row.endTime));
  }
}
