/** Orders and colours a run's findings for the panel. The exporter's module supplies the words. */
import * as wording from '../../../exporter/src/findings/wording.ts';
import type { Findings } from '../../shared/api.ts';
import { isBad, STATUS_LABELS } from '../../shared/statuses.ts';
import type { ShownRun } from './progress.ts';
import { formatDuration } from './wording.ts';

/** One line of the summary. */
export interface Finding {
  heading: string;
  tone: 'bad' | 'warning' | 'plain';
  text: string;
  /** The steps and the state where it happened. */
  location?: string;
  nodes?: string[];
  /** How many nodes it affects, when `nodes` names only the first few. */
  count?: number;
}

const formatSeconds = (seconds: number): string => formatDuration(seconds * 1000, true);

const toLine = ({ label, location, detail }: wording.FindingText, tone: Finding['tone']): Finding => ({
  heading: label.charAt(0).toUpperCase() + label.slice(1),
  tone,
  text: detail,
  location,
});

function failureLine(failure: Findings['failures'][number]): Finding {
  const text = { ...wording.describeFailure(failure), label: wording.failureHeadline(failure) };
  return { ...toLine(text, failure.tolerated ? 'warning' : 'bad'), nodes: failure.nodes, count: failure.count };
}

/** The failures that count against the run, or else the run's own reason. */
function runFailures(run: ShownRun, { failures }: Findings): Finding[] {
  const lines = failures.filter(({ tolerated }) => !tolerated).map(failureLine);
  if (lines.length > 0 || !isBad(run.status) || !run.reason) return lines;
  return [{ heading: STATUS_LABELS[run.status], tone: 'bad', text: run.reason }];
}

function rollbackLine(rollback: NonNullable<Findings['rollback']>): Finding {
  const { label, ...text } = wording.describeRollback(rollback);
  const detail = wording.findingLine({ ...text, label: '' });
  return toLine({ label, subject: '', location: '', detail }, isBad(rollback.status) ? 'bad' : 'plain');
}

/** Why a run failed or was slow, most urgent first. */
export function summariseFindings(run: ShownRun): Finding[] {
  const { findings } = run;
  if (!findings) return [];
  const { failures, rollback, stragglers, differences, criticalSteps } = findings;
  const failed = runFailures(run, findings);
  const hasCriticalPath = run.endTime !== null && criticalSteps.length > 1;
  return [
    ...failed.slice(0, 1),
    ...(rollback ? [rollbackLine(rollback)] : []),
    ...failed.slice(1),
    ...failures.filter(({ tolerated }) => tolerated).map(failureLine),
    ...stragglers.map((straggler) => ({
      ...toLine({ ...wording.describeStraggler(straggler, formatSeconds), label: 'straggler' }, 'warning'),
      nodes: [straggler.node],
    })),
    ...differences.map((difference) => toLine(wording.describeDifference(difference, formatSeconds), 'warning')),
    ...(hasCriticalPath ? [toLine(wording.describeCriticalPath(criticalSteps, formatSeconds), 'plain')] : []),
  ];
}
