import type { Fleet } from '../fleet/fleet.ts';
import type { LogRecorder } from '../logs/recorder.ts';
import type { Health } from '../metrics/health.ts';
import type { Metrics } from '../metrics/metrics.ts';
import type { Output } from '../pipeline/outputs.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import type { LiveRuns } from '../progress/live-runs.ts';
import type { ProblemWatch } from '../store/problem-watch.ts';
import type { Store } from '../store/store.ts';
import type { BusActivity } from './activity.ts';
import type { DaemonConfig } from './config.ts';
import type { Connection } from './connection.ts';
import type { Saved } from './data-folder.ts';
import type { Faults } from './faults.ts';

/** The daemon's parts, wired and not yet running. */
export interface DaemonParts {
  config: DaemonConfig;
  store: Store;
  saved: Saved;
  /** The live one. */
  pipeline: Pipeline;
  liveRuns: LiveRuns;
  fleet: Fleet;
  problems: ProblemWatch;
  connections: readonly Connection[];
  activity: BusActivity;
  logRecorder: LogRecorder | undefined;
  /** For the jobs of an import, and those that a backfill fetches for history alone. They come out of order, and some twice. */
  importOutputs: readonly Output[];
  metrics: Metrics;
  health: Health;
  faults: Faults;
}
