import { isStalled } from '../../exporter/src/contract/wording/outcomes.ts';
import type { RunSummary } from '../../exporter/src/contract/types.ts';
import { statusLabel } from './statuses.ts';

/** The title shown when no run is chosen. */
export const LATEST_RUNS = 'Latest on each node';

/** A run's name, with the node that distinguishes it from other runs of that name. */
export function runTitle({ name, node }: Pick<RunSummary, 'name' | 'node'>): string {
  return node ? `${name} on ${node}` : name;
}

/** A run's status in words, such as "Interrupted", "Stalled" or "Failed (dry run)". */
export function runStatusLabel(run: RunSummary): string {
  return (isStalled(run) ? 'Stalled' : statusLabel(run)) + (run.dry ? ' (dry run)' : '');
}
