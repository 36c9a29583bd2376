/** Compares the steps of two runs. */
import { isBad, plainVerdict } from '../../salt/verdict.ts';
import { certainlyLacked, differenceOf, type Dry, type FoundDifference, StepDifferences } from './differences.ts';
import type { Outline, OutlineStep } from './outline.ts';

type IsCompared = (node: string) => boolean;

const comparedNodes = (step: OutlineStep, isCompared: IsCompared): string[] =>
  [...step.nodes.keys()].filter(isCompared);

/** The keys of the steps that have ended, in order, by the step that nests them. */
function stepsByParent({ steps }: Outline): Map<string | undefined, string[]> {
  const keys = new Map<string | undefined, string[]>();
  for (const [key, { parent, verdict }] of steps) {
    if (verdict) (keys.get(parent) ?? keys.set(parent, []).get(parent)!).push(key);
  }
  return keys;
}

/** The steps of `outline` that `other` certainly lacks. Of nested steps, only the outermost is given. */
function onlyIn(outline: Outline, other: Outline): OutlineStep[] {
  const [ours, theirs] = [stepsByParent(outline), stepsByParent(other)];
  return [...ours].flatMap(([parent, keys]) => {
    if (!(parent === undefined ? other : other.steps.get(parent))?.hasAllSteps) return [];
    const ran = theirs.get(parent) ?? [];
    const lastFailed = isBad(other.steps.get(ran.at(-1)!)?.verdict?.result);
    return certainlyLacked(keys, new Set(ran), lastFailed)
      .filter((key) => !other.steps.has(key))
      .map((key) => outline.steps.get(key)!);
  });
}

/** How the step as a whole differs, unless nodes that are not compared may be the cause. */
function ownDifference(a: OutlineStep, b: OutlineStep, dry: Dry, isCompared: IsCompared) {
  const difference = differenceOf(a, b, dry);
  if (difference === 'slower') {
    const sameNodes = [a, b].every(({ nodes }) => [...nodes.keys()].every(isCompared));
    return sameNodes ? difference : undefined;
  }
  const failed = difference === 'fixed' ? a : b;
  return [...failed.nodes.values()].some(({ verdict }) => isBad(verdict?.result)) ? undefined : difference;
}

function compareStep(a: OutlineStep, b: OutlineStep, dry: Dry, isCompared: IsCompared): FoundDifference[] {
  const byNode = new StepDifferences(b);
  for (const node of comparedNodes(b, isCompared)) {
    // A node that the step did not reach in A had no failure there.
    const before = a.nodes.get(node) ?? (a.verdict && { verdict: plainVerdict('skipped') });
    const after = b.nodes.get(node)!;
    const difference = before && differenceOf(before, after, dry);
    if (difference) byNode.add(difference, undefined, node, before, after);
  }
  const found = byNode.all;
  const whole = differenceOf(a, b, dry);
  for (const group of found) {
    // A row about a step has the step's times, unless only some nodes are slower and the step is not.
    if (group.difference === 'slower' && whole !== 'slower') continue;
    group.a = { ...group.a, duration: a.duration };
    group.b = { ...group.b, duration: b.duration };
  }
  const own = ownDifference(a, b, dry, isCompared);
  if (own && !found.some(({ difference }) => difference === own)) {
    found.push({ difference: own, step: b, nodes: [], a, b });
  }
  return found;
}

/** How the steps differ. A step's nodes count, and those of its nested steps. */
export function compareSteps(a: Outline, b: Outline, isCompared: IsCompared): FoundDifference[] {
  const alone = (difference: 'added' | 'removed', step: OutlineStep): FoundDifference => ({
    difference,
    step,
    nodes: comparedNodes(step, isCompared),
    [difference === 'added' ? 'b' : 'a']: step,
  });
  return [
    ...onlyIn(b, a).map((step) => alone('added', step)),
    ...onlyIn(a, b).map((step) => alone('removed', step)),
    ...[...b.steps].flatMap(([key, step]) => {
      const before = a.steps.get(key);
      return before && step.path.length > 0 ? compareStep(before, step, { a: a.dry, b: b.dry }, isCompared) : [];
    }),
  ];
}
