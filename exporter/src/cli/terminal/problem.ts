/** Prints one problem on one screen, and its lines in `explain`. */
import type { ProblemAnswer, ProblemRow, Suspect } from '../../contract/problems.ts';
import { formatTime, roughly } from '../../contract/wording/durations.ts';
import { nodesText } from '../../contract/wording/findings.ts';
import * as wording from '../../contract/wording/problems.ts';
import type { RunResponse } from '../../contract/types.ts';
import { printable } from '../../printable.ts';
import { type Layout, nodeLines, paragraph, section, textWidth } from './sections.ts';
import { colors, wrap } from './text.ts';

const SHOWN = { suspects: 3, fixes: 2, chartColumns: 48 };
const BARS = ' ▁▂▃▄▅▆▇█';

const lines = (text: string, layout: Layout, paint?: (text: string) => string): string[] =>
  paragraph(printable(text), layout, paint);

function changeLines(changes: Suspect[], most: number, group: 'failing' | 'recovered', layout: Layout): string[] {
  const shown = changes
    .slice(0, most)
    .flatMap((change) => [
      ...lines(
        `${wording.changeName(change)} ${wording.changeSpread(change, group)}`,
        layout,
        change.strong ? colors.bold : undefined,
      ),
      ...lines(
        `${change.strong ? 'strong' : 'weak'} evidence; ${formatTime(change.time)}, run ${change.run}`,
        layout,
        colors.dim,
      ),
    ]);
  return changes.length > most ? [...shown, colors.dim('more with --output json')] : shown;
}

/** Each column is the most nodes that had it in a stretch of time. */
function spreadLines({ spread, since, lastSeen, resolvedAt }: ProblemAnswer, layout: Layout): string[] {
  const peak = Math.max(...spread.map(({ nodes }) => nodes));
  const [start, end] = [spread[0]?.time ?? since, resolvedAt ?? lastSeen];
  if (peak < 2 || end - start < 1000) return [];
  const columns = Math.min(SHOWN.chartColumns, textWidth(layout) - 2);
  const bars = Array.from({ length: columns }, (_, column) => {
    const [from, to] = [column, column + 1].map((at) => start + ((end - start) * at) / columns) as [number, number];
    const within = spread.filter(({ time }) => time >= from && time <= to).map(({ nodes }) => nodes);
    const most = Math.max(spread.findLast(({ time }) => time <= from)?.nodes ?? 0, ...within);
    return BARS[Math.ceil((8 * most) / peak)];
  });
  const peakAt = formatTime(spread.find(({ nodes }) => nodes === peak)!.time);
  return [
    `|${bars.join('')}|`,
    ...lines(`over ${roughly(end - start)}; at most ${peak} nodes, at ${peakAt}`, layout, colors.dim),
  ];
}

export function problemStory(problem: ProblemAnswer, layout: Layout, link: string | null): string {
  const { status, suspects, resolvedAt, firstRun, user, newOnNodes, byNode } = problem;
  const paint = status === 'open' ? colors.red : colors.green;
  const named = (isOpen: boolean, count: number): string[] => {
    const nodes = byNode.filter(({ endedAt }) => (endedAt === null) === isOpen).map(({ node }) => node);
    return count > 0 ? nodeLines({ count, nodes: nodes.slice(0, 100).sort() }, layout) : [];
  };
  const facts = [problem.function, problem.sls && `SLS ${problem.sls}`, problem.cause, `master ${problem.master}`];
  const hasNoFix = resolvedAt !== null && problem.compared && problem.fixedBy.length === 0;
  return [
    `${colors.bold(`Problem ${problem.id}`)}  ${paint(status === 'open' && problem.back ? 'open, and back' : status)}`,
    ...wrap(printable(wording.problemText(problem)), layout.width),
    ...wrap(printable(facts.filter(Boolean).join(', ')), layout.width).map((line) => colors.dim(line)),
    ...(link === null ? [] : [link]),
    ...problem.notes.flatMap(({ text }) => wrap(printable(text), layout.width)).map((line) => colors.yellow(line)),
    '',
    ...section(problem.folded ? 'One of many' : 'Error', lines(problem.reason, layout, colors.red)),
    ...section('Began', lines(`in run ${firstRun}${user === null ? '' : `, by ${user}`}`, layout)),
    ...section('First seen', problem.back ? [formatTime(problem.firstSeen)] : []),
    ...section('Failures', [`${problem.failures}, the last at ${formatTime(problem.lastSeen)}`]),
    ...section('Failing on', named(true, problem.openNodeCount)),
    ...section('Over on', named(false, problem.nodeCount - problem.openNodeCount)),
    ...section('Spread', spreadLines(problem, layout)),
    '',
    ...section('Suspects', [
      ...(suspects[0] && wording.standsOut(suspects[0]) ? [] : lines(wording.firstSuspectText(problem), layout)),
      ...changeLines(suspects, SHOWN.suspects, 'failing', layout),
      ...(newOnNodes > 0 && problem.comparedNodes > 0 ? [`the state is new on ${nodesText(newOnNodes)}`] : []),
    ]),
    ...section('Fixed after', [
      ...changeLines(problem.fixedBy, SHOWN.fixes, 'recovered', layout),
      ...(hasNoFix ? lines('no change that Salt made on these nodes', layout) : []),
    ]),
    '',
  ].join('\n');
}

/** The problem of a run's first failure. Without its row, there is only the id. */
export function problemSections(run: RunResponse, problem: ProblemRow | undefined, layout: Layout): string[] {
  const about = wording.aboutProblemOf(run, problem);
  return [
    ...section('Problem', about ? lines(about.problem, layout) : []),
    ...section('Suspect', about?.suspect ? lines(about.suspect, layout) : []),
  ];
}
