/** Compares the target of a step with the one that it had in an earlier run. */
import type { RunTree, StepTree } from '../trees/tree.ts';

/** Turns a node's name, or a target, from an earlier run into that of this run. */
export type Rename = (text: string) => string;

/** What an earlier run says of a step's target. */
interface EarlierStep {
  id: string;
  target?: string;
  nests?: { name: string; node?: string };
}

/** Splits a target or an ID at whatever cannot be part of a minion's ID, and keeps the separators. */
const words = (text: string): string[] => text.split(/([\s,@()'"]+)/);

/** Runs of one orchestration for two nodes differ in just that: each node takes the other's place. */
export function renamer(before: string | undefined, now: string | undefined): Rename {
  if (before === undefined || now === undefined || before === now) return (text) => text;
  const swap = (word: string): string => (word === before ? now : word === now ? before : word);
  return (text) => words(text).map(swap).join('');
}

/** The orchestration that a step nests. */
export const nestedRun = (step: StepTree): RunTree | undefined =>
  step.children.find((child) => child.kind === 'orchestration');

/** Whether a step has its earlier target, or nests a run for the same node. Undefined if either has none. */
export function isSameTarget(step: StepTree, earlier: EarlierStep, rename: Rename): boolean | undefined {
  const now = step.target ?? nestedRun(step)?.call.node;
  const before = earlier.target ?? earlier.nests?.node;
  return now === undefined || before === undefined ? undefined : now === before || now === rename(before);
}

/** Whether a step's ID names the one node that it was for, as "Deploy node n3" does. */
export function namesNode({ id, target, nests }: EarlierStep, rename: Rename): boolean {
  const node = target ?? nests?.node;
  return node !== undefined && rename(node) === node && words(id).includes(node);
}
