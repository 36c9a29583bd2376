/** Decides how a step or state differs between two runs, and groups the nodes on which it does so in the same way. */
import { toSeconds } from '../../salt/clock.ts';
import { isBad } from '../../salt/verdict.ts';
import { isSlower } from '../../trees/slower.ts';
import type { Ending, OutlineStep } from './outline.ts';
import { type DifferenceKind, DIFFERENCES } from '../../contract/queries.ts';
import type { DifferenceRow } from '../../contract/history.ts';

/** A difference on some nodes. A side is absent where that run lacks the step or state. */
export interface FoundDifference {
  difference: DifferenceKind;
  step: OutlineStep;
  /** With its row on the first of the nodes, since a name can differ by node. Absent for a whole step. */
  state?: { identity: number; row: number };
  nodes: string[];
  a?: Ending;
  b?: Ending;
}

/** Whether each of the two was a dry run. */
export interface Dry {
  a: boolean;
  b: boolean;
}

const lost = ({ a, b }: Pick<FoundDifference, 'a' | 'b'>): number => (b?.duration ?? 0) - (a?.duration ?? 0);

/**
 * What was skipped says nothing, so it is neither fixed nor slower. A failure that only B has is always reported.
 * A dry run cannot show that a real failure is fixed, and its times are not those of a real run.
 */
export function differenceOf(a: Ending, b: Ending, dry: Dry): DifferenceKind | undefined {
  const [before, after] = [a.verdict?.result, b.verdict?.result];
  if (!before || !after || after === 'skip') return undefined;
  if (isBad(after) && !isBad(before)) return 'newly_failing';
  if (isBad(before) && !isBad(after)) return dry.b && !dry.a ? undefined : 'fixed';
  if (before === 'skip' || dry.a !== dry.b || a.duration === undefined || b.duration === undefined) return undefined;
  return isSlower(b.duration, a.duration) ? 'slower' : undefined;
}

/**
 * Of one run's steps or states, in order, those that another run lacks.
 * With `failhard` a run ends at its failure, so if its last one failed, only those that it got past count.
 */
export function certainlyLacked<Key>(keys: Key[], other: { has(key: Key): boolean }, lastFailed: boolean): Key[] {
  const reached = lastFailed ? keys.findLastIndex((key) => other.has(key)) : keys.length;
  return keys.filter((key, position) => position < reached && !other.has(key));
}

/** The differences within one step. */
export class StepDifferences {
  readonly step: OutlineStep;
  readonly #found = new Map<string, FoundDifference>();

  constructor(step: OutlineStep) {
    this.step = step;
  }

  get all(): FoundDifference[] {
    return [...this.#found.values()];
  }

  /** A group keeps the endings of the node that lost the most time. */
  add(difference: DifferenceKind, state: FoundDifference['state'], node: string, a?: Ending, b?: Ending): void {
    const key = `${difference} ${state?.identity}`;
    const group = this.#found.get(key) ?? { difference, step: this.step, state, nodes: [], a, b };
    this.#found.set(key, group);
    group.nodes.push(node);
    if (lost({ a, b }) > lost(group)) Object.assign(group, { a, b });
  }
}

/** The order of differences: by kind, then step, with a step before its states. */
export type DifferenceKey = [kind: number, step: string, sls: string, state: string, rest: string];

export function describe(
  { difference, step, state: saved, nodes, a, b }: FoundDifference,
  about: Pick<DifferenceRow, 'sls' | 'state' | 'function' | 'name'>,
): { key: DifferenceKey; row: DifferenceRow } {
  const failed = (difference === 'fixed' ? a : b)?.verdict;
  const [secondsA, secondsB] = [a, b].map((side) => (side?.duration === undefined ? null : toSeconds(side.duration)));
  const { sls, state, function: fun, name } = about;
  const stepKey = [...step.path, '', step.about.function, step.about.name].join('\0');
  return {
    key: [
      DIFFERENCES.indexOf(difference),
      stepKey,
      state === null ? '' : (sls ?? ''),
      state ?? '',
      String(saved?.identity ?? ''),
    ],
    row: {
      difference,
      step: step.path.at(-1) ?? null,
      within: step.path.slice(0, -1),
      sls,
      state,
      function: fun,
      name,
      nodes: nodes.toSorted(),
      secondsA: secondsA ?? null,
      secondsB: secondsB ?? null,
      reason: (isBad(failed?.result) ? failed?.reason : undefined) ?? null,
    },
  };
}
