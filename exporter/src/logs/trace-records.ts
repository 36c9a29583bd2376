/** Makes the records of a part of a trace whose spans are known, so that each names a span that was really sent. */
import type { Findings } from '../contract/findings.ts';
import type { TraceChunk } from '../runs/listener.ts';
import type { CustomEvent } from '../salt/facts.ts';
import { acts } from '../salt/functions.ts';
import { ATTR } from '../traces/attributes.ts';
import { Describer, type NodeAccount } from '../traces/describe.ts';
import { findingAttributes } from '../traces/findings.ts';
import type { Guard } from '../traces/guard.ts';
import type { Attributes, Span } from '../traces/span.ts';
import { nodeSpanId, stateSpanId, traceIdOf } from '../trees/ids.ts';
import { stateByOrder } from '../trees/node-states.ts';
import { isRun, type JobTree, type Root, type WorkBranch, type WorkTree } from '../trees/tree.ts';
import * as describe from './describe.ts';
import { eventKey, type WaitingReturn } from './held.ts';
import type { LogRecord } from './record.ts';

/** What was held for a trace. Each method lets go of it, so that nothing gets a second record. */
export interface HeldForTrace {
  takeReturn(jid: string, node: string): WaitingReturn | undefined;
  /** Whether the event is yet to get its record. */
  takeEvent(event: CustomEvent): boolean;
  /** Whether the run's start has its record already. */
  takeStart(jid: string): boolean;
}

/** A node's part in a job, with what its records say of that job. */
export interface NodeInJob {
  account: NodeAccount;
  call: WorkBranch['call'];
  /** The nearest span above the node's that is in the trace. */
  above: string | undefined;
}

/** The records of so many states are made together with their chunk. That takes some tens of milliseconds. */
const STATES_AT_ONCE = 500;

/** Collects the records of one trace. */
export class TraceRecords {
  /** Each makes one record. All those of a large job together would take tens of megabytes. */
  readonly #due: (() => LogRecord)[] = [];
  /** The returns of a large chunk whose states have no records yet, each with what adds those. */
  readonly postponed = new Map<WaitingReturn, () => void>();
  #states = 0;
  readonly #root: Root;
  readonly #user: string | undefined;
  readonly #guard: Guard;
  readonly #late: boolean;
  readonly #describer: Describer;
  readonly #spans = new Map<string, Span>();
  readonly #spanIdsOfEvents = new Map<string, string>();

  /** `user` started the run, and `spans` are those that are sent together with these records. */
  constructor(root: Root, user: string | undefined, spans: readonly Span[], guard: Guard, late = false) {
    this.#guard = guard;
    this.#root = root;
    this.#user = user;
    this.#late = late;
    this.#describer = new Describer(root, late);
    for (const span of spans) {
      this.#spans.set(span.spanId, span);
      for (const { name: tag, at, attributes } of span.events ?? []) {
        this.#spanIdsOfEvents.set(eventKey({ at, tag, node: attributes[ATTR.node] as string }), span.spanId);
      }
    }
  }

  /** Makes the records that have been added, or the first so many of them. */
  take(count = Infinity): LogRecord[] {
    return this.#due.splice(0, count).flatMap((build) => this.#guard(build) ?? []);
  }

  get isEmpty(): boolean {
    return this.#due.length === 0;
  }

  /** Adds the records of a chunk's run, steps, nodes, states and events. */
  addChunk({ tree, last, late }: TraceChunk, findings: Findings | undefined, held: HeldForTrace): void {
    const root = this.#root;
    const place = this.#place(tree, undefined, root.dry);
    const endsRun = last === true && isRun(tree);
    if (endsRun && !held.takeStart(root.jid) && !late) {
      this.#add(() => describe.runStarted(root, tree.call, tree.start, place));
    }
    this.#visit(tree, undefined, held);
    if (!endsRun) return;
    this.#add(() => {
      const span = this.#spans.get(tree.spanId) ?? this.#describer.work(tree, undefined);
      if (findings && !place.spanId) Object.assign(span.attributes, findingAttributes(findings));
      return describe.runFinishedRecord(tree.name, { span, verdict: tree.verdict! }, place);
    });
  }

  /** Adds the records of a node's return, or of the lack of one. */
  addNode({ account, call, above }: NodeInJob, held: WaitingReturn | undefined): void {
    if (held?.repeat) return;
    const spanId = this.#nearest(nodeSpanId(account.jid, account.node, account.late), above);
    const isPostponed = held && held.states.length > 0 && this.#states >= STATES_AT_ONCE;
    if (isPostponed) this.postponed.set(held, () => this.addStates(held, account, spanId));
    else if (held) this.addStates(held, account, spanId);
    this.#add(() => {
      const inherited: Attributes = {
        ...describe.inheritedFrom(this.#user, undefined),
        [ATTR.function]: call.function,
      };
      if (call.sls !== undefined) inherited[ATTR.sls] = call.sls;
      const job = call.sls === undefined ? call.function : `${call.function} ${call.sls}`;
      return describe.nodeFinished(job, this.#nodeSpan(account), account, { spanId, dry: call.dry, inherited });
    });
  }

  /** Adds the records of a return's states. `above` is the nearest span above theirs that is in the trace. */
  addStates({ node, states, dry }: WaitingReturn, account: NodeAccount, above: string | undefined): void {
    this.#states += states.length;
    // A describer remembers each node whose states it has described.
    const describer = new Describer(this.#root, this.#late);
    const parent = describer.bareNode(account, '');
    const inherited = describe.inheritedFrom(this.#user, account.metadata);
    for (const state of states) {
      const { index: order, millis } = state;
      const spanId = stateSpanId(parent.spanId, order);
      // Without its node's part, only a state that changed something has its start.
      const start = state.start ?? parent.end;
      const placed = { order, start, end: start + Math.round((millis ?? 0) * 1000), timed: millis !== undefined };
      const place = { spanId: this.#nearest(spanId, above), dry, inherited };
      this.#add(() => {
        const span =
          this.#spans.get(spanId) ?? describer.state(stateByOrder(account, order) ?? { ...state, ...placed }, parent);
        return describe.stateFinished(node, span, state, place);
      });
    }
  }

  #visit(tree: WorkTree, above: string | undefined, held: HeldForTrace, isSlice = false): void {
    const place = this.#place(tree, above, tree.call.dry);
    if (tree.sent) place.spanId = this.#spans.size > 0 ? tree.spanId : undefined;
    this.#addEvents(tree.events, tree.jid, place, held);
    if (tree.kind === 'job') {
      this.#addNodes(tree, place, held);
      for (const child of tree.children) this.#visit(child, place.spanId, held, tree.batch);
      if (isSlice || tree.sent || tree.probe || tree.call.runsStates || !acts(tree.call.function)) return;
      this.#add(() => {
        const span = this.#spans.get(tree.spanId) ?? this.#describer.work(tree, undefined);
        return describe.jobFinished(tree, span, place);
      });
      return;
    }
    for (const step of tree.steps) {
      const ofStep = this.#place(step, place.spanId, place.dry);
      for (const child of step.children) this.#visit(child, ofStep.spanId, held);
      this.#addEvents(step.events, tree.jid, ofStep, held);
      if (tree.sent) continue;
      this.#add(() => {
        const span = this.#spans.get(step.spanId) ?? this.#describer.step(step, tree);
        return describe.stepFinished(tree.name, { span, verdict: step.verdict! }, ofStep);
      });
    }
  }

  #addNodes(job: JobTree, place: describe.Place, held: HeldForTrace): void {
    const { jid, call, metadata, sent } = job;
    for (const { node, start, end, verdict, counts, columns, states, events, late } of job.nodes) {
      const returned = held.takeReturn(jid, node);
      const add = (account: NodeAccount, own: WaitingReturn | undefined): void =>
        this.addNode({ account, call, above: place.spanId }, own);
      const first = { jid, node, metadata, start, end: end!, verdict: verdict!, counts, columns, states, late: false };
      if (sent) {
        // A run that had timed out has ended after all, and its final return holds a return that was missed.
        if (returned) add({ ...first, ...late, late: true }, returned);
        continue;
      }
      // The job had closed as part of another run, where this return got its records.
      if (job.rebuilt && counts && !returned) continue;
      const isSilent = verdict?.result === 'no_return' || verdict?.result === 'incomplete';
      if (call.runsStates || counts || isSilent) add(first, late ? undefined : returned);
      if (late && (call.runsStates || late.counts)) add({ ...first, ...late, late: true }, returned);
      if (events) this.#addEvents(events, jid, place, held);
    }
  }

  #addEvents(events: readonly CustomEvent[], jid: string, place: describe.Place, held: HeldForTrace): void {
    for (const event of events) {
      if (!held.takeEvent(event)) continue;
      const spanId = this.#spanIdsOfEvents.get(eventKey(event)) ?? place.spanId;
      const inherited = { ...place.inherited, ...describe.runAttributes(this.#root), [ATTR.jid]: jid };
      this.#add(() => describe.eventFired(event, traceIdOf(this.#root), { ...place, spanId, inherited }));
    }
  }

  #add(build: () => LogRecord): void {
    this.#due.push(build);
  }

  #place(branch: Pick<WorkBranch, 'spanId' | 'metadata'>, above: string | undefined, dry: boolean): describe.Place {
    const inherited = describe.inheritedFrom(this.#user, branch.metadata);
    return { spanId: this.#nearest(branch.spanId, above), dry, inherited };
  }

  #nodeSpan(account: NodeAccount): Span {
    const sent = this.#spans.get(nodeSpanId(account.jid, account.node, account.late));
    return sent ?? this.#describer.node(account, '', []);
  }

  #nearest(spanId: string, above: string | undefined): string | undefined {
    return this.#spans.has(spanId) ? spanId : above;
  }
}
