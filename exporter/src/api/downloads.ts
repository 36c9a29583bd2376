/** Responds with files. Their writers are loaded at the first download. */
import type { Context } from 'hono';
import { CSV_TYPE, NEXT_HEADER, REPORT_FORMATS, type ReportFormat } from '../contract/downloads.ts';
import { type Answers, type Question, rowsOf } from '../contract/questions/table.ts';
import { type ReportHistory, reportOf } from '../reports/run-report.ts';
import { Body } from './bodies.ts';
import { answer, findRun, gapsInRun } from './questions.ts';
import type { AnswerSources } from './sources.ts';

/** As an attachment, so that a browser never shows it under the exporter's own origin. */
function sendFile(context: Context, text: string, type: string, name: string): Promise<Response> {
  context.header('Content-Disposition', `attachment; filename="${name.replace(/[^\w.-]/g, '_')}"`);
  context.header('Cache-Control', 'no-store');
  return new Body(() => text, `${type}; charset=utf-8`).send(context);
}

export const asksForCsv = (context: Context): boolean => context.req.header('Accept')?.startsWith(CSV_TYPE) === true;

/** One page of an answer, as the command's `--output csv` has it. */
export async function sendCsv<Q extends Question>(
  context: Context,
  question: Q,
  found: Answers[Q],
  by?: string,
): Promise<Response> {
  const { csvText } = await import('../reports/csv.ts');
  if (found.next !== null) context.header(NEXT_HEADER, found.next);
  return sendFile(context, csvText(question, rowsOf(question, found), by), CSV_TYPE, `${question}.csv`);
}

/** A run as `saltscope report` writes it. */
export async function sendReport(
  context: Context,
  sources: AnswerSources,
  { id, format, externalUrl }: { id: string; format: ReportFormat; externalUrl: string | null },
): Promise<Response> {
  const { REPORT_WRITERS } = await import('../reports/formats.ts');
  const found = await findRun(sources.runFinder, id);
  const [run, rows, timeline] = await Promise.all([found.detail(), found.rows(), found.timeline()]);
  const history: ReportHistory = {
    changes: (query) => answer(sources, 'changes', query),
    problem: (id) => sources.history.problem(id),
  };
  const report = await reportOf(
    { run: { ...run, ...gapsInRun(sources, found) }, rows, timeline },
    history,
    externalUrl,
  );
  const { type, extension } = REPORT_FORMATS[format];
  return sendFile(context, REPORT_WRITERS[format]([report]), type, `run-${run.jid}.${extension}`);
}
