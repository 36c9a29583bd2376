/** Orders and colours a run's findings for the panel. The exporter's module supplies the words. */
import { isBadStatus } from '../../../exporter/src/contract/outcomes.ts';
import { capitalised } from '../../../exporter/src/contract/wording/outcomes.ts';
import * as wording from '../../../exporter/src/contract/wording/findings.ts';
import type { Findings } from '../../../exporter/src/contract/types.ts';
import { statusLabel } from '../../shared/statuses.ts';
import type { ShownRun } from './progress.ts';
import { stderrText } from './wording.ts';

/** One line of the summary. */
export interface Finding {
  heading: string;
  tone: 'bad' | 'warning' | 'plain';
  text: string;
  /** The steps and the state where it happened. */
  location?: string;
  /** What a failed command wrote to stderr, or how to export that. */
  stderr?: string;
  nodes?: string[];
  /** How many nodes it affects, when `nodes` names only the first few. */
  count?: number;
}

const MAX_LATER_STEPS = 4;

const toLine = ({ label = '', location, detail = '', nodes }: wording.FindingText, tone: Finding['tone']): Finding => ({
  heading: capitalised(label),
  tone,
  text: detail,
  location,
  ...(nodes && { nodes: nodes.nodes, count: nodes.count }),
});

/** For a finding whose place is what matters, and so comes first. */
const placeFirst = ({ label, nodes, ...text }: wording.FindingText, tone: Finding['tone']): Finding =>
  toLine({ label, nodes, detail: wording.findingLine(text) }, tone);

function failureLine(failure: Findings['failures'][number]): Finding {
  const text = { ...wording.describeFailure(failure), label: wording.failureHeadline(failure), nodes: failure };
  return { ...toLine(text, failure.tolerated ? 'warning' : 'bad'), stderr: stderrText(failure) };
}

/** The failures that count against the run, or else the run's own reason. */
function runFailures(run: ShownRun, { failures }: Findings): Finding[] {
  const lines = failures.filter(({ tolerated }) => !tolerated).map(failureLine);
  if (lines.length > 0 || !isBadStatus(run.status) || !run.reason) return lines;
  return [{ heading: statusLabel(run), tone: 'bad', text: run.reason }];
}

function laterStepsLine(steps: Findings['afterFailure']): Finding {
  const shown = steps.slice(0, MAX_LATER_STEPS).map((step) => wording.findingLine(wording.describeLaterStep(step)));
  if (steps.length > shown.length) shown.push(wording.moreLine(steps.length - shown.length));
  return { heading: 'Then ran', tone: 'plain', text: shown.join('; ') };
}

/** Why a run failed or was slow, most urgent first. */
export function summariseFindings(run: ShownRun): Finding[] {
  const { findings } = run;
  if (!findings) return [];
  const { failures, rollback, stragglers, differences, criticalSteps, afterFailure, retries, wouldChange } = findings;
  const failed = runFailures(run, findings);
  const hasCriticalPath = run.endTime !== null && criticalSteps.length > 1;
  return [
    ...failed.slice(0, 1),
    ...(rollback
      ? [placeFirst(wording.describeRollback(rollback), isBadStatus(rollback.status) ? 'bad' : 'plain')]
      : []),
    ...failed.slice(1),
    ...(afterFailure.length > 0 ? [laterStepsLine(afterFailure)] : []),
    ...wouldChange.map((each) => placeFirst(wording.describePendingChange(each), 'warning')),
    ...failures.filter(({ tolerated }) => tolerated).map(failureLine),
    ...retries.map((each) => toLine(wording.describeRetry(each), 'plain')),
    ...stragglers.map((straggler) => ({
      ...toLine({ ...wording.describeStraggler(straggler), label: 'straggler' }, 'warning'),
      nodes: [straggler.node],
    })),
    ...differences.map((difference) => toLine(wording.describeDifference(difference), 'warning')),
    ...(findings.slowStarts ?? []).map((each) => toLine(wording.describeSlowStart(each), 'plain')),
    ...(findings.warnings ?? []).map((each) => toLine(wording.describeWarning(each), 'plain')),
    ...(hasCriticalPath ? [toLine(wording.describeCriticalPath(criticalSteps), 'plain')] : []),
  ];
}
