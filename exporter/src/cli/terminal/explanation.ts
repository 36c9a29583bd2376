/** Prints a run's findings on one screen. */
import type { CriticalStep, FailureGroup, Findings, RunDetail } from '../../findings/views.ts';
import * as wording from '../../findings/wording.ts';
import { printable } from '../../printable.ts';
import type { StepView } from '../../progress/views.ts';
import { GUTTER, shareWidth } from './columns.ts';
import { colors, cut, fit, formatSeconds, plural, STATUS_LOOK, widthOf, wrap } from './text.ts';
import { aboutText, fleetText, pathOf, statusText, timeText } from './wording.ts';

/** How many of each finding are shown, without `--full`. */
const SHOWN = { failures: 5, steps: 6, stragglers: 3, differences: 4, reasonLines: 3 };
const LABEL_WIDTH = 15;
const TIME_WIDTH = 7;
const WAIT_HEADING = 'others waited';

interface Layout {
  width: number;
  full: boolean;
}

type Paint = (text: string) => string;
const plain: Paint = (text) => text;

/** Text in the column beside the labels. */
const paragraph = (text: string, { width }: Layout, paint = plain): string[] =>
  wrap(text, Math.max(20, width - LABEL_WIDTH)).map((line) => paint(line));

const section = (label: string, lines: string[]): string[] =>
  lines.map((line, index) => (index === 0 ? colors.bold(label.padEnd(LABEL_WIDTH)) : ' '.repeat(LABEL_WIDTH)) + line);

/** The lines of the first `most` items, then a count of the rest. */
function firstItems<T>(items: T[], most: number, layout: Layout, linesOf: (item: T) => string[]): string[] {
  const shown = layout.full ? items : items.slice(0, most);
  const hidden = items.length - shown.length;
  return [
    ...shown.flatMap(linesOf),
    ...(hidden > 0 ? [colors.dim(wording.moreLine(hidden, 'add --full to see them'))] : []),
  ];
}

function nodeList({ nodes, count }: FailureGroup, { width, full }: Layout): string {
  const listOf = (length: number): string =>
    printable(nodes.slice(0, length).join(', ')) +
    (count > length ? ` and ${(count - length).toLocaleString('en')} more` : '');
  let length = nodes.length;
  while (!full && length > 1 && widthOf(listOf(length)) > width - LABEL_WIDTH) length--;
  return listOf(length);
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
    ...(count > 1 ? paragraph(nodeList(failure, layout), layout, colors.dim) : []),
  ];
}

function failureSections({ failures }: Findings, layout: Layout): string[] {
  const [first, ...later] = failures.filter(({ tolerated }) => !tolerated);
  const tolerated = failures.filter((failure) => failure.tolerated);
  const brief = (failure: FailureGroup): string[] => failureLines(failure, layout, 1);
  return [
    ...section('First failure', first ? failureLines(first, layout, SHOWN.reasonLines) : []),
    ...section('Also failed', firstItems(later, SHOWN.failures, layout, brief)),
    ...section('Tolerated', firstItems(tolerated, first ? 1 : SHOWN.failures, layout, brief)),
  ];
}

const everyStep = (steps: StepView[]): StepView[] => steps.flatMap((step) => [step, ...everyStep(step.steps)]);

function rollbackLines(run: RunDetail, { rollback, firstFailure }: Findings, layout: Layout): string[] {
  if (!firstFailure || run.kind === 'job' || run.steps.length === 0) return [];
  if (!rollback) return [colors.dim(run.endTime === null ? 'none so far' : 'none found')];
  const { label, location, detail } = wording.describeRollback(rollback);
  const { mark, paint } = STATUS_LOOK[rollback.status];
  const outcome = `${mark} ${detail}`;
  const basis = rollback.certain ? '' : ` (${label}, judging by its name and order)`;
  return paragraph(`${printable(location)}: ${outcome}${basis}`, layout, (line) =>
    line.replace(outcome, () => paint(outcome)),
  );
}

const findingLines = (text: wording.FindingText, layout: Layout): string[] =>
  paragraph(printable(wording.findingLine(text)), layout);

function comparison(run: RunDetail, { differences }: Findings, layout: Layout): string[] {
  if (differences.length > 0) {
    return firstItems(differences, SHOWN.differences, layout, (each) =>
      findingLines(wording.describeDifference(each, formatSeconds), layout),
    );
  }
  if (run.kind === 'job' || run.dry) return [];
  const hasHistory = everyStep(run.steps).some(({ usualSeconds }) => usualSeconds !== null);
  return [colors.dim(hasHistory ? 'nothing slower, and no new failure' : 'none to compare with')];
}

/** A path of steps, shortened from the left because the innermost step matters most. */
function fitPath(names: string[], width: number): string {
  const shorter = names.map((_name, from) => (from > 0 ? '… › ' : '') + pathOf(...names.slice(from)));
  return fit(shorter.find((text) => widthOf(text) <= width) ?? pathOf(names.at(-1)), width);
}

/** As many of a node's states as fit, the slowest first, each with its duration. */
function fitStates(states: CriticalStep['states'], width: number): string {
  const [first, ...rest] = states;
  if (!first) return fit('', width);
  const time = ` ${formatSeconds(first.seconds)}`;
  let text = cut(printable(first.state), Math.max(1, width - time.length)) + time;
  for (const { state, seconds } of rest) {
    const longer = `${text}, ${printable(state)} ${formatSeconds(seconds)}`;
    if (widthOf(longer) > width) break;
    text = longer;
  }
  return fit(text, width);
}

function criticalTable(run: RunDetail, { criticalSteps }: Findings, { width, full }: Layout): string[] {
  if (criticalSteps.length === 0) return [];
  const byLength = criticalSteps.toSorted((a, b) => b.seconds - a.seconds);
  const hidden = new Set(full || criticalSteps.length <= SHOWN.steps + 1 ? [] : byLength.slice(SHOWN.steps));
  const shown = criticalSteps.filter((step) => !hidden.has(step));
  const heading = run.endTime === null ? 'Critical path so far' : 'Critical path';
  const hasWaits = shown.some(({ waitedSeconds }) => waitedSeconds >= wording.MIN_WAIT_SECONDS);
  const nodes = shown.map(({ node }) => printable(node ?? ''));
  const states = shown.map((step) => fitStates(step.states, width).trimEnd());
  const titles = [nodes.some(Boolean) ? 'node' : '', states.some(Boolean) ? 'slowest states' : ''] as const;
  const [stepWidth = 0, nodeWidth = 0, stateWidth = 0] = shareWidth(
    [
      [heading.slice(GUTTER.length), ...shown.map(({ within = [], step }) => pathOf(...within, step))],
      [titles[0], ...nodes],
      [titles[1], ...states],
    ],
    width - TIME_WIDTH - 4 * GUTTER.length - (hasWaits ? WAIT_HEADING.length + GUTTER.length : 0),
  );
  const row = (...cells: string[]): string => cells.join(GUTTER).trimEnd();
  const rows = shown.map((step, index) => {
    const paint = step === byLength[0] && shown.length > 1 ? colors.bold : plain;
    const waited = step.waitedSeconds >= wording.MIN_WAIT_SECONDS ? formatSeconds(step.waitedSeconds) : '';
    return row(
      '',
      paint(fitPath([...(step.within ?? []), step.step], stepWidth)),
      paint(formatSeconds(step.seconds).padStart(TIME_WIDTH)),
      fit(nodes[index]!, nodeWidth),
      fitStates(step.states, stateWidth),
      waited.padStart(WAIT_HEADING.length),
    );
  });

  const total = (steps: Iterable<{ seconds: number }>): number =>
    [...steps].reduce((sum, { seconds }) => sum + seconds, 0);
  const whole = ((run.endTime ?? run.startTime) - run.startTime) / 1000;
  const between = whole - total(criticalSteps);
  const rest = [
    hidden.size > 0 && `${formatSeconds(total(hidden))} in ${plural(hidden.size, 'shorter step')}`,
    between >= whole / 20 && between >= 0.1 && `${formatSeconds(between)} between steps`,
  ].filter(Boolean);
  const columns = row(
    'took'.padStart(TIME_WIDTH),
    fit(titles[0], nodeWidth),
    fit(titles[1], stateWidth),
    hasWaits ? WAIT_HEADING : '',
  );
  return [
    '',
    row(colors.bold(fit(heading, stepWidth + GUTTER.length)), colors.dim(columns)),
    ...rows,
    ...(rest.length > 0 ? [colors.dim(cut(`${GUTTER}and ${rest.join(', and ')}`, width))] : []),
  ];
}

/** A run's findings as lines of at most `width` columns. `full` leaves none of them out. */
export function explanation(run: RunDetail, now: number, layout: Layout): string {
  const findings: Findings = run.findings;
  const { paint } = STATUS_LOOK[run.status];
  const name = printable(run.name);
  const result = `${statusText(run.status)} ${timeText(run, now)}`;
  const jid = `jid ${printable(run.jid)}`;
  const isOneLine = widthOf(`${name}  ${result}  ${jid}`) <= layout.width;
  const body = [
    ...failureSections(findings, layout),
    ...section('Rollback', rollbackLines(run, findings, layout)),
    ...section(
      'Stragglers',
      firstItems(findings.stragglers, SHOWN.stragglers, layout, (each) =>
        findingLines(wording.describeStraggler(each, formatSeconds), layout),
      ),
    ),
    ...section('Earlier runs', comparison(run, findings, layout)),
  ];
  return [
    `${colors.bold(name)}  ${paint(result)}${isOneLine ? '  ' : '\n'}${jid}`,
    ...wrap(aboutText(run), layout.width).map((line) => colors.dim(line)),
    ...wrap(fleetText(run), layout.width),
    ...(body.length > 0 ? ['', ...body] : []),
    ...criticalTable(run, findings, layout),
    '',
  ].join('\n');
}
