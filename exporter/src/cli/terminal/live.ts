/** Formats live progress: a full screen for a terminal, or one line per change for a pipe. */
import { printable } from '../../printable.ts';
import type { NodeRow, RunSummary } from '../../progress/views.ts';
import { GUTTER, shareWidth } from './columns.ts';
import { colors, cut, fit, formatSeconds, formatTime, plural, STATUS_LOOK, widthOf } from './text.ts';
import { aboutText, BY_URGENCY, countsText, fleetText, pathOf, roughly, statusText, timeText } from './wording.ts';

/** A run with its nodes. */
export interface WatchedRun {
  run: RunSummary;
  nodes: NodeRow[];
}

const HEADER_LINES = 4;
const MAX_SEGMENTS = 12;
const byName = new Intl.Collator('en', { numeric: true }).compare;
const byUrgency = (a: NodeRow, b: NodeRow): number =>
  BY_URGENCY.indexOf(a.status) - BY_URGENCY.indexOf(b.status) || byName(a.node, b.node);

const statesText = ({ statesDone, statesTotal }: NodeRow): string =>
  statesDone === null || statesTotal === null ? '' : `${statesDone}/${statesTotal}`;

function detailText(row: NodeRow): string {
  if (row.status === 'running' && row.lastState !== null) return printable(`after ${row.lastState}`);
  if (row.status !== 'waiting') return printable(row.reason ?? '');
  return row.waitingFor === null ? '' : printable(`for ${row.waitingFor}${row.expected ? ' (expected)' : ''}`);
}

function elapsedText({ startTime, endTime, status }: NodeRow, now: number): string {
  if (startTime === null || status === 'waiting') return '';
  return endTime === null ? roughly(now - startTime) : formatSeconds((endTime - startTime) / 1000);
}

function nodeLines(rows: NodeRow[], now: number, width: number): string[] {
  const segments = rows.map((row) => row.segments.slice(-MAX_SEGMENTS));
  const barWidth = Math.max(0, ...segments.map(({ length }) => length));
  const columns = [
    rows.map((row) => printable(row.node)),
    rows.map((row) => statusText(row.status)),
    rows.map((row) => pathOf(row.step)),
    rows.map(statesText),
    rows.map((row) => elapsedText(row, now)),
    rows.map(detailText),
  ];
  const widths = shareWidth(columns, width - barWidth - GUTTER.length * columns.length);
  return rows.map((row, index) => {
    const [node, status, ...rest] = columns.map((cells, column) => fit(cells[index]!, widths[column]!));
    const marks = segments[index]!.map((segment) =>
      STATUS_LOOK[segment.status].paint(STATUS_LOOK[segment.status].mark),
    );
    const bar = marks.join('') + ' '.repeat(barWidth - marks.length);
    return [node, STATUS_LOOK[row.status].paint(status!), bar, ...rest].join(GUTTER).trimEnd();
  });
}

function runLines({ run, nodes }: WatchedRun, now: number, width: number, height: number): string[] {
  const status = statusText(run.status);
  const name = cut(printable(run.name), Math.floor(width / 2));
  const rest = cut(` ${timeText(run, now)}  jid ${printable(run.jid)}`, width - widthOf(name) - status.length - 2);
  const rows = nodes.toSorted(byUrgency);
  const maxRows = height - HEADER_LINES;
  const shown = rows.length > maxRows ? rows.slice(0, Math.max(0, maxRows - 1)) : rows;
  const hidden: Partial<RunSummary['nodeCounts']> = {};
  for (const row of rows.slice(shown.length)) hidden[row.status] = (hidden[row.status] ?? 0) + 1;
  const more = `and ${plural(rows.length - shown.length, 'more node')}: ${countsText(hidden)}`;
  return [
    `${colors.bold(name)}  ${STATUS_LOOK[run.status].paint(status)}${rest}`,
    colors.dim(cut(aboutText(run), width)),
    cut(fleetText(run) + (run.currentStep === null ? '' : ` · now: ${pathOf(run.currentStep)}`), width),
    ...nodeLines(shown, now, width),
    ...(shown.length < rows.length ? [colors.dim(cut(more, width))] : []),
    '',
  ];
}

/** Lays out the runs on one screen, with the same height for each. */
export function screenLines(runs: WatchedRun[], now: number, width: number, height: number): string[] {
  if (runs.length === 0) return ['No runs yet. They appear here when they start.'];
  const shown = runs.slice(0, Math.max(1, Math.floor(height / (HEADER_LINES + 2))));
  return shown.flatMap((watched) => runLines(watched, now, width, Math.floor(height / shown.length)));
}

/** Reports each change once. */
export class ChangeLog {
  #reported = new Map<string, string>();

  /** A line for each run and node that changed since the last call. */
  lines(runs: WatchedRun[], now: number): string[] {
    const previous = this.#reported;
    this.#reported = new Map();
    const lines: string[] = [];
    for (const { run, nodes } of runs) {
      const report = (subject: string, ...parts: string[]): void => {
        const [key, text] = [`${run.jid}  ${printable(subject)}`, parts.filter(Boolean).join(GUTTER)];
        if (previous.get(key) !== text) lines.push(`${formatTime(now)}  ${key}  ${text}`);
        this.#reported.set(key, text);
      };
      for (const row of nodes.toSorted(byUrgency)) {
        report(row.node, STATUS_LOOK[row.status].word, pathOf(row.step), statesText(row), detailText(row));
      }
      report(`run ${run.name}`, STATUS_LOOK[run.status].word, pathOf(run.currentStep ?? run.reason));
    }
    return lines;
  }
}
