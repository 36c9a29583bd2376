/** The exporter as a whole: sources feed the pipeline, whose outputs are spans, log records, history, the fleet and the metrics. */
import { RunFinder } from '../api/run-finder.ts';
import { Fleet } from '../fleet/fleet.ts';
import { Health } from '../metrics/health.ts';
import { Metrics } from '../metrics/metrics.ts';
import { fleetOutput, importedFleetOutput } from '../pipeline/fleet-output.ts';
import { jobsOutput } from '../pipeline/jobs-output.ts';
import { Pipeline } from '../pipeline/pipeline.ts';
import { LiveRuns } from '../progress/live-runs.ts';
import { metricsSettingsOf, trackerSettingsOf } from '../settings/parts.ts';
import { VERSION } from '../version.ts';
import { BusActivity } from './activity.ts';
import { openAnnotator } from './annotator.ts';
import type { DaemonConfig } from './config.ts';
import { openConnections } from './connections.ts';
import { changeStager, openDataFolder } from './data-folder.ts';
import { prepareImports } from './import.ts';
import { clock, runUntilStopped, whileClosing } from './lifecycle.ts';
import { historyOutput, logOutput, metricsOutput, spanOutput } from './outputs.ts';
import { reportFaults } from './faults.ts';
import { serve } from './server.ts';
import { ProblemWatch } from '../store/problem-watch.ts';

/** An exporter that is serving HTTP, and ready to read its sources. */
export interface Daemon {
  /** Reads until `signal` aborts, and then saves what is open. It gives false if that could not be saved. */
  run(signal: AbortSignal): Promise<boolean>;
}

/** Wires the exporter, on top of what its data folder holds. `stopping` ends a migration early. Throws `Failure`. */
export async function createDaemon(config: DaemonConfig, stopping: AbortSignal): Promise<Daemon> {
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
    untraced: !otel.enabled,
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
  });
  const gauges = { store, openJobs: state.graph.jobs };
  const metricsSettings = metricsSettingsOf(settings);
  const fleet = new Fleet(metricsSettings, { health, liveRuns, history: store.history, now: Date.now });
  liveRuns.downNodes = fleet.nodes;
  if (!fleet.restore(saved.fleet)) log.warn("the fleet's saved state cannot be read");
  const metrics = new Metrics(metricsSettings, { liveRuns, health, gauges, fleet, problems, now: Date.now });
  pipeline.addOutputs(fleetOutput(fleet), metricsOutput(metrics), historyOutput(store, liveRuns, log));
  pipeline.addOutputs(jobsOutput(store.history));
  const onLogError = (error: unknown): void => faults.onError('logs', error);
  const logRecorder = config.logs.otel && (await logOutput(store.outboxes, state, otel.enabled, problems, onLogError));
  if (logRecorder) pipeline.addOutputs(logRecorder);

  const activity = new BusActivity(state.graph.jobs, clock);
  const connections = await openConnections(settings, saved, { tracker, reader, fleet, metrics, activity, log, clock });
  const notified = { store, pipeline, liveRuns, problems, connections, health, faults };
  const notify =
    config.webhook && (await import('./notifications.ts')).openNotifications(config, config.webhook, notified);
  const annotator = await openAnnotator(config, store.owner);
  // What else is to have the jobs of an import, and those that a backfill fetches for history alone.
  const importOutputs = [jobsOutput(store.history), importedFleetOutput(fleet)];
  const importJobs = prepareImports(config, {
    ...{ store, connections, state, liveRuns, activity, faults },
    positions: saved.positions,
    baselines: pipeline.baselines,
    outputs: importOutputs,
  });
  const cannotRead = (what: string) => (error: Error) =>
    log.often(what, `cannot read ${what} from history: ${error.message}`);
  const refreshFleet = async (): Promise<void> =>
    void (await Promise.all([
      fleet.refresh().catch(cannotRead('drift')),
      problems.refresh().catch(cannotRead('problems')),
    ]));
  // If the first scrape lacked these gauges, their alerts would resolve and fire again.
  await refreshFleet();
  const server = await serve(config, {
    runFinder: new RunFinder(liveRuns, store.runs, store.history),
    history: store.history,
    now: Date.now,
    fleet,
    metrics: (accept) => metrics.render(accept),
    settled: () => whileClosing(tracker),
    refusals: health.httpRefused,
    status: () => ({
      version: VERSION,
      externalUrl: settings.externalUrl ?? null,
      traceUrl: settings.traceUrl ?? null,
      sources: connections.map(({ status }) => status),
      notes: store.history.gaps.importing,
    }),
  });

  const stageChanges = changeStager(store, saved, { tracker, connections, fleet });
  const parts = {
    connections,
    activity,
    tracker,
    liveRuns,
    store,
    logRecorder,
    importOutputs,
    importJobs,
    notify,
    stageChanges,
    refreshFleet,
    server,
    annotator,
    health,
    faults,
  };
  return { run: (signal) => runUntilStopped(config, parts, signal) };
}
