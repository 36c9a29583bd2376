/** Puts the runs in a saved file back together, by the same code as live ones, with the stamps as the clock. */
import { plural } from '../contract/wording/runs.ts';
import type { Baselines } from '../baselines/baselines.ts';
import { tuneV8 } from '../daemon/v8-flags.ts';
import { Failure } from '../failure.ts';
import { refreshFindings } from '../findings/findings.ts';
import type { ClosedTrace } from '../pipeline/outputs.ts';
import { Pipeline } from '../pipeline/pipeline.ts';
import { BY_STAMPS, feedByStamps } from '../pipeline/stamp-clock.ts';
import { printable } from '../printable.ts';
import type { LateReturn } from '../runs/listener.ts';
import { BadEvent } from '../salt/values.ts';
import { limitMessage, policyOf, sourceSettingsOf, trackerSettingsOf } from '../settings/parts.ts';
import type { Settings } from '../settings/table.ts';
import { linesText, readSaved } from '../sources/saved.ts';
import { NOT_SALT_OUTPUT } from '../sources/saved/notices.ts';
import type { Span } from '../traces/span.ts';
import { addLateResults } from '../trees/late-returns.ts';
import { wasGivenUp } from '../trees/node-part.ts';
import { allWork, type Trace } from '../trees/tree.ts';
import { isFolder } from './paths.ts';
import { progress } from './terminal/progress.ts';

const MAX_WARNINGS = 20;

const lacksReturns = ({ tree }: Trace): boolean =>
  [...allWork(tree)].some((work) => work.kind === 'job' && work.nodes.some(wasGivenUp));

/** What takes a replay's traces. Each comes whole, in one chunk. */
export interface SavedRunsOutput {
  /** What earlier runs looked like. The runs that are read are added to it. */
  baselines?: Baselines;
  /** As in `PipelineConfig`. */
  skipsAnalysis?: boolean;
  trace?: (closed: ClosedTrace) => void;
  /** A trace that `trace` was given has got late returns since. This comes at the end. */
  updated?: (closed: ClosedTrace) => void;

  spans?: (spans: Span[]) => void;
  /** Called before the first event, to add further outputs. */
  opened?: (pipeline: Pipeline) => void;
  /** Awaited now and then, so that a large file does not outrun the output. */
  drained?: () => Promise<void>;
}

/** Reads the runs at `path`, reports what was skipped on standard error, and returns the number of traces. */
export async function readSavedRuns(path: string, settings: Settings, output: SavedRunsOutput): Promise<number> {
  if (isFolder(path)) tuneV8();
  const warnings = new Set<string>();
  const warn = (message: string): void => {
    if (warnings.has(message) || warnings.size > MAX_WARNINGS) return;
    warnings.add(message);
    process.stderr.write(`saltscope: ${warnings.size > MAX_WARNINGS ? 'more was skipped' : printable(message)}\n`);
  };

  const isChosen = ({ tree }: Trace): boolean => [...allWork(tree)].some(({ jid }) => settings.jid.includes(jid));
  const traceJobs = settings.jid.length > 0 ? 'all' : settings.traceJobs;
  const pipeline = new Pipeline({
    policy: policyOf(settings),
    tracker: { ...trackerSettingsOf(settings), ...BY_STAMPS, traceJobs, clusterJobs: 'all' },
    baselines: output.baselines,
    skipsAnalysis: output.skipsAnalysis,
    rollbackSteps: settings.rollbackStep,
    spans: output.spans && { budgetBytes: settings.traceBudget, write: output.spans },
    filter: settings.jid.length > 0 ? isChosen : undefined,
    onRefused: (limit) => warn(limitMessage(limit)),
    onError(_stage, error, jid) {
      warn(`internal error on job ${jid}, so the output is incomplete: ${String(error)}`);
      process.exitCode = 1;
    },
  });
  output.opened?.(pipeline);
  let traces = 0;
  const awaiting = new Map<string, { closed: ClosedTrace; late: LateReturn[] }>();
  pipeline.addOutputs({
    stage: 'history',

    traceClosed(closed) {
      if (!closed.traced) return;
      traces++;
      output.trace?.(closed);
      if (output.updated && lacksReturns(closed.trace)) awaiting.set(closed.trace.root.jid, { closed, late: [] });
    },
    returnedLate: (late) => late.closed && awaiting.get(late.root.jid)?.late.push(late),
  });

  const origin = { master: settings.master, stored: false };
  const prose = { lines: 0, places: 0, first: '' };
  let events = 0;
  const feed = feedByStamps(pipeline, origin);
  const badEvent = (error: BadEvent): void => warn(`skipped event ${events}: ${error.message}`);
  await readSaved(
    path,
    {
      event(event) {
        events++;
        try {
          feed(event);
        } catch (error) {
          if (!(error instanceof BadEvent)) throw error;
          badEvent(error);
        }
      },
      badEvent: (error) => (events++, badEvent(error)),
      detected: ({ stored }) => void (origin.stored = stored),
      skipped(first, last, why) {
        if (why !== NOT_SALT_OUTPUT) return warn(`skipped ${linesText(first, last)}: ${why}`);
        if (prose.places++ === 0) prose.first = linesText(first, last);
        prose.lines += last - first + 1;
      },
      progress: (done, total) => progress.show('Reading', done, total),
      listing: (done, total) => progress.show('Listing the jobs', done, total),
      drained: async () => output.drained?.(),
    },
    { ...sourceSettingsOf(settings), jids: settings.jid.length > 0 ? settings.jid : undefined, until: settings.until },
  );
  if (prose.places > 0) {
    const where =
      prose.places > 1 ? `${plural(prose.lines, 'line')} in ${prose.places} places, first ${prose.first}` : prose.first;
    warn(`skipped ${where}: ${NOT_SALT_OUTPUT}`);
  }
  pipeline.tracker.closer.finish('the input ends before its final return');
  for (const { closed, late } of awaiting.values()) {
    const { trace, findings } = closed;
    if (addLateResults(trace, late))
      output.updated?.({ ...closed, findings: findings && refreshFindings(trace, findings) });
  }
  await output.drained?.();
  if (traces === 0 && settings.jid.length > 0) throw new Failure(`${path} has no job ${settings.jid.join(' or ')}`);
  return traces;
}
