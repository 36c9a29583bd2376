/** How `explain` and `watch` word a run and the places in it. */
import { formatSeconds, roughly } from '../../contract/wording/durations.ts';
import { metadataTexts, plural, startText } from '../../contract/wording/runs.ts';
import { outcomeCountsText } from '../../contract/wording/outcomes.ts';
import { printable } from '../../printable.ts';
import type { RunSummary } from '../../contract/runs.ts';

/** Steps, nodes and states from the outermost in, without those that are not known. */
export const pathOf = (...names: (string | null | undefined)[]): string =>
  printable(names.filter((name) => name !== null && name !== undefined).join(' › '));

/** Such as "12 nodes: 2 failed, 10 done". */
export function fleetText(run: RunSummary): string {
  const total = Object.values(run.nodeCounts).reduce((sum, count) => sum + count, 0);
  return total === 0 ? 'no nodes' : `${plural(total, 'node')}: ${outcomeCountsText(run, run)}`;
}

/** How long a run took, or has run and has left. */
export function timeText(run: RunSummary, now: number): string {
  if (run.endTime !== null) return `after ${formatSeconds((run.endTime - run.startTime) / 1000)}`;
  const left = run.expectedEndTime === null ? '' : `, about ${roughly(run.expectedEndTime - now)} left`;
  return `for ${roughly(now - run.startTime)}${left}`;
}

/** A run's jid, marked if the saved output gave none. */
export const jidText = (jid: string, invented: readonly string[]): string =>
  `jid ${printable(jid)}${invented.includes('jid') ? ' (invented)' : ''}`;

/** When a run began, for whom, and what else a person should know of it. */
export function aboutText(run: RunSummary): string {
  const { invented } = run;
  const facts = [
    startText(run.startTime, invented),
    invented.includes('jid') && 'the jid is invented',
    run.user !== null && `by ${run.user}`,
    run.node !== null && `for ${run.node}`,
    run.gap && 'some events were missed',
    ...metadataTexts(run),
  ];
  return printable(facts.filter(Boolean).join(' · '));
}
