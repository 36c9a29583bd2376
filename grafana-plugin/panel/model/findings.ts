import type { Findings } from '../../shared/api.ts';
import { isBad, STATUS_LABELS } from '../../shared/statuses.ts';
import type { ShownRun } from './progress.ts';
import { counted, formatDuration } from './wording.ts';

/** One line of the summary: a lead, the nodes that it is about, and the rest. */
export interface Finding {
  lead: string;
  tone: 'bad' | 'warning' | 'plain';
  text: string;
  /** Where it happened. */
  place?: string;
  nodes?: string[];
  /** How many nodes it is about, where `nodes` has only the first. */
  count?: number;
}

const seconds = (value: number): string => formatDuration(value * 1000, true);
const placeOf = (at: { step: string | null; state: string | null }): string =>
  [at.step, at.state].filter(Boolean).join(' › ');

function failuresOf(run: ShownRun, { failures, firstFailure }: Findings): Finding[] {
  const groups = failures.map(({ reason, count, nodes, ...at }): Finding => {
    const lead = count > 0 ? `${counted(count, 'node')} failed` : 'Failed';
    return { lead, tone: 'bad', text: reason, place: placeOf(at), nodes, count };
  });
  // A failure on the master belongs to no group of nodes.
  if (
    firstFailure &&
    !failures.some(({ reason, step }) => reason === firstFailure.reason || step === firstFailure.step)
  ) {
    const nodes = firstFailure.node ? [firstFailure.node] : [];
    groups.unshift({ lead: 'Failed', tone: 'bad', text: firstFailure.reason, place: placeOf(firstFailure), nodes });
  }
  if (groups.length > 0 || !isBad(run.status) || !run.reason) return groups;
  return [{ lead: STATUS_LABELS[run.status], tone: 'bad', text: run.reason }];
}

/** Why a run failed or was slow, the most pressing first. */
export function summariseFindings(run: ShownRun): Finding[] {
  const { findings } = run;
  if (!findings) return [];
  const { rollback, stragglers, differences, criticalSteps } = findings;
  const [first, ...laterFailures] = failuresOf(run, findings);
  const lines: (Finding | undefined | null | false)[] = [
    first,
    rollback && {
      lead: rollback.certain ? 'Rollback' : 'Likely rollback',
      tone: isBad(rollback.status) ? 'bad' : 'plain',
      text: `${rollback.step}: ${STATUS_LABELS[rollback.status].toLowerCase()}`,
    },
    ...laterFailures,
    ...stragglers.map(({ node, ...slow }): Finding => ({
      lead: 'Straggler',
      tone: 'warning',
      text: `${seconds(slow.seconds)}, where its peers took ${seconds(slow.peerSeconds)}`,
      place: placeOf(slow),
      nodes: [node],
    })),
    ...differences.map(({ kind, seconds: took, usualSeconds, ...at }): Finding => ({
      lead: kind === 'slower' ? 'Slower' : 'New failure',
      tone: 'warning',
      text:
        kind === 'slower' && took !== null && usualSeconds !== null
          ? `${seconds(took)}, usually ${seconds(usualSeconds)}`
          : 'not seen in earlier runs',
      place: placeOf(at),
    })),
    run.endTime !== null &&
      criticalSteps.length > 1 && {
        lead: 'Critical path',
        tone: 'plain',
        text: criticalSteps.map(({ step, seconds: took }) => `${step} (${seconds(took)})`).join(' → '),
      },
  ];
  return lines.filter((line) => !!line);
}
