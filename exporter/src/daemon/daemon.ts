/** The exporter as a whole: sources feed the pipeline, whose outputs are spans, log records, history, the fleet and the metrics. */
import { Fleet } from '../fleet/fleet.ts';
import { Health } from '../metrics/health.ts';
import { Metrics } from '../metrics/metrics.ts';
import { fleetOutput, importedFleetOutput } from '../pipeline/fleet-output.ts';
import { jobsOutput } from '../pipeline/jobs-output.ts';
import { Pipeline } from '../pipeline/pipeline.ts';
import { LiveRuns } from '../progress/live-runs.ts';
import { metricsSettingsOf, trackerSettingsOf } from '../settings/parts.ts';
import { BusActivity } from './activity.ts';
import type { DaemonConfig } from './config.ts';
import { openConnections } from './connections.ts';
import { openDataFolder } from './data-folder.ts';
import { clock } from './lifecycle.ts';
import { liveHistoryOutput, logOutput, spanOutput } from './outputs.ts';
import { reportFaults } from './faults.ts';
import { ProblemWatch } from '../store/problem-watch.ts';
import type { DaemonParts } from './parts.ts';

/** Wires the exporter, on top of what its data folder holds. `stopping` ends a migration early. Throws `Failure`. */
export async function createDaemon(config: DaemonConfig, stopping: AbortSignal): Promise<DaemonParts> {
  const { settings, otel, log } = config;
  const health = new Health();
  const faults = reportFaults(health, log);
  const { store, saved } = await openDataFolder(settings, faults, log, stopping);

  const problems = new ProblemWatch(store);
  const pipeline = new Pipeline({
    policy: config.policy,
    tracker: trackerSettingsOf(settings),
    baselines: saved.baselines,
    rollbackSteps: settings.rollbackStep,
    spans: otel.enabled ? spanOutput(store, settings.traceBudget) : undefined,
    suspectOf: (id) => problems.suspectOf(id),
    onRefused: faults.onRefused,
    onError: faults.onError,
  });
  const { tracker, reader } = pipeline;
  const { state } = tracker;
  state.restore(saved.openJobs, clock(), saved.stoppedMillis);

  const liveRuns = new LiveRuns(tracker, pipeline.baselines, clock, {
    isRollback: pipeline.isRollback,
    wallClock: Date.now,
    isRefreshedInTurns: true,
  });
  const gauges = { store, openJobs: state.graph.jobs };
  const metricsSettings = metricsSettingsOf(settings);
  const fleet = new Fleet(metricsSettings, { health, liveRuns, history: store.history, now: Date.now });
  liveRuns.downNodes = fleet.nodes;
  if (!fleet.restore(saved.fleet)) log.warn("the fleet's saved state cannot be read");
  const metrics = new Metrics(metricsSettings, { liveRuns, health, gauges, fleet, problems, now: Date.now });
  pipeline.addOutputs(fleetOutput(fleet), metrics, liveHistoryOutput(store, liveRuns, log));
  pipeline.addOutputs(jobsOutput(store.history));
  const onLogError = (error: unknown): void => faults.onError('logs', error);
  const logRecorder = config.logs.otel && (await logOutput(store.outboxes, state, otel.enabled, problems, onLogError));
  if (logRecorder) pipeline.addOutputs(logRecorder);

  const activity = new BusActivity(state.graph.jobs, clock);
  const connections = await openConnections(settings, saved, { tracker, reader, fleet, metrics, activity, log, clock });
  const importOutputs = [jobsOutput(store.history), importedFleetOutput(fleet)];
  return {
    config,
    store,
    saved,
    pipeline,
    liveRuns,
    fleet,
    problems,
    connections,
    activity,
    logRecorder,
    importOutputs,
    metrics,
    health,
    faults,
  };
}
