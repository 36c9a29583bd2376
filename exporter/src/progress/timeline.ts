/** A run over time: its steps, and a bar for each step on each node. */
import { atOnce, type Steps } from '../lockstep.ts';
import type { Micros } from '../salt/clock.ts';
import type { CustomEvent } from '../salt/facts.ts';
import type { StepTree, Trace, WorkTree } from '../trees/tree.ts';
import { stepAttempts, lastWork } from './attempts.ts';
import { criticalStepsIn } from './critical-steps.ts';
import { nestsRun } from './never-ran.ts';
import { eventName, toMillis } from './node-rows.ts';
import { type NodeStep, type PlacedStep, stepStatus } from './node-steps.ts';
import { regroup } from './node-timelines.ts';
import { type Offset, type PartBar, partBars } from './timeline-bars.ts';
import { expectSteps, type TimelineFindings, locateFindings } from './timeline-findings.ts';
import type { RunTimeline, TimelineBar, TimelineMark, TimelineNode, TimelineStep } from '../contract/timeline.ts';
import type { RunSummary } from '../contract/runs.ts';

/** The span ids of the steps on the critical path, at any depth. */
const criticalSpans = (work: readonly WorkTree[], latest: Micros): string[] =>
  criticalStepsIn(work, latest).flatMap((step) => [step.spanId, ...criticalSpans(lastWork(step), latest)]);

const hasBegun = (step: StepTree): boolean =>
  !step.waiting && (step.verdict?.result !== 'skip' || step.children.length > 0);

const byStart = (a: TimelineBar, b: TimelineBar): number =>
  (a.start ?? Number.MAX_SAFE_INTEGER) - (b.start ?? Number.MAX_SAFE_INTEGER) || a.step - b.step;

class Layout {
  readonly steps: TimelineStep[] = [];
  /** By the position of their step. */
  readonly parts: PartBar[][] = [];
  readonly usualMillis = new Map<TimelineStep, number>();
  readonly nodes = new Map<string, TimelineNode>();
  readonly events: TimelineMark[] = [];
  readonly #offset: Offset;
  readonly #critical: Set<string>;

  constructor(tree: WorkTree, offset: Offset) {
    this.#offset = offset;
    this.#critical = new Set([tree.spanId, ...criticalSpans([tree], tree.end)]);
  }

  /** Adds a run, or what an earlier attempt of the step at `top` ran. */
  *add(tree: WorkTree, top?: number, attempt?: number): Steps {
    const { nodes, steps, events } = regroup(tree);
    yield;
    const positions = new Map<PlacedStep['holder'] | undefined, number | undefined>([[undefined, top]]);
    const attempts = new Map<PlacedStep['holder'] | undefined, number | undefined>([[undefined, attempt]]);
    for (const placed of steps) {
      const { holder, outer } = placed;
      if (holder === tree && top !== undefined && holder.nodes.length === 0) continue;
      const index = this.#addStep(placed, positions.get(outer), attempts.get(outer));
      const earlier = holder.kind === 'step' ? holder.children.slice(0, -lastWork(holder).length) : [];
      yield;
      for (const [number, work] of earlier.entries()) yield* this.add(work, index, number + 1);
      positions.set(holder, index);
      attempts.set(holder, earlier.length > 0 ? earlier.length + 1 : attempts.get(outer));
    }
    for (const [name, timeline] of nodes) {
      const node = this.#node(name);
      for (const each of timeline.steps) {
        const bar =
          each.part && !each.job?.probe ? undefined : this.#otherBar(each, positions.get(each.step ?? each.job)!);
        if (bar) node.bars.push(bar);
      }
      this.#addEvents(node, timeline.events);
    }
    this.events.push(...events.map(this.#mark));
  }

  #addStep({ holder, isRollback, neverRan }: PlacedStep, parent: number | undefined, outerAttempt?: number): number {
    const isStep = holder.kind === 'step';
    const status = neverRan ? 'skip' : isStep ? stepStatus(holder) : (holder.verdict?.result ?? 'running');
    const step: TimelineStep = { id: isStep ? holder.id : holder.name, status, nodes: 0 };
    const outer = this.steps[parent ?? -1];
    if (outer) step.parent = parent;
    if (!isStep || hasBegun(holder)) {
      step.start = this.#offset(holder.start);
      if (holder.verdict) step.end = Math.max(step.start, this.#offset(holder.end));
      if (this.#critical.has(holder.spanId)) step.critical = true;
    }
    if (isStep && stepAttempts(holder) > 1) step.attempts = stepAttempts(holder);
    if (isStep && holder.usual !== undefined && !(holder.waiting && holder.conditional))
      this.usualMillis.set(step, toMillis(holder.usual));
    const isOnMaster = isStep
      ? !/^salt\.(?:state|function)$/.test(holder.function) && !nestsRun(holder)
      : holder.call.client !== 'minion';
    if (isOnMaster) step.onMaster = true;
    delete outer?.onMaster;
    if (isRollback || outer?.rollback) step.rollback = true;

    const index = this.steps.push(step) - 1;
    this.parts[index] = partBars(holder, { step, index, outerAttempt }, this.#offset);
    for (const { part, bar } of this.parts[index]) {
      const node = this.#node(part.node);
      node.bars.push(bar);
      if (part.events) this.#addEvents(node, part.events);
    }
    return index;
  }

  /** The bar of a step that has sent the node no job: it is still to come, passed the node over, or ran elsewhere. */
  #otherBar({ status, part, elsewhere }: NodeStep, index: number): TimelineBar | undefined {
    if (part) return { step: index, status, start: this.#offset(part.start), end: this.#offset(part.end!) };
    if (!elsewhere || status === 'waiting') return { step: index, status };
    const { start, end, critical } = this.steps[index]!;
    return start === undefined ? undefined : { step: index, status, start, end, elsewhere, critical };
  }

  #node(name: string): TimelineNode {
    let node = this.nodes.get(name);
    if (!node) this.nodes.set(name, (node = { node: name, bars: [] }));
    return node;
  }

  #addEvents(node: TimelineNode, events: readonly CustomEvent[]): void {
    if (events.length > 0)
      node.events = [...(node.events ?? []), ...events.map(this.#mark)].sort((a, b) => a.at - b.at);
  }

  readonly #mark = (event: CustomEvent): TimelineMark => ({ name: eventName(event), at: this.#offset(event.at) });
}

/** The timeline of a run, open or finished. `findings` are that run's. */
export const runTimeline = (...run: Parameters<typeof timelineInSteps>): RunTimeline => atOnce(timelineInSteps(...run));

export function* timelineInSteps(
  { trace, summary }: { trace: Trace; summary: RunSummary },
  findings: TimelineFindings,
): Steps<RunTimeline> {
  const { jid, status, startTime, endTime, expectedEndTime } = summary;
  const offset: Offset = (at) => Math.max(0, toMillis(at) - startTime);
  const layout = new Layout(trace.tree, offset);
  yield* layout.add(trace.tree);
  yield;
  const { steps, parts } = layout;
  const events = layout.events.sort((a, b) => a.at - b.at);
  const nodes = [...layout.nodes.values()].sort((a, b) => (a.node < b.node ? -1 : 1));
  let latest = Math.max(offset(trace.tree.end), events.at(-1)?.at ?? 0);
  for (const node of nodes) {
    for (const { start, end } of node.bars.sort(byStart)) latest = Math.max(latest, end ?? start ?? 0);
    latest = Math.max(latest, node.events?.at(-1)!.at ?? 0);
  }
  const end = endTime === null ? undefined : endTime - startTime;
  const expectedEnd = expectedEndTime === null ? undefined : Math.max(latest, expectedEndTime - startTime);
  if (expectedEnd !== undefined) expectSteps(steps, layout.usualMillis, latest, expectedEnd);
  const located = locateFindings(findings, { steps, parts, latest }, offset);
  return { jid, status, startTime, end, latest, expectedEnd, steps, events, ...located, nodes };
}
