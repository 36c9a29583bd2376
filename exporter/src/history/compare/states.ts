/** Compares the states of two runs, node by node. */
import { isBad } from '../../salt/verdict.ts';
import { certainlyLacked, differenceOf, type FoundDifference, StepDifferences } from './differences.ts';
import { type KeptResult, resultsReader, type StateRunResults } from '../node-states.ts';
import { LONE_JOB, type Outline, type OutlineStep } from './outline.ts';
import { checkDeadline } from '../../contract/queries.ts';
import type { Sql } from '../sql.ts';

/** A node's states in one or more steps. */
interface NodeStates {
  /** For each state's identity, its place in `rows`, `results` and `steps`. Nodes with the same list share one map. */
  states: Map<number, number>;
  rows: number[];
  results: KeptResult[];
  steps: OutlineStep[];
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
  if (other.partial || run.states === other.states) return [];
  const lastFailed = other.results.at(-1)?.verdict.outcome === 'failed';
  return certainlyLacked([...run.states.keys()], other.states, lastFailed);
}

/** The differences between states. */
export class StateComparison {
  /** The nodes that returned states which history does not have. */
  readonly incomplete = new Set<string>();
  readonly #places = new WeakMap<number[], Map<number, number>>();
  readonly #read: ReturnType<typeof resultsReader>;
  readonly #byStep = new Map<OutlineStep, StepDifferences>();

  constructor(sql: Sql) {
    this.#read = resultsReader(sql);
  }

  compare(a: Outline, b: Outline, isCompared: (node: string) => boolean, deadline: number): FoundDifference[] {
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
    b.states.forEach((place, state) => {
      const [result, step] = [b.results[place]!, b.steps[place]!];
      const named = { identity: state, row: b.rows[place]! };
      if (added.has(state)) this.#in(step).add('added', named, node, undefined, result);
      const before = a.results[a.states.get(state) ?? a.results.length];
      // If A only may have this state, it did not fail there, or A would show it.
      const isNewFailure = !added.has(state) && isBad(result.verdict.result);
      const difference = before ? differenceOf(before, result, dry) : isNewFailure && 'newly_failing';
      if (difference) this.#in(step).add(difference, named, node, before, result);
    });
    for (const state of onlyIn(a, b)) {
      const place = a.states.get(state)!;
      this.#in(a.steps[place]!).add('removed', { identity: state, row: a.rows[place]! }, node, a.results[place]);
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
    let all: (StateRunResults & { steps: OutlineStep[] }) | undefined;
    for (const step of steps) {
      const job = step.jobs.get(node);
      const run = job && this.#read(job.jid, node);
      if (run ? run.partial : job?.hadStates) this.incomplete.add(node);
      if (!run) continue;
      all = {
        ...run,
        partial: run.partial || all?.partial === true,
        states: all?.states.concat(run.states) ?? run.states,
        identities: all?.identities.concat(run.identities) ?? run.identities,
        results: (all?.results ?? []).concat(run.results),
        steps: (all?.steps ?? []).concat(run.states.map(() => step)),
      };
    }
    if (!all) return undefined;
    const list = all.identities;
    if (!this.#places.has(list)) this.#places.set(list, new Map(list.map((state, place) => [state, place])));
    return { ...all, rows: all.states, states: this.#places.get(list)! };
  }
}
