import { atOnce } from '../../exporter/src/lockstep.ts';
import { Pipeline } from '../../exporter/src/pipeline/pipeline.ts';
import { DEFAULT_TRACKER_SETTINGS, type TrackerSettings } from '../../exporter/src/runs/settings.ts';
import type { Tracker } from '../../exporter/src/runs/tracker.ts';
import { formatBody, parseBody } from '../../exporter/src/salt/event.ts';
import { Policy } from '../../exporter/src/salt/policy.ts';
import { BadEvent } from '../../exporter/src/salt/values.ts';
import { SETTINGS } from '../../exporter/src/settings/table.ts';
import { toOtlpJson } from '../../exporter/src/otlp/json-spans.ts';
import type { Span as OwnSpan } from '../../exporter/src/traces/span.ts';
import { StateSpan } from '../../exporter/src/traces/state-span.ts';
import type { Trace } from '../../exporter/src/trees/tree.ts';
import type { BusEvent } from '../lab/bus.ts';
import type { Span } from '../lab/jaeger.ts';
import { parseOtlpJson } from '../lab/otlp-json.ts';

const DEFAULT_BUDGET_BYTES = SETTINGS.traceBudget.read(SETTINGS.traceBudget.defaults);
const TICK_MILLIS = 250;
/** Longer than every timeout. */
const A_DAY_MILLIS = 86_400_000;

/** `toEqual` would not see what a state's span is made of. */
const asStored = (span: OwnSpan): OwnSpan => (span instanceof StateSpan ? span.toJSON() : span);

/** The exporter's pipeline, in this process and with the stamps as its clock. */
export class Player {
  readonly pipeline: Pipeline;
  readonly tracker: Tracker;
  /** Each top-level job or run as it closed. */
  readonly closed: Trace[] = [];
  readonly refused: string[] = [];
  readonly sent: OwnSpan[] = [];
  now = 0;
  onError = (_jid, error, _stage): void => {
    throw error;
  };
  #ticked = 0;

  constructor(settings: Partial<TrackerSettings> = {}, { policy = new Policy(), budget = DEFAULT_BUDGET_BYTES } = {}) {
    this.pipeline = new Pipeline({
      policy,
      tracker: { ...DEFAULT_TRACKER_SETTINGS, traceJobs: 'all', ...settings },
      spans: { budgetBytes: budget, write: (spans) => spans.forEach((span) => this.sent.push(asStored(span))) },
      onRefused: (limit) => this.refused.push(limit),
      onError: (stage, error, jid) => this.onError(jid, error, stage),
    });
    this.pipeline.addOutputs({ stage: 'history', traceClosed: ({ trace }) => this.closed.push(trace) });
    this.tracker = this.pipeline.tracker;
  }

  /** What has been sent, as a collector reads it. */
  get spans(): Span[] {
    return this.sent.length > 0 ? parseOtlpJson(Buffer.from(toOtlpJson(this.sent)).toString()) : [];
  }

  factOf(event: BusEvent) {
    return this.pipeline.reader.read(parseBody(formatBody(event)), this.now * 1000);
  }

  play(events: BusEvent[], master = 'salt'): this {
    for (const event of events) {
      try {
        const fact = this.factOf(event);
        if (!fact) continue;
        this.now = Math.max(this.now, fact.at / 1000);
        if (this.now - this.#ticked >= TICK_MILLIS) this.wait(0);
        this.tracker.accept(fact, { master, stored: false }, this.now);
      } catch (error) {
        if (!(error instanceof BadEvent)) throw error;
        this.refused.push(error.kind);
      }
    }
    return this;
  }

  /** Lets time pass on a quiet bus. */
  wait(millis: number): this {
    this.tracker.closer.tick((this.#ticked = this.now += millis));
    return this;
  }

  /** Lets every timeout pass, also those that only begin when another ends. */
  waitOut(): this {
    return this.wait(A_DAY_MILLIS).wait(A_DAY_MILLIS).wait(A_DAY_MILLIS);
  }

  /** The trees of the open runs. */
  openTraces(): Trace[] {
    return this.tracker.openRuns().flatMap((run) => atOnce(this.tracker.openTrace(run)) ?? []);
  }
}
