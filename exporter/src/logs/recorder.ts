/**
 * Decides when each log record is made. A job's run may only be known at the final return, and the trace budget decides
 * on a state's span only when its job is exported. So a return or an event is held until its spans are built.
 */
import { LRUCache } from 'lru-cache';
import type { Findings } from '../contract/findings.ts';
import type { Steps } from '../lockstep.ts';
import { isTraced } from '../runs/completion/tracing-policy.ts';
import type { LateReturn, TraceChunk } from '../runs/listener.ts';
import type { CorrelationState } from '../runs/state/correlation-state.ts';
import type { JobGraph } from '../runs/state/graph.ts';
import type { CustomEvent, Fields } from '../salt/facts.ts';
import { plainVerdict } from '../salt/verdict.ts';
import { ATTR } from '../traces/attributes.ts';
import { type Guard, guardOf } from '../traces/guard.ts';
import type { Span } from '../traces/span.ts';
import { jobSpanId } from '../trees/ids.ts';
import type { StateRun } from '../trees/state-run.ts';
import { userOf } from '../trees/tree.ts';
import { eventFired, inheritedFrom, runStarted } from './describe.ts';
import * as held from './held.ts';
import type { LogRecord } from './record.ts';
import { type HeldForTrace, TraceRecords } from './trace-records.ts';

/** Past so many that wait for their spans, further ones get their records at once. */
const MAX_HELD = { states: 100_000, events: 20_000 };
/** A scheduled job or a `salt-call` shows itself only with its return, and then claims the events that it fired. */
const EVENT_WAIT_MILLIS = 60_000;
const RECENT_EVENTS = 10_000;
/** About one request's worth. */
const RECORDS_PER_WRITE = 500;

/** What a recorder is made from. */
export interface RecorderConfig {
  state: CorrelationState;
  /** Takes records of one trace, or of none. */
  write(records: LogRecord[]): void;
  /** A bug threw while one record was being built. The others are not affected. */
  onError(error: unknown): void;
  sendsSpans: boolean;
  /** Without it, what is held is only in memory. */
  store?: held.HeldStore;
  maxHeld?: typeof MAX_HELD;
  /** Asks for calls of `writePostponed`. Without it, no record is postponed. */
  onPostponed?(): void;
}

/** The keys of the custom events that open jobs have, and that will therefore come with a chunk. */
function eventsOfOpenJobs({ jobs, orchestrationJids }: JobGraph): Set<string> {
  const lists = [...orchestrationJids.values()].map(({ events }) => events);
  for (const { events, nodes } of jobs.values()) {
    lists.push(events.list);
    for (const part of nodes.parts.values()) if (part.events) lists.push(part.events);
  }
  return new Set(lists.flat().map(held.eventKey));
}

/** The pipeline's output for logs. */
export class LogRecorder {
  readonly stage = 'logs';
  readonly #config: RecorderConfig;
  readonly #guard: Guard;
  readonly #returns: held.HeldMap<held.WaitingReturn>;
  readonly #events: held.HeldMap<held.HeldEvent>;
  readonly #starts: held.HeldMap<held.HeldStart>;
  readonly #recentEvents = new LRUCache<string, true>({ max: RECENT_EVENTS });
  /** A late return whose states follow in the next call. */
  #late: { late: LateReturn; spans: readonly Span[] } | undefined;

  /** Each makes the records of one return's states. The return stays in the store until then, so a crash loses none. */
  readonly #postponed = new Set<() => LogRecord[]>();

  readonly #held: Omit<HeldForTrace, 'takeReturn'> = {
    takeEvent: (event) => this.#events.take(held.eventKey(event)) !== undefined,
    takeStart: (jid) => this.#starts.take(jid) !== undefined,
  };

  constructor(config: RecorderConfig) {
    this.#config = config;
    this.#guard = guardOf((error) => config.onError(error));
    this.#returns = new held.HeldMap(({ jid, node }) => held.returnKey(jid, node), config.store);
    this.#events = new held.HeldMap(({ event }) => held.eventKey(event), config.store);
    this.#starts = new held.HeldMap(({ jid }) => jid, config.store);
  }

  /** Takes over what the last exporter held under this id. */
  restore(saved: held.Held, id: number): void {
    if (saved.kind === 'return') this.#returns.add(saved, id);
    else if (saved.kind === 'event') this.#events.add(saved, id);
    else this.#starts.add(saved, id);
  }

  stateRunEnded(stateRun: StateRun): void {
    const { state, sendsSpans, store, maxHeld = MAX_HELD } = this.#config;
    const { job: place, node, time, dry, copy, repeat } = stateRun;
    const { jid } = place;
    const late = this.#late?.late.jid === jid && this.#late.late.node === node ? this.#late : undefined;
    this.#late = undefined;
    const job = state.graph.job(jid);
    const states = repeat ? [] : held.statesToRecord(stateRun);
    // In a job that a final return rebuilt, only a return that is held counts as new.
    const isHeldAnyway = copy || job?.seen.rebuilt === true;
    if (!late && states.length === 0 && !repeat && !isHeldAnyway) return;
    const root = late?.late.root ?? state.graph.rootOf(job!);
    const returned: held.HeldReturn = { kind: 'return', jid, node, root, time, dry, states, repeat };
    if (late) return this.#writeLate(late.late, late.spans, returned, place.user);
    if (this.#returns.records + states.length <= maxHeld.states) {
      const isKept = job!.nodes.parts.get(node)?.columns === stateRun.results;
      const kept = isKept ? new held.StatesInColumns(stateRun, states.length) : states;
      return this.#returns.add(
        { kind: 'return', jid, node, root, time, dry, states: kept, repeat },
        store?.add(returned),
      );
    }
    const hasSpan = sendsSpans && (job!.links.parent !== undefined || isTraced(job!, state.settings.traceJobs));
    this.#writeStates(returned, hasSpan ? jobSpanId(jid) : undefined, place);
    if (isHeldAnyway) this.#returns.add({ ...returned, states: [] });
  }

  returnedLate(late: LateReturn, spans: readonly Span[]): void {
    // A job that has not been exported yet will bring it along.
    if (!late.needsSpan && !late.closed) return;
    if (late.result.counts) this.#late = { late, spans };
    else if (late.call.runsStates) this.#writeLate(late, spans, undefined, undefined);
  }

  eventFired(event: CustomEvent, master: string): void {
    const { state, maxHeld = MAX_HELD } = this.#config;
    const key = held.eventKey(event);
    if (this.#events.has(key) || this.#recentEvents.has(key)) return;
    this.#recentEvents.set(key, true);
    const fired = { kind: 'event', event, master, arrivedMillis: state.nowMillis } as const;
    if (this.#events.records < maxHeld.events) this.#events.add(fired);
    else this.#writeEvents([fired]);
  }

  *chunkExported(chunk: TraceChunk, spans: readonly Span[], findings: Findings | undefined): Steps {
    const user = chunk.last ? userOf(chunk.tree) : this.#config.state.graph.job(chunk.root.jid)?.call.user;
    const trace = new TraceRecords(chunk.root, user, spans, this.#guard, chunk.late);
    const releases = new Map<held.WaitingReturn, () => void>();
    const takeReturn: HeldForTrace['takeReturn'] = (jid, node) => {
      const taken = this.#returns.detach(held.returnKey(jid, node));
      if (taken) releases.set(taken.held, taken.release);
      return taken?.held;
    };
    try {
      trace.addChunk(chunk, findings, { ...this.#held, takeReturn });
      for (; !trace.isEmpty; yield) this.#write(trace.take(this.#config.onPostponed ? RECORDS_PER_WRITE : Infinity));
    } finally {
      for (const [returned, release] of releases) {
        const addStates = trace.postponed.get(returned);
        if (addStates) this.#postponed.add(() => (release(), addStates(), trace.take()));
        else release();
      }
      releases.clear();
      trace.postponed.clear();
    }
    if (this.#postponed.size === 0) return;
    if (this.#config.onPostponed) this.#config.onPostponed();
    else this.writePostponed(() => false);
  }

  /** Writes the records that large chunks have left for later. It gives false if `isTimeUp` made it leave some. */
  writePostponed(isTimeUp: () => boolean): boolean {
    const records: LogRecord[] = [];
    for (const make of this.#postponed) {
      this.#postponed.delete(make);
      const made = this.#guard(make) ?? [];
      if (records.length >= RECORDS_PER_WRITE || records[0]?.traceId !== made[0]?.traceId)
        this.#write(records.splice(0));
      for (const record of made) records.push(record);
      if (isTimeUp()) break;
    }
    this.#write(records);
    return this.#postponed.size === 0;
  }

  /**
   * Records the starts that are now certain, and what no open job will bring. It is to be called every second or so, but
   * not while a trace is closing.
   */
  sweep(nowMillis: number): void {
    const { graph, settings } = this.#config.state;
    this.#writeStarts();
    for (const { jid } of this.#starts.values()) if (!graph.jobs.has(jid)) this.#starts.take(jid);
    for (const { jid, node } of this.#returns.values()) {
      if (!graph.jobs.has(jid)) this.#writeStates(this.#returns.take(held.returnKey(jid, node))!, undefined, {});
    }
    // A state's `fire_event` is surely part of a state run, however long that takes.
    const waitFor = ({ state }: CustomEvent): number => (state ? settings.jobTimeoutMillis : EVENT_WAIT_MILLIS);
    const due = this.#events.values().filter(({ event, arrivedMillis }) => nowMillis - arrivedMillis >= waitFor(event));
    if (due.length === 0) return;
    const linked = eventsOfOpenJobs(graph);
    this.#writeEvents(due.filter(({ event }) => !linked.has(held.eventKey(event)) && this.#held.takeEvent(event)));
  }

  /** An orchestration's trace is certain with its first step. Until then, the extension may name a caller's. */
  #writeStarts(): void {
    const { graph, exports } = this.#config.state;
    for (const run of exports.unsent) {
      const { jid, call, seen } = run;
      if (!call.isOrchestration || call.nested || !seen.published || run.links.parent || this.#starts.has(jid))
        continue;
      if (seen.peer !== undefined) continue;
      if (!run.plan.announced && !graph.orchestrationJidOf(run)?.dispatches.length) continue;
      this.#starts.add({ kind: 'start', jid });
      const spanId = this.#config.sendsSpans ? jobSpanId(jid) : undefined;
      const place = { spanId, dry: call.dry, inherited: inheritedFrom(call.user, call.metadata) };
      this.#guard(() => this.#write([runStarted(graph.rootOf(run), call, run.start, place)]));
    }
  }

  #writeLate(late: LateReturn, spans: readonly Span[], returned?: held.HeldReturn, user = late.call.user): void {
    const { root, jid, node, call, start, metadata } = late;
    const account = { ...late.result, jid, node, metadata, start, late: true };
    const trace = new TraceRecords(root, user, spans, this.#guard);
    trace.addNode({ account, call, above: undefined }, returned);
    this.#write(trace.take());
  }

  /** Records a return's states without waiting for their spans. */
  #writeStates(
    returned: held.WaitingReturn,
    spanId: string | undefined,
    job: { user?: string; metadata?: Fields },
  ): void {
    const { root, jid, node, time } = returned;
    const account = { jid, node, metadata: job.metadata, start: 0, end: time, verdict: plainVerdict('done') };
    const trace = new TraceRecords(root, job.user, [], this.#guard);
    trace.addStates(returned, { ...account, late: false }, spanId);
    this.#write(trace.take());
  }

  #writeEvents(events: held.HeldEvent[]): void {
    const place = { spanId: undefined, dry: false };
    this.#write(
      events.flatMap(
        ({ event, master }) =>
          this.#guard(() => eventFired(event, undefined, { ...place, inherited: { [ATTR.master]: master } })) ?? [],
      ),
    );
  }

  #write(records: LogRecord[]): void {
    if (records.length > 0) this.#config.write(records);
  }
}
