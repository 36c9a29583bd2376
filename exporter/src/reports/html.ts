/** A report as one HTML file, with no script and nothing to fetch. Its tables keep their layout where styles are forbidden. */
import { raw } from 'hono/html';
import { capitalised, countedWord } from '../contract/wording/outcomes.ts';
import type { NodeList } from '../contract/findings.ts';
import { unnamedText } from '../contract/wording/findings.ts';
import { runLink } from '../contract/page-links.ts';
import { resultOf } from '../contract/outcomes.ts';
import { STYLE } from './html-style.ts';
import { statusHtml, timelineHtml } from './html-timeline.ts';
import { failedFirst, type Report } from './run-report.ts';
import { type Item, type ReportSection, sectionsOf } from './sections.ts';
import { factsOf, outcomeText, resultText, runsText } from './summary.ts';
import { type Markup, markup } from './text.ts';

/** Further rows and names are folded away. */
const UNFOLDED = { rows: 30, names: 8 };
/** A section names every node once. Past this many names in all, a row only counts its further nodes. */
const MAX_NAMES_IN_SECTION = 100_000;

type NodeHtml = (node: string) => Markup;

function nodesHtml({ count, nodes }: NodeList, nodeHtml: NodeHtml, mostNames: number): Markup {
  const first = nodes.slice(0, UNFOLDED.names).map((node, index) => markup`${index > 0 && ', '}${nodeHtml(node)}`);
  const folded = nodes.slice(first.length, mostNames);
  const rest = unnamedText(count, first.length);
  if (folded.length === 0) return markup`${first}${rest}`;
  const unnamed = unnamedText(count, first.length + folded.length);
  return markup`${first}<details><summary>${rest}</summary>${folded.join(', ')}${unnamed}</details>`;
}

function detailHtml({ detail, stderr, note }: Item): Markup {
  const lines = stderr?.map((line) => markup`${line}\n`);
  return markup`${detail}${lines && markup`<pre>${lines}</pre>`}${note && markup`<p class="note">${note}</p>`}`;
}

function sectionHtml({ title, items, note }: ReportSection, nodeHtml: NodeHtml): Markup {
  const names = items.reduce((sum, { nodes }) => sum + (nodes?.nodes.length ?? 0), 0);
  const mostNames = names > MAX_NAMES_IN_SECTION ? MAX_NAMES_IN_SECTION / items.length : Infinity;
  const all: { head: string; share: number; has: (item: Item) => unknown; cell: (item: Item) => Markup }[] = [
    {
      head: 'Result',
      share: 3,
      has: ({ label }) => label,
      cell: ({ status, label = '' }) => (status ? statusHtml(status, label) : markup`${label}`),
    },
    { head: 'Where', share: 5, has: ({ location }) => location, cell: ({ location }) => markup`${location}` },
    { head: 'Detail', share: 8, has: ({ detail }) => detail, cell: detailHtml },
    {
      head: 'Nodes',
      share: 4,
      has: ({ nodes }) => nodes?.count,
      cell: ({ nodes }) => markup`${nodes && nodesHtml(nodes, nodeHtml, mostNames)}`,
    },
  ];
  const columns = all.filter(({ has }) => items.some(has));
  const shares = columns.reduce((sum, { share }) => sum + share, 0);
  const heads = columns.map(
    ({ head, share }) => markup`<th align="left" width="${Math.floor((100 * share) / shares)}%">${head}</th>`,
  );
  const table = (some: Item[]): Markup => {
    const rows = some.map(
      (item) => markup`<tr valign="top">${columns.map(({ cell }) => markup`<td>${cell(item)}</td>`)}</tr>\n`,
    );
    return markup`<table class="items" width="100%" rules="rows" cellpadding="5"><thead><tr>${heads}</tr></thead>\n<tbody>${rows}</tbody></table>\n`;
  };
  const folded = items.slice(UNFOLDED.rows);
  const more =
    folded.length > 0 &&
    markup`<details><summary>${folded.length.toLocaleString('en')} more</summary>${table(folded)}</details>\n`;
  return markup`<h2>${title}</h2>\n${items.length > 0 && table(items.slice(0, UNFOLDED.rows))}${more}${note && markup`<p>${capitalised(note)}.</p>\n`}`;
}

function runHtml(report: Report): Markup {
  const { run, rows, externalUrl } = report;
  const nodeHtml: NodeHtml = (node) => {
    const link = runLink(externalUrl, run.jid, node);
    return link === null ? markup`${node}` : markup`<a href="${link}">${node}</a>`;
  };
  const rowOf = new Map(rows.map((row) => [row.node, row]));
  const outcomeHtml = (node: string): Markup => {
    const row = rowOf.get(node);
    return row ? statusHtml(resultOf(row), countedWord(row.outcome, row.dry)) : markup``;
  };
  const link = runLink(externalUrl, run.jid);
  const facts = factsOf(report).map(([name, value]) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`);
  const { lead, rest } = sectionsOf(report);
  const sections = (some: ReportSection[]): Markup[] => some.map((section) => sectionHtml(section, nodeHtml));
  const timeline =
    report.timeline.steps.length > 0 && markup`<h2>Timeline</h2>\n${timelineHtml(report, nodeHtml, outcomeHtml)}`;
  return markup`<article>
<h1>${run.name} <span class="${run.status}">${resultText(report)}</span></h1>
<p>${outcomeText(report)}. ${link !== null && markup`<a href="${link}">Open in Saltscope</a>`}</p>
<dl>${facts}</dl>
${sections(lead)}${timeline}${sections(rest)}</article>\n`;
}

/** The runs as one HTML page. */
export function htmlReport(reports: readonly Report[]): string {
  const only = reports.length === 1 ? reports[0] : undefined;
  const title = only ? `${only.run.name} ${resultText(only)}` : runsText(reports);
  return htmlPage(title, markup`${!only && markup`<h1>${title}</h1>\n`}${failedFirst(reports).map(runHtml)}`);
}

/** A whole HTML file. */
export function htmlPage(title: string, main: Markup): string {
  return String(markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<style>${raw(STYLE)}</style>
</head>
<body>
<main>
${main}</main>
</body>
</html>\n`);
}
