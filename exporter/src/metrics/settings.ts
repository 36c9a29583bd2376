import type { FleetSettings } from '../fleet/fleet.ts';

/** The settings of `/metrics`. */
export interface MetricsSettings extends FleetSettings {
  /** Whether there are series with a `node` label. */
  nodeMetrics: boolean;
  /** How many step names each orchestration may have. */
  maxStepNames: number;
  /** Where people open the pages. The alert rules make their links from it. */
  externalUrl?: string;
  /** Where people open a trace, likewise. */
  traceUrl?: string;
}
