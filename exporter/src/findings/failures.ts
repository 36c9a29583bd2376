/** Finds where failures arose, past the steps, jobs and states that only pass them on, and groups those alike. */
import type { Micros } from '../salt/clock.ts';
import { isBad, type Verdict } from '../salt/verdict.ts';
import type { NodePart } from '../trees/node-part.ts';
import {
  isRetriedBy,
  type JobTree,
  lastParts,
  passedOver,
  type RunTree,
  type StepTree,
  type WorkTree,
} from '../trees/tree.ts';
import { lastWork } from './locations.ts';

interface Setting {
  run?: RunTree;
  step?: StepTree;
  above: StepTree[];
  /** A step passed all the same, as with `allow_fail`. */
  tolerated: boolean;
}

/** A failure at the place where it arose. */
export interface Fault extends Setting {
  at: Micros;
  node?: string;
  state?: string;
  verdict: Verdict;
}

/** Faults that are alike, told by the earliest. */
export interface FaultGroup {
  first: Fault;
  nodes: Set<string>;
}

/** A node counts once in a step, by the first of its states that failed. */
function nodeFaults(parts: readonly NodePart[], setting: Setting): Fault[] {
  const failed = parts.filter(({ verdict, progress }) => (verdict ? isBad(verdict.result) : progress?.failed));
  return failed.map(({ node, verdict, progress, states, end }) => {
    const state = states?.find((each) => each.verdict.result === 'failure') ?? progress?.failed;
    return state
      ? { ...setting, node, at: state.end, state: state.id, verdict: state.verdict }
      : { ...setting, node, at: end!, verdict: verdict! };
  });
}

/** Adds a branch's own verdict to the faults below it, if none of those accounts for it. */
function orOwn(below: Fault[], { verdict, end }: WorkTree | StepTree, setting: Setting): Fault[] {
  if (!isBad(verdict?.result) || below.some((fault) => fault.tolerated === setting.tolerated)) return below;
  // Why a step was left unfinished is only known of its run.
  const given = verdict!.result === 'incomplete' && setting.run?.verdict?.result === 'incomplete';
  return [...below, { ...setting, at: end, verdict: given ? setting.run!.verdict! : verdict! }];
}

function stepFaults(step: StepTree, outer: Setting): Fault[] {
  const setting = { ...outer, step, tolerated: outer.tolerated || step.verdict?.result === 'success' };
  const parts = lastParts(step);
  // A batch does not fail for the nodes that it passes over.
  const aside = { ...setting, tolerated: setting.tolerated || parts.length > 0 };
  const below = [
    ...nodeFaults(parts, setting),
    ...nodeFaults(
      passedOver(step).map(({ part }) => part),
      aside,
    ),
    ...lastWork(step).flatMap((child) =>
      child.kind === 'orchestration' || child.call.client !== 'minion' ? workFaults(child, setting) : [],
    ),
  ];
  return orOwn(below, step, setting);
}

function jobFaults(job: JobTree, setting: Setting): Fault[] {
  // What a job started can fail without the job failing.
  const inner = { ...setting, tolerated: setting.tolerated || job.verdict?.result === 'success' };
  const below = job.children.flatMap((child) => workFaults(child, inner));
  return orOwn([...nodeFaults(job.nodes, setting), ...below], job, setting);
}

function workFaults(work: WorkTree, setting: Setting): Fault[] {
  if (work.kind === 'job') return jobFaults(work, setting);
  const above = setting.step ? [...setting.above, setting.step] : setting.above;
  const below = work.steps.flatMap((step, index) =>
    !work.verdict && isRetriedBy(step, work.steps[index + 1])
      ? []
      : stepFaults(step, { run: work, above, tolerated: setting.tolerated }),
  );
  return orOwn(below, work, setting.step ? setting : { ...setting, run: work });
}

const byName = (a = '', b = ''): number => (a < b ? -1 : a > b ? 1 : 0);

/** Every fault of a tree: those that count, earliest first, and then the tolerated ones. */
export const faultsOf = (tree: WorkTree): Fault[] =>
  workFaults(tree, { above: [], tolerated: false }).sort(
    (a, b) => Number(a.tolerated) - Number(b.tolerated) || a.at - b.at || byName(a.node, b.node),
  );

/** What differs from node to node in one and the same error. Other numbers, such as ports and exit codes, tell. */
const INCIDENTAL = new RegExp(
  [
    String.raw`\d{4}-\d\d-\d\d[T ]?|\d\d:\d\d:\d\d(?:[.,]\d+)?`,
    String.raw`\b\d{1,3}(?:\.\d{1,3}){3}\b`,
    String.raw`\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]{6,}\b|\b[\da-f]{12,}\b`,
    String.raw`\b(?:pid|process)\W{1,3}\d+|\[\d+\]`,
    String.raw`\b\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds|milliseconds)\b`,
    String.raw`(?:/tmp/|__salt\.tmp\.)[\w.-]+`,
  ].join('|'),
  'gi',
);

/** Takes a node's name out of a text, where it stands as a word. */
function withoutName(text: string, node: string): string {
  let rest = text;
  for (const name of new Set([node, node.split('.', 1)[0]!])) {
    if (name === '' || !rest.includes(name)) continue;
    const pieces = rest.split(name);
    rest = pieces.reduce((joined, piece) => {
      const isWord = !/[\p{L}\d]/u.test(joined.slice(-1) + piece.slice(0, 1));
      return joined + (isWord ? '\0' : name) + piece;
    });
  }
  return rest;
}

/** Groups the faults that differ only in their node, also across the nested runs of one orchestration. */
export function groupFaults(faults: readonly Fault[]): FaultGroup[] {
  const texts = faults.map(({ run, step, state, verdict, tolerated }) =>
    [tolerated, verdict.result, run?.name, step?.id, state, verdict.reason].join('\n'),
  );
  const uses = new Map<string, number>();
  for (const text of texts) uses.set(text, (uses.get(text) ?? 0) + 1);

  const keys = new Map<string, string>();
  const groups = new Map<string, FaultGroup>();
  faults.forEach((fault, index) => {
    const text = texts[index]!;
    // Where several nodes say the very same, a name in it is not the speaker's own: "cannot reach db1".
    const own = fault.node !== undefined && uses.get(text) === 1 ? withoutName(text, fault.node) : text;
    const key = keys.get(own) ?? own.replace(INCIDENTAL, '\0');
    keys.set(own, key);
    const group = groups.get(key) ?? { first: fault, nodes: new Set() };
    groups.set(key, group);
    if (fault.node !== undefined) group.nodes.add(fault.node);
  });
  return [...groups.values()];
}
