/** Words a run's findings as attributes of its root span. */
import type { CriticalStep, Difference, FailureGroup, Findings } from '../progress/views.ts';
import type { Attributes } from './span.ts';

/** The names of those attributes. They are public. */
export const FINDING_ATTR = {
  firstFailureStep: 'salt.first_failure.step',
  firstFailureNode: 'salt.first_failure.node',
  firstFailureState: 'salt.first_failure.state',
  firstFailureReason: 'salt.first_failure.reason',
  failures: 'salt.failures',
  rollbackStep: 'salt.rollback.step',
  rollbackResult: 'salt.rollback.result',
  rollbackCertain: 'salt.rollback.certain',
  criticalPath: 'salt.critical_path',
  criticalSteps: 'salt.critical_steps',
  stragglers: 'salt.stragglers',
  differences: 'salt.differences',
} as const;

/** Tempo cuts a value at 2,048 bytes. */
const MAX_VALUE_BYTES = 2000;
const MAX_ITEM_BYTES = 600;
const MORE = '…';

function clipped(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes - Buffer.byteLength(MORE)));
  return text.slice(0, read) + MORE;
}

/** The first items of a list, as many as fit where a back end keeps the list as JSON. */
function fitted(items: string[]): string[] | undefined {
  const kept: string[] = [];
  let bytes = 0;
  for (const item of items.map((each) => clipped(each, MAX_ITEM_BYTES))) {
    bytes += Buffer.byteLength(JSON.stringify(item)) + 1;
    if (bytes > MAX_VALUE_BYTES) return [...kept, MORE];
    kept.push(item);
  }
  return kept.length > 0 ? kept : undefined;
}

const inSeconds = (seconds: number): string => `${seconds.toFixed(1)} s`;
const path = ({ within = [], step, state }: { within?: string[]; step: string | null; state?: string | null }) =>
  [...within, step, state].filter(Boolean).join(' › ');
const joined = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join(': ');

function failureLine(failure: FailureGroup): string {
  const { count, nodes, reason, tolerated } = failure;
  return joined(tolerated && 'tolerated', count > 1 ? `${count} nodes` : nodes[0], path(failure), reason);
}

function criticalLine(step: CriticalStep): string {
  const [state] = step.states;
  const details = [
    inSeconds(step.seconds),
    step.node !== null && `longest on ${step.node}`,
    state && `${inSeconds(state.seconds)} in ${state.state}`,
    step.waitedSeconds >= 0.05 && `others waited ${inSeconds(step.waitedSeconds)}`,
  ];
  return joined(path(step), details.filter(Boolean).join(', '));
}

function differenceLine(difference: Difference): string {
  const { seconds, usualSeconds } = difference;
  if (seconds === null) return joined('new failure', path(difference));
  const usually = usualSeconds === null ? '' : `, usually ${inSeconds(usualSeconds)}`;
  return joined('slower', path(difference), inSeconds(seconds) + usually);
}

/** The attributes for a run's root span. What was not found is left out. */
export function findingAttributes(findings: Findings): Attributes {
  const { firstFailure, rollback } = findings;
  const stragglers = findings.stragglers.map((slow) =>
    joined(slow.node, path(slow), `${inSeconds(slow.seconds)}, peers ${inSeconds(slow.peerSeconds)}`),
  );
  const values = {
    [FINDING_ATTR.firstFailureStep]: firstFailure?.step,
    [FINDING_ATTR.firstFailureNode]: firstFailure?.node,
    [FINDING_ATTR.firstFailureState]: firstFailure?.state,
    [FINDING_ATTR.firstFailureReason]: firstFailure?.reason,
    [FINDING_ATTR.failures]: fitted(findings.failures.map(failureLine)),
    [FINDING_ATTR.rollbackStep]: rollback?.step,
    [FINDING_ATTR.rollbackResult]: rollback?.status,
    [FINDING_ATTR.rollbackCertain]: rollback?.certain,
    [FINDING_ATTR.criticalPath]: fitted(findings.criticalPath),
    [FINDING_ATTR.criticalSteps]: fitted(findings.criticalSteps.map(criticalLine)),
    [FINDING_ATTR.stragglers]: fitted(stragglers),
    [FINDING_ATTR.differences]: fitted(findings.differences.map(differenceLine)),
  };
  const attributes: Attributes = {};
  for (const [key, value] of Object.entries(values)) {
    if (value === undefined || value === null) continue;
    attributes[key] = typeof value === 'string' ? clipped(value, MAX_VALUE_BYTES) : value;
  }
  return attributes;
}
