/** A report for a pull request's comment. All of Salt's text is in code spans, and in lists, which it cannot break. */
import { formatSeconds } from '../contract/wording/durations.ts';
import { plural, STATUS_TEXT } from '../contract/wording/runs.ts';
import { capitalised } from '../contract/wording/outcomes.ts';
import { joinPath, unnamedText } from '../contract/wording/findings.ts';
import { runLink } from '../contract/page-links.ts';
import { failedFirst, type Report, stepPaths } from './run-report.ts';
import { type Item, type ReportSection, sectionsOf } from './sections.ts';
import { factsOf, outcomeText, resultText, runsText } from './summary.ts';
import { codeSpan } from './text.ts';

/** GitHub's limit for a comment is 65,536 characters. As many bytes fit however characters are counted. */
const MAX_BYTES = 65_536;
const MAX_RUNS = 20;
/** How many items each section may have: the first of these that fits. */
const MAX_ITEMS = [100, 70, 50, 35, 25, 15, 10, 5, 3, 1];
const MAX_NAMES = 10;
const MAX_STDERR_LINES = 10;
const MAX_CHARACTERS = { name: 260, text: 600, link: 2000 };

const name = (text: string): string => codeSpan(text, MAX_CHARACTERS.name);
const code = (text: string): string => codeSpan(text, MAX_CHARACTERS.text);

function itemText({ status, label, location, detail, stderr = [], note, nodes }: Item): string {
  const names = nodes?.nodes.slice(0, MAX_NAMES) ?? [];
  const nodeNames = nodes?.count ? names.map(name).join(', ') + unnamedText(nodes.count, names.length) : '';
  const head = [status && STATUS_TEXT[status].mark, label && `**${capitalised(label)}**`].filter(Boolean).join(' ');
  const where = [location && code(location), nodeNames].filter(Boolean).join(' on ');
  const below = [
    detail && code(detail),
    stderr.length > MAX_STDERR_LINES && `${plural(stderr.length - MAX_STDERR_LINES, 'line')} of stderr left out`,
    ...stderr.slice(-MAX_STDERR_LINES).map((line) => `stderr: ${code(line)}`),
    note,
  ];
  return [
    `- ${[head, where].filter(Boolean).join(': ')}`,
    ...below.flatMap((line) => (line ? `  - ${line}` : [])),
  ].join('\n');
}

function sectionText({ title, items, note }: ReportSection, most: number): string[] {
  const leftOut = items.length - most;
  return [
    `### ${title}`,
    items.slice(0, most).map(itemText).join('\n'),
    leftOut > 0 ? `_${leftOut.toLocaleString('en')} more left out. The HTML report has them._` : '',
    note ? `${capitalised(note)}.` : '',
  ];
}

/** Stands in for the timeline. */
function stepsSection({ timeline }: Report): ReportSection {
  const paths = stepPaths(timeline);
  const items = timeline.steps.map(({ status, start, end }, index) => {
    const time = start === undefined || end === undefined ? '' : ` after ${formatSeconds((end - start) / 1000)}`;
    return { status, label: STATUS_TEXT[status].word + time, location: joinPath(...paths[index]!) };
  });
  return { title: 'Steps', items };
}

/** Gives a function that writes a run with at most so many items in each section. */
function runWriter(report: Report): (most: number) => string[] {
  const { run, externalUrl } = report;
  const { lead, rest } = sectionsOf(report);
  const sections = [...lead, ...(run.steps.length > 0 ? [stepsSection(report)] : []), ...rest];
  const link = runLink(externalUrl, run.jid);
  const head = [
    `## ${name(run.name)} ${resultText(report)}`,
    `${outcomeText(report)}.${link && link.length <= MAX_CHARACTERS.link ? ` [Open in Saltscope](${link})` : ''}`,
    factsOf(report)
      .map(([label, value]) => `${label} ${code(value)}`)
      .join(' · '),
  ];
  return (most) => [...head, ...sections.flatMap((section) => sectionText(section, most))];
}

/** The runs as Markdown of at most 65,536 bytes, which says what it leaves out. */
export function markdownReport(reports: readonly Report[]): string {
  const writers = failedFirst(reports).slice(0, MAX_RUNS).map(runWriter);
  const write = (runs: number, most: number): string => {
    const leftOut = reports.length - runs;
    const blocks = [
      reports.length > 1 ? `# ${runsText(reports)}` : '',
      ...writers.slice(0, runs).flatMap((writer) => writer(most)),
      leftOut > 0 ? `_${plural(leftOut, 'more run')} left out. The HTML report has them._` : '',
    ];
    return `${blocks.filter(Boolean).join('\n\n')}\n`;
  };
  for (let runs = writers.length; runs > 0; runs >>= 1) {
    for (const most of MAX_ITEMS) {
      const text = write(runs, most);
      if (Buffer.byteLength(text) <= MAX_BYTES) return text;
    }
  }
  // This has only a run's name and facts, which are cut to a third of the limit at worst.
  return write(1, 0);
}
