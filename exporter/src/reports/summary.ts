/** The words at the top of a report. Only `factsOf` gives text from Salt. */
import { countBy } from '../contract/lists.ts';
import { sentTraceId } from '../contract/page-links.ts';
import { formatSeconds } from '../contract/wording/durations.ts';
import { countsText, metadataTexts, plural, runStatusText, startText } from '../contract/wording/runs.ts';
import { capitalised, outcomeCountsText } from '../contract/wording/outcomes.ts';
import { nodesText } from '../contract/wording/findings.ts';
import { countNodes } from '../contract/outcomes.ts';
import type { Report } from './run-report.ts';
import { aboutProblemOf } from '../contract/wording/problems.ts';

/** Such as "✗ failure after 20.6 s". It does not use the clock, so that the same run gives the same report. */
export const resultText = ({ run, timeline }: Report): string =>
  `${runStatusText(run)} ${run.endTime === null ? 'for' : 'after'} ${formatSeconds((timeline.end ?? timeline.latest) / 1000)}`;

/** Such as "3 nodes: 1 failed, 1 not reached, 1 done". */
export const outcomeText = ({ run, rows }: Report): string =>
  rows.length > 0 ? `${nodesText(rows.length)}: ${outcomeCountsText(countNodes(rows), run)}` : 'No nodes';

/** Such as "15 runs: 5 failure, 10 success". */
export const runsText = (reports: readonly Report[]): string =>
  `${plural(reports.length, 'run')}: ${countsText(Object.fromEntries(countBy(reports, ({ run }) => run.status)))}`;

/** What a run is known by, as names and values. */
export function factsOf({ run, problem }: Report): [name: string, value: string][] {
  const facts = {
    started: startText(run.startTime, run.invented),
    user: run.user,
    'for node': run.node,
    master: run.master,
    jid: run.jid + (run.invented.includes('jid') ? ' (invented)' : ''),
    trace: sentTraceId(run),
    metadata: metadataTexts(run).join(', '),
    ...aboutProblemOf(run, problem),
    warning: run.gap && 'some events were missed',
    history: run.notes?.map(({ text }) => text).join(' '),
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? [[capitalised(name), value]] : []));
}
