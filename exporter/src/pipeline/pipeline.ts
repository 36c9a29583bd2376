import { Baselines } from '../baselines/baselines.ts';
import { addExpectations } from '../baselines/expectations.ts';
import { findingsInSteps } from '../findings/findings.ts';
import type { Findings } from '../contract/findings.ts';
import { globMatcher } from '../contract/matching.ts';
import { atOnce, type Steps } from '../lockstep.ts';
import type { ErrorStage } from '../metrics/health.ts';
import { nodeRowsInSteps } from '../progress/node-rows.ts';
import { markRollbackSteps } from '../progress/rollbacks.ts';
import type { NodeRow } from '../contract/runs.ts';
import type { LastChunk, LateReturn, TraceChunk } from '../runs/listener.ts';
import type { Limit, TrackerSettings } from '../runs/settings.ts';
import { Tracker } from '../runs/tracker.ts';
import type { Policy } from '../salt/policy.ts';
import { FactReader } from '../salt/reader.ts';
import { type BuiltSpans, chunkSpans, lateSpans } from '../traces/chunks.ts';
import { type Guard, guardOf } from '../traces/guard.ts';
import { SharedTraces } from '../traces/shared-traces.ts';
import type { Span } from '../traces/span.ts';
import type { StateRun } from '../trees/state-run.ts';
import { isRun, type Root, type Trace } from '../trees/tree.ts';
import type { Output, SpanOutput } from './outputs.ts';

/** So many spans are written in one step, which takes some tens of milliseconds. */
const SPANS_PER_STEP = 4000;

type About = Partial<Pick<Root, 'jid' | 'peer'>>;

/** The exporter of the cluster peer on which a job began sends its spans and log records. */
const isFor = ({ stage }: Output, { peer }: About): boolean => peer === undefined || stage !== 'logs';

/** What a pipeline is made from. */
export interface PipelineConfig {
  policy: Policy;
  tracker: TrackerSettings;
  /** What earlier runs looked like. The pipeline adds each run that ends. */
  baselines?: Baselines;
  /** Globs for the IDs of steps that are rollbacks, whatever they are called. */
  rollbackSteps?: readonly string[];
  /** Without it, no spans are built. */
  spans?: SpanOutput;
  /** No output needs a run's findings or rows. */
  skipsAnalysis?: boolean;
  /** Marks its returns and traces as `imported`, and as having no spans. A saved or backfilled run may still have them. */
  imported?: boolean;
  /** The first suspect of an open problem, in words. */
  suspectOf?: (problem: string) => string | undefined;
  /** A trace that this refuses reaches no output. */
  filter?: (trace: Trace) => boolean;
  onRefused(limit: Limit): void;
  /** Reports a bug in Saltscope. The pipeline has skipped what threw, and goes on. */
  onError(stage: ErrorStage, error: unknown, jid: string | undefined): void;
}

/**
 * The way from Salt's events to spans and outputs, for the daemon, for saved runs and for tests alike.
 * The caller turns each event into a fact with `reader`, gives that to `tracker`, and ticks its closer as time passes.
 */
export class Pipeline {
  readonly reader: FactReader;
  readonly tracker: Tracker;
  readonly baselines: Baselines;
  /** Tells the step IDs that `rollbackSteps` names, if it names any. */
  readonly isRollback: ((id: string) => boolean) | undefined;
  readonly #config: PipelineConfig;
  readonly #sharedTraces: SharedTraces;
  readonly #outputs: Output[] = [];
  /** With a filter: the jids of the traces that passed it, whose late returns pass too. */
  readonly #passed = new Set<string>();

  constructor(config: PipelineConfig) {
    this.#config = config;
    this.#sharedTraces = config.spans?.sharedTraces ?? new SharedTraces();
    this.baselines = config.baselines ?? new Baselines();
    this.isRollback = config.rollbackSteps?.length ? globMatcher(config.rollbackSteps) : undefined;
    this.reader = new FactReader(config.policy);
    this.tracker = new Tracker(config.tracker, {
      jobStarted: (job, nodes, first) => this.#notify(job, (output) => output.jobStarted?.(job, nodes, first)),
      nodeReturned: (job, part) => this.#notify(job, (output) => output.nodeReturned?.(job, part)),
      stateRunEnded: (jid, build) => this.#emitStateRun(jid, build),
      plainReturned: (returned) => {
        this.#markIfImported(returned);
        this.#notify({ jid: returned.job.jid, peer: returned.peer }, (output) => output.plainReturned?.(returned));
      },
      minionsSeen: (fact, master) => this.#notify({}, (output) => output.minionsSeen?.(fact, master)),
      eventFired: (event, master) => this.#notify({}, (output) => output.eventFired?.(event, master)),
      chunkReady: (chunk) => atOnce(this.#export(chunk)),
      traceClosed: (chunk, traced) => this.#close(chunk, traced),
      returnedLate: (late) => this.#exportLate(late),
      refused: (limit) => config.onRefused(limit),
      failed: (jid, error) => config.onError('close', error, jid),
    });
  }

  /** Another pipeline with these settings, for old jobs. It builds no spans, and learns apart unless it is given baselines. */
  beside(changes: Partial<PipelineConfig>, tracker?: Partial<TrackerSettings>): Pipeline {
    const { spans, baselines, suspectOf, ...shared } = this.#config;
    return new Pipeline({ ...shared, ...changes, tracker: { ...shared.tracker, ...tracker } });
  }

  addOutputs(...outputs: Output[]): void {
    this.#outputs.push(...outputs);
  }

  *#close(chunk: LastChunk, traced: boolean): Steps {
    const { filter, imported, skipsAnalysis } = this.#config;
    const { root, traceId, tree, arrival } = chunk;
    const trace = { root, traceId, tree };
    if (filter?.(trace) === false) return;
    if (filter) this.#passed.add(root.jid);
    if (!traced || imported) tree.untraced = true;
    yield;
    const { findings, rows } = isRun(tree) && !skipsAnalysis ? yield* this.#analyse(trace) : {};
    const closed = { trace, arrival, traced, imported, findings, rows };
    for (const output of this.#outputs) {
      yield;
      this.#tell(output, root, () => output.traceClosed?.(closed));
    }
    yield;
    if (traced) yield* this.#export(chunk, findings);
    else yield* this.#exported(chunk, [], findings);
  }

  /** Compares a finished run with the earlier ones, and only then makes it one of them. */
  *#analyse(trace: Trace): Steps<{ findings?: Findings; rows?: NodeRow[] }> {
    try {
      const rows = yield* nodeRowsInSteps(markRollbackSteps(addExpectations(trace, this.baselines), this.isRollback));
      const findings = yield* findingsInSteps(trace, this.baselines, rows);
      this.baselines.learn(trace);
      return { findings, rows };
    } catch (error) {
      this.#config.onError('history', error, trace.root.jid);
      return {};
    }
  }

  /** Gives the bytes of the trace's budget that the spans took. */
  *#export(chunk: TraceChunk, found?: Findings): Steps<number> {
    const suspect = found?.problem && this.#config.suspectOf?.(found.problem);
    const findings = suspect ? { ...found, suspect } : found;
    const built = yield* this.#writeSpans(chunk.root, (budget, sharedBytes, guard) => {
      const settings = { budget, stateSpans: this.#config.tracker.stateSpans };
      if (sharedBytes === undefined) return chunkSpans(chunk, settings, guard, findings);
      // More runs may follow in a caller's trace, so the end of this one leaves room too.
      const bytesSent = Math.max(sharedBytes, chunk.bytesSent);
      return chunkSpans({ ...chunk, bytesSent, last: false }, settings, guard, findings);
    });
    yield* this.#exported(chunk, built?.spans ?? [], findings);
    return built?.bytes ?? 0;
  }

  *#exported(chunk: TraceChunk, spans: readonly Span[], findings: Findings | undefined): Steps {
    for (const output of this.#outputs) {
      try {
        if (output.chunkExported && isFor(output, chunk.root))
          yield* output.chunkExported(chunk, spans, findings) ?? [];
      } catch (error) {
        this.#config.onError(output.stage, error, chunk.root.jid);
      }
    }
  }

  #exportLate(late: LateReturn): void {
    if (this.#config.filter && late.closed && !this.#passed.has(late.root.jid)) return;
    const built = late.needsSpan
      ? atOnce(this.#writeSpans(late.root, (budget, shared = 0, guard) => lateSpans(late, budget - shared, guard)))
      : undefined;
    this.#notify({ jid: late.jid, peer: late.root.peer }, (output) => output.returnedLate?.(late, built?.spans ?? []));
  }

  /** If the run is in a caller's trace, `build` is told how many bytes all runs have sent to that. */
  *#writeSpans(
    { jid, traceParent, peer }: Root,
    build: (budget: number, sharedBytes: number | undefined, guard: Guard) => Steps<BuiltSpans>,
  ): Steps<BuiltSpans | undefined> {
    const { spans: output } = this.#config;
    if (!output || peer !== undefined) return undefined;
    const onError = (error: unknown): void => this.#config.onError('spans', error, jid);
    const guard = guardOf(onError);
    const sharedBytes = traceParent && this.#sharedTraces.bytesOf(traceParent.traceId);
    let built: BuiltSpans;
    try {
      built = yield* build(output.budgetBytes, sharedBytes, guard);
    } catch (error) {
      return void onError(error);
    }
    if (traceParent) this.#sharedTraces.add(traceParent.traceId, built.bytes);
    for (let from = 0; from < built.spans.length; from += SPANS_PER_STEP) {
      yield;
      guard(() => output.write(built.spans.slice(from, from + SPANS_PER_STEP), onError));
    }
    yield;
    return built;
  }

  #emitStateRun(jid: string, build: () => StateRun): void {
    if (!this.#outputs.some((output) => output.stateRunEnded !== undefined)) return;
    const stateRun = this.#guard('history', jid, build);
    if (!stateRun) return;
    this.#markIfImported(stateRun);
    this.#notify({ jid, peer: stateRun.peer }, (output) => output.stateRunEnded?.(stateRun));
  }

  #markIfImported(returned: Pick<StateRun, 'job' | 'imported'>): void {
    if (!this.#config.imported) return;
    returned.imported = true;
    returned.job.traceId = '';
  }

  #notify(about: About, call: (output: Output) => void): void {
    for (const output of this.#outputs) this.#tell(output, about, call);
  }

  #tell(output: Output, about: About, call: (output: Output) => void): void {
    if (!isFor(output, about)) return;
    try {
      call(output);
    } catch (error) {
      this.#config.onError(output.stage, error, about.jid);
    }
  }

  #guard<T>(stage: ErrorStage, jid: string, act: () => T): T | undefined {
    return guardOf((error) => this.#config.onError(stage, error, jid))(act);
  }
}
