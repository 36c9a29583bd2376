/** Prints a run's findings on one screen. */
import { runStatusText } from '../../contract/wording/runs.ts';
import type { FailureGroup, Findings, RunDetail } from '../../contract/findings.ts';
import * as wording from '../../contract/wording/findings.ts';
import { printable } from '../../printable.ts';
import type { StepView } from '../../contract/runs.ts';
import type { RunResponse } from '../../contract/types.ts';
import { criticalTable } from './critical-table.ts';
import { outcomeSections } from './outcome.ts';
import { firstItems, type Layout, nodeLines, paragraph, section, textWidth } from './sections.ts';
import { colors, cut, STATUS_LOOK, widthOf, wrap } from './text.ts';
import { aboutText, pathOf, timeText } from './wording.ts';
import type { ProblemRow } from '../../contract/problems.ts';
import { problemSections } from './problem.ts';

/** How many of each finding are shown, without `--full`. */
const SHOWN = {
  failures: 5,
  stragglers: 3,
  differences: 4,
  reasonLines: 3,
  retries: 3,
  changes: 10,
  later: 4,
  warnings: 3,
};

/** A failed command's stderr, or how to get it. A `brief` failure shows only its last line. */
function stderrLines({ stderr, stderrOmitted }: FailureGroup, layout: Layout, brief: boolean): string[] {
  if (!stderr) return stderrOmitted ? paragraph(wording.STDERR_OMITTED, layout, colors.dim) : [];
  const lines = stderr.split('\n').map((line) => `stderr: ${printable(line)}`);
  if (brief && !layout.full) return [cut(lines.at(-1)!, textWidth(layout))];
  return lines.flatMap((line) => paragraph(line, layout));
}

function failureLines(failure: FailureGroup, layout: Layout, most: number): string[] {
  const { within = [], step, state, count, nodes, tolerated } = failure;
  const paint = tolerated ? colors.yellow : STATUS_LOOK[failure.result].paint;
  const { subject, detail } = wording.describeFailure(failure);
  const reason = paragraph(printable(count > 1 ? `${subject}: ${detail}` : detail), layout);
  const kept = layout.full || reason.length <= most ? reason : [...reason.slice(0, most - 1), `${reason[most - 1]}…`];
  return [
    ...paragraph(pathOf(...within, step, count > 1 && most === 1 ? null : nodes[0], state) || 'the run itself', layout),
    ...kept.map((line) => paint(line)),
    ...(count > 1 ? nodeLines(failure, layout, '', '', colors.dim) : []),
    ...stderrLines(failure, layout, most === 1),
  ];
}

function failureSections({ failures }: Findings, layout: Layout): string[] {
  const [first, ...later] = failures.filter(({ tolerated }) => !tolerated);
  const tolerated = failures.filter((failure) => failure.tolerated);
  const brief = (failure: FailureGroup): string[] => failureLines(failure, layout, 1);
  return [
    ...section(
      first?.cause === 'interrupted' ? 'Stopped in' : 'First failure',
      first ? failureLines(first, layout, SHOWN.reasonLines) : [],
    ),
    ...section('Also failed', firstItems(later, SHOWN.failures, layout, brief)),
    ...section('Tolerated', firstItems(tolerated, first ? 1 : SHOWN.failures, layout, brief)),
  ];
}

const everyStep = (steps: StepView[]): StepView[] => steps.flatMap((step) => [step, ...everyStep(step.steps)]);

function rollbackLines(run: RunDetail, { rollback, firstFailure }: Findings, layout: Layout): string[] {
  if (!firstFailure || run.kind === 'job' || run.steps.length === 0) return [];
  if (!rollback && (run.dry || firstFailure.cause === 'interrupted')) return [];
  if (!rollback) return [colors.dim(run.endTime === null ? 'none so far' : 'none found')];
  const { label, location = '', detail } = wording.describeRollback(rollback);
  const { mark, paint } = STATUS_LOOK[rollback.status];
  const outcome = `${mark} ${detail}`;
  const basis = rollback.certain ? '' : ` (${label}, judging by its name and order)`;
  return paragraph(`${printable(location)}: ${outcome}${basis}`, layout, (line) =>
    line.replace(outcome, () => paint(outcome)),
  );
}

/** The first few of some findings. Nodes follow on the same line, or for a long finding on the one `below`. */
function findingLines<T>(
  items: T[] = [],
  most: number,
  layout: Layout,
  describe: (item: T) => wording.FindingText,
  below = false,
): string[] {
  return firstItems(items, most, layout, (item) => {
    const { nodes, ...text } = describe(item);
    const line = wording.findingLine(nodes ? { ...text, label: '' } : text);
    if (nodes && !below) return nodeLines(nodes, layout, nodes.count > 0 ? `${line} on ` : line);
    return [...paragraph(printable(line), layout), ...(nodes ? nodeLines(nodes, layout, 'on ', '', colors.dim) : [])];
  });
}

function dryRunLines(run: RunDetail, layout: Layout): string[] {
  const { wouldChange } = run.findings;
  if (wouldChange.length === 0) return run.dry ? [run.status === 'success' ? 'nothing' : 'nothing so far'] : [];
  return findingLines(wouldChange, SHOWN.changes, layout, wording.describePendingChange);
}

function comparison(run: RunDetail, { differences }: Findings, layout: Layout): string[] {
  if (differences.length > 0) return findingLines(differences, SHOWN.differences, layout, wording.describeDifference);
  if (run.kind === 'job' || run.dry) return [];
  const hasHistory = everyStep(run.steps).some(({ usualSeconds }) => usualSeconds !== null);
  if (!hasHistory) return [colors.dim('none to compare with')];
  const isComparable = run.status !== 'incomplete' && run.cause !== 'interrupted' && run.cause !== 'killed';
  return [colors.dim(isComparable ? 'nothing slower, and no new failure' : 'nothing slower')];
}

/** A run's findings as lines of at most `width` columns. `full` leaves none of them out. `link` is the run's page. */
export function explanation(
  run: RunResponse,
  now: number,
  layout: Layout,
  link: string | null = null,
  problem?: ProblemRow,
): string {
  const { findings } = run;
  const { paint } = STATUS_LOOK[run.status];
  const name = printable(run.name);
  const result = `${runStatusText(run)} ${timeText(run, now)}`;
  const jid = `jid ${printable(run.jid)}`;
  const isOneLine = widthOf(`${name}  ${result}  ${jid}`) <= layout.width;
  const body = [
    ...failureSections(findings, layout),
    ...problemSections(run, problem, layout),
    ...section('Rollback', rollbackLines(run, findings, layout)),
    ...section('Then ran', findingLines(findings.afterFailure, SHOWN.later, layout, wording.describeLaterStep)),
    ...section('Retried', findingLines(findings.retries, SHOWN.retries, layout, wording.describeRetry)),
    ...section('Stragglers', findingLines(findings.stragglers, SHOWN.stragglers, layout, wording.describeStraggler)),
    ...section(
      'Slow start',
      findingLines(findings.slowStarts, SHOWN.stragglers, layout, wording.describeSlowStart, true),
    ),
    ...section('Warnings', findingLines(findings.warnings, SHOWN.warnings, layout, wording.describeWarning, true)),
    ...section('Earlier runs', comparison(run, findings, layout)),
  ];
  return [
    `${colors.bold(name)}  ${paint(result)}${isOneLine ? '  ' : '\n'}${jid}`,
    ...wrap(aboutText(run), layout.width).map((line) => colors.dim(line)),
    ...(link === null ? [] : [link]),
    ...(run.notes ?? []).flatMap(({ text }) => wrap(printable(text), layout.width)).map((line) => colors.yellow(line)),
    '',
    ...outcomeSections(run, now, layout),
    ...section('Would change', dryRunLines(run, layout)),
    ...(body.length > 0 ? ['', ...body] : []),
    ...criticalTable(run, layout),
    '',
  ].join('\n');
}
