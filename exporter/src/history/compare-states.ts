/** Compares the states of two runs, node by node. */
import { isBad } from '../salt/verdict.ts';
import { certainlyLacked, differenceOf, type Found, StepDifferences } from './differences.ts';
import { type KeptResult, resultsReader } from './node-states.ts';
import { LONE_JOB, type Outline, type OutlineStep } from './outline.ts';
import { checkDeadline } from './queries.ts';
import type { Sql } from './sql.ts';

/** A node's states in one or more steps. */
interface NodeStates {
  /** By their ids, in the order that they ran. */
  states: Map<number, { result: KeptResult; step: OutlineStep }>;
  dry: boolean;
  partial: boolean;
}

/** The steps whose states are compared with each other. A job on its own is compared with a whole orchestration. */
function pairsOf(a: Outline, b: Outline): [OutlineStep[], OutlineStep[]][] {
  if (a.steps.has(LONE_JOB) || b.steps.has(LONE_JOB)) return [[[...a.steps.values()], [...b.steps.values()]]];
  return [...b.steps].flatMap(([key, step]) => (a.steps.has(key) ? [[[a.steps.get(key)!], [step]]] : []));
}

/** The states of `run` that `other` certainly lacks. */
function onlyIn(run: NodeStates, other: NodeStates): number[] {
  const lastFailed = [...other.states.values()].at(-1)?.result.verdict.outcome === 'failed';
  return other.partial ? [] : certainlyLacked([...run.states.keys()], other.states, lastFailed);
}

/** The differences between states. */
export class StateComparison {
  /** The nodes that returned states which history does not have. */
  readonly incomplete = new Set<string>();
  readonly #read: ReturnType<typeof resultsReader>;
  readonly #byStep = new Map<OutlineStep, StepDifferences>();

  constructor(sql: Sql) {
    this.#read = resultsReader(sql);
  }

  compare(a: Outline, b: Outline, isCompared: (node: string) => boolean, deadline: number): Found[] {
    for (const [stepsA, stepsB] of pairsOf(a, b)) {
      for (const node of new Set(stepsB.flatMap(({ jobs }) => [...jobs.keys()].filter(isCompared)))) {
        checkDeadline(deadline, '"node"');
        const [before, after] = [this.#statesOf(node, stepsA), this.#statesOf(node, stepsB)];
        if (before && after) this.#compareStates(node, before, after);
        else this.#compareJobs(node, a, b);
      }
    }
    return [...this.#byStep.values()].flatMap(({ all }) => all);
  }

  #compareStates(node: string, a: NodeStates, b: NodeStates): void {
    const dry = { a: a.dry, b: b.dry };
    const added = new Set(onlyIn(b, a));
    for (const [state, { result, step }] of b.states) {
      const before = a.states.get(state)?.result;
      let difference = before && differenceOf(before, result, dry);
      if (added.has(state)) difference = 'added';
      // A may have left this state out, but it would have shown a failure.
      else if (!before && isBad(result.verdict.result)) difference = 'newly_failing';
      if (difference) this.#in(step).add(difference, state, node, before, result);
    }
    for (const state of onlyIn(a, b)) {
      const { result, step } = a.states.get(state)!;
      this.#in(step).add('removed', state, node, result);
    }
  }

  /** A job on its own has no step to show that a node failed to render its states, or never answered. */
  #compareJobs(node: string, a: Outline, b: Outline): void {
    const [before, after] = [a, b].map(({ steps }) => steps.get(LONE_JOB)?.nodes.get(node));
    const difference = before && after && differenceOf(before, after, { a: a.dry, b: b.dry });
    if (difference) this.#in(b.steps.get(LONE_JOB)!).add(difference, undefined, node, before, after);
  }

  #in(step: OutlineStep): StepDifferences {
    if (!this.#byStep.has(step)) this.#byStep.set(step, new StepDifferences(step));
    return this.#byStep.get(step)!;
  }

  #statesOf(node: string, steps: OutlineStep[]): NodeStates | undefined {
    let all: NodeStates | undefined;
    for (const step of steps) {
      const job = step.jobs.get(node);
      const run = job && this.#read(job.jid, node);
      if (run ? run.partial : job?.hadStates) this.incomplete.add(node);
      if (!run) continue;
      const { states } = (all ??= { states: new Map(), dry: run.dry, partial: false });
      all.partial ||= run.partial;
      run.states.forEach((state, position) => states.set(state, { result: run.results[position]!, step }));
    }
    return all;
  }
}
